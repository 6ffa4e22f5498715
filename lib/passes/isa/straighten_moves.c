// a5 moves a vec tile row by row, so a move between column-major tiles becomes one between the
// row-major tiles that share their bytes.
#include "ir/names.h"
#include "passes/passes.h"
#include "pto/build.h"

static bool is_by_columns(Value value) {
  TileBuf tile;
  return tile_buf_read(value_type(value), &tile) && tile.space == PTO_VEC && tile.col_major &&
         !tile.box;
}

static Value turn_over(Builder *b, Value value) {
  TileBuf tile;
  tile_buf_read(value_type(value), &tile);
  TileBuf turned = tile;
  turned.rows = tile.cols;
  turned.cols = tile.rows;
  turned.valid_rows = tile.valid_cols;
  turned.valid_cols = tile.valid_rows;
  turned.col_major = false;
  Value view = BUILD_VALUE(b, "pto.treshape", tile_buf_get(turned), .operands = VALUES(value));
  if (value_name(value))
    value_set_name(view, arena_printf(b->arena, "%s_by_rows", value_name(value)));
  return view;
}

static bool straighten(Rewrite *r, Op op) {
  if (!is_by_columns(isa_operand(op, "src")) || !is_by_columns(isa_operand(op, "dst")))
    return false;
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_by_columns(op_operand(op, i)))
      set_operand(r->builder, op, i, turn_over(r->builder, op_operand(op, i)));
  return true;
}

bool straighten_moves(Pass *pass) {
  return !pass->target->moves_by_rows ||
         walk_patterns(pass, &(Pattern){"pto.tmov", straighten}, 1, NULL);
}
