// Makes one task of a host loop whose iterations are independent. Each iteration is a point of its
// grid, and calls the body's kernels in turn, so that its temporaries never leave one core's cache.
// The loop stays too, for runs with too few iterations to go round the threads.
#include "analysis/effects.h"
#include "common/checks.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/block/outline.h"
#include "passes/passes.h"
#include "passes/tile/captures.h"
#include "passes/tile/iterations.h"
#include "passes/tile/temporaries.h"
#include "tile/tile.h"

enum {
  MAX_ITERATIONS = 1 << 18,  // of each loop, so that counting the points cannot overflow
  ITERATIONS_PER_THREAD = 2, // with fewer, threads would often idle while the last iterations run
};

static bool may_be_in_kernel(Op op) {
  if (is_exec_alloc(op)) return shape_is_static(value_shape(op_result(op, 0)));
  if (is_memref_load(op))
    return element_in(value_type(op_result(op, 0)), 1 << PTO_I32 | 1 << PTO_I64 | 1 << PTO_F32);
  if (!is_scf_for(op) && !is_scf_if(op)) return is_scalar_work(op) || is_block_call(op);
  for (int i = 0; i < op_result_count(op); i++)
    if (mlirTypeIsAShaped(value_type(op_result(op, i)))) return false;
  return true;
}

static bool may_sink(Arena *arena, Op loop) {
  bool calls = false;
  FOR_NESTED(op, loop) {
    if (!may_be_in_kernel(op)) return false;
    calls |= is_block_call(op);
  }
  return calls && loop_fits_one_task(arena, loop, 0, MAX_NEST) &&
         iterations_are_independent(arena, loop) &&
         place_temporaries(arena, loop).bytes <= CALLER_WORKSPACE;
}

// Gives the new grid; null if it could never be worth running.
static Op build_choice(Builder *b, const Nest *nest) {
  Op outer = nest->at[0];
  Value iterations[MAX_NEST], points = count_iterations(b, nest, iterations);
  if (proven_at_most(points, ITERATIONS_PER_THREAD - 1)) return (Op){0};
  Value threads = BUILD_VALUE(b, EXEC_THREADS, index_type(b), .operands = NO_VALUES);
  Value worth =
      index_is_le(b, index_mul(b, threads, index_const(b, ITERATIONS_PER_THREAD)), points);
  for (size_t i = 0; i < nest->len; i++)
    worth = index_both(b, worth, index_is_le(b, iterations[i], index_const(b, MAX_ITERATIONS)));

  Op choice = build_if(b, worth, (Types){0}, true);
  Op grid = build_grid(b, values_at(iterations, (int)nest->len), (int64_t[MAX_NEST]){1, 1, 1, 1});
  Value numbers[MAX_NEST];
  for (int i = 0; i < (int)nest->len; i++) numbers[i] = grid_offset(grid, i);
  build_iteration(b, nest, numbers);
  build_after(b, grid);
  build_yield(b, NO_VALUES);
  build_yield(b, NO_VALUES);
  mlirOperationMoveBefore(outer, block_terminator(op_body(choice, 1)));
  return grid;
}

static void sink_within(Builder *b, Op parent, OpVec *grids) {
  for (int region = 0; region < op_region_count(parent); region++)
    FOR_OPS(op, op_body(parent, region)) {
      Nest nest = {{op}, 1};
      if (is_scf_for(op) && may_sink(b->arena, op)) {
        nest = nest_from(b->arena, op);
        Op grid = build_choice(b, &nest);
        if (grid.ptr) VEC_PUSH(b->arena, grids, grid);
      }
      sink_within(b, nest.at[nest.len - 1], grids);
    }
}

bool sink_loops(Pass *pass) {
  if (pass->target->staged) return true; // its cores do either matrix or vector work
  OpVec grids = {0};
  FOR_OPS(func, op_body(pass->module, 0))
    if (is_host_function(func)) sink_within(pass->builder, func, &grids);
  return outline_tasks(pass, grids);
}
