// Makes one task of a host loop nest, where that is estimated to be faster than a task for each of
// its grids. Independent iterations are dealt to the blocks, and all other loops run inside them.
#include "analysis/effects.h"
#include "common/checks.h"
#include "index/index.h"
#include "index/linear.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/loops/estimate.h"
#include "passes/loops/pipeline.h"
#include "passes/passes.h"
#include "passes/tile/captures.h"
#include "passes/tile/iterations.h"
#include <math.h>

enum {
  MOST_WORKSPACE = 16 << 20, // bytes of temporaries, in one iteration
  MORE_SCALARS = 2,          // than the loop captures: the numbers of iterations and of blocks
};

static bool fits(Arena *arena, Op loop) {
  int rings = 0;
  int64_t bytes = 0;
  FOR_NESTED(op, loop) {
    if (!is_exec_alloc(op)) continue;
    Shape shape = value_shape(op_result(op, 0));
    rings++, bytes += MIN(shape_elements(shape), MOST_WORKSPACE) * element_bytes(shape.elem);
  }
  return bytes < MOST_WORKSPACE && loop_fits_one_task(arena, loop, rings, MORE_SCALARS);
}

// A branch with a matmul in one arm and vector work in the other becomes two, of one side each.
static void split_branches(Builder *b, Op task) {
  OpVec branches = ops_named(b->arena, task, SCF_IF);
  FOR_EACH(at, branches) {
    Op branch = *at, grid = op_enclosing(branch, TILE_TASK);
    if (op_result_count(branch) || !op_body(branch, 1).ptr || !SAME(grid, task) ||
        !has_matmul(branch))
      continue;
    build_after(b, branch);
    Value no = build_int(b, bool_type(b), 0);
    build_if(b, build_compare(b, CMP_EQ, scf_if_condition(branch), no), (Types){0}, false);
    FOR_OPS(op, op_body(branch, 1)) {
      if (is_scf_yield(op)) continue;
      mlirOperationRemoveFromParent(op);
      mlirRewriterBaseInsert(b->rewriter, op);
    }
    build_yield(b, NO_VALUES);
  }
}

static Op open_task(Builder *b, Value blocks) {
  Op task = build_grid(b, VALUES(blocks), (int64_t[]){1});
  value_set_name(grid_offset(task, 0), "block");
  return task;
}

// Work often grows along a loop, as under a causal mask. So the iterations are dealt from the last,
// and to the blocks forwards and backwards in turn.
static Value place_in_round(Builder *b, Value round, Value block, Value blocks) {
  Value is_odd = index_is_equal(b, index_rem(b, round, index_const(b, 2)), index_const(b, 1));
  return index_select(b, is_odd, index_sub(b, index_sub(b, blocks, block), index_const(b, 1)),
                      block);
}

static void deal_iterations(Builder *b, const Nest *nest, const Value *counts, Value all,
                            int per_cluster) {
  Value zero = index_const(b, 0), one = index_const(b, 1);
  Value room = index_mul(b, build_exec_threads(b, index_type(b)), index_const(b, per_cluster));
  Value blocks = index_min(b, all, room);
  Op task = open_task(b, blocks);
  Value block = grid_offset(task, 0), whole = index_div(b, all, blocks);
  Value has_last =
      build_compare(b, CMP_SLT, place_in_round(b, whole, block, blocks), index_rem(b, all, blocks));
  Value rounds = index_add(b, whole, index_select(b, has_last, one, zero));
  Op loop = build_for(b, zero, rounds, one, NO_VALUES);
  value_set_name(for_index(loop), "round");
  Value dealt = index_add(b, index_mul(b, for_index(loop), blocks),
                          place_in_round(b, for_index(loop), block, blocks));
  Value rest = index_max(b, index_sub(b, index_sub(b, all, one), dealt), zero), numbers[MAX_NEST];
  for (size_t i = nest->len; i--;) {
    numbers[i] =
        i ? index_rem(b, rest, counts[i]) : index_min(b, rest, index_sub(b, counts[0], one));
    if (i) rest = index_div(b, rest, counts[i]);
  }
  build_iteration(b, nest, numbers);
  build_at_end(b, op_body(loop, 0));
  build_yield(b, NO_VALUES);
  split_branches(b, task);
  build_pipeline(b, task, plan_loop(b->arena, loop, true));
  build_after(b, task);
}

static bool is_meant_to_fuse(Op loop) { return hint(loop, "added").ptr && has_matmul(loop); }

// The fewest iterations from which the fused nest is faster; INT64_MAX if it never is.
static int64_t least_worth_fusing(const Target *target, Estimate each) {
  double fused = fused_cycles(each), start = task_cycles(target);
  if (start + fused <= each.latency) return 1;
  double least = ceil((start + fused - each.latency) / each.throughput) + 1;
  return least <= 2 * blocks_at_once(target, each) ? (int64_t)least : INT64_MAX;
}

// Gives whether the loop is gone. It stays for the runs that have too few iterations.
static bool fuse_independent(Builder *b, const Target *target, const Nest *nest) {
  Op outer = nest->at[0];
  Estimate each = estimate_iteration(b->arena, target, nest->at[nest->len - 1]);
  int64_t least = is_meant_to_fuse(outer) ? 1 : least_worth_fusing(target, each);
  if (least == INT64_MAX) return false;
  Value counts[MAX_NEST], all = count_iterations(b, nest, counts);
  if (proven_at_most(all, least - 1)) return false;
  bool always = least == 1 || proven_at_least(all, least);
  Op choice = always ? (Op){0} : build_if(b, index_is_at_least(b, all, least), (Types){0}, true);
  deal_iterations(b, nest, counts, all, blocks_at_once(target, each) / chip_of(target)->clusters);
  if (always) return erase_op(b, outer), true;
  build_yield(b, NO_VALUES), build_yield(b, NO_VALUES);
  mlirOperationMoveBefore(outer, block_terminator(op_body(choice, 1)));
  return false;
}

// A loop whose iterations depend on each other has one block.
static bool fuse_sequential(Builder *b, const Target *target, Op loop) {
  for (int i = 0; i < op_result_count(loop); i++)
    if (value_is_used(op_result(loop, i))) return false;
  Estimate each = estimate_iteration(b->arena, target, loop);
  if (!is_meant_to_fuse(loop) && fused_cycles(each) > (each.latency + each.throughput) / 2)
    return false;
  build_before(b, loop);
  Op task = open_task(b, index_const(b, 1));
  mlirOperationRemoveFromParent(loop);
  mlirBlockAppendOwnedOperation(op_body(task, 0), loop);
  split_branches(b, task);
  build_pipeline(b, task, plan_loop(b->arena, loop, false));
  return true;
}

static void fuse_within(Builder *b, const Target *target, Op parent) {
  for (int region = 0; region < op_region_count(parent); region++)
    FOR_OPS(op, op_body(parent, region)) {
      if (is_tile_task(op)) continue;
      Nest nest = {{op}, 1};
      if (is_scf_for(op) && may_be_fused(op) && fits(b->arena, op)) {
        bool independent = iterations_are_independent(b->arena, op);
        if (independent) nest = nest_from(b->arena, op);
        if (independent ? fuse_independent(b, target, &nest) : fuse_sequential(b, target, op))
          continue;
      }
      fuse_within(b, target, nest.at[nest.len - 1]);
    }
}

bool fuse_loops(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0))
    if (pass->target->staged && is_host_function(func))
      fuse_within(pass->builder, pass->target, func);
  return true;
}
