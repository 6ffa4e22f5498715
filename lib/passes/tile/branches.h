#ifndef PTO_PASSES_TILE_BRANCHES_H
#define PTO_PASSES_TILE_BRANCHES_H

#include "tile/tile.h"

// Canonicalisation makes selections of small branches, but only a branch can copy a tile.
static inline void restore_branches(Builder *b, Op task) {
  OpVec selections = ops_named(b->arena, task, ARITH_SELECT);
  FOR_EACH(op, selections) {
    if (!is_tile(op_result(*op, 0))) continue;
    build_before(b, *op);
    Op branch =
        build_if(b, arith_select_condition(*op), TYPES(value_type(op_result(*op, 0))), true);
    build_yield(b, VALUES(arith_select_true_value(*op)));
    build_yield(b, VALUES(arith_select_false_value(*op)));
    replace_op(b, *op, VALUES(op_result(branch, 0)));
  }
}

#endif
