#include "passes/tile/grid_axes.h"
#include "index/index.h"
#include "ir/names.h"

// Starts a grid like `old`, but for one axis, which takes `step` or with 0 is left out.
static Op open_like(Builder *b, Op old, int axis, int64_t step) {
  Value extents[PTO_MAX_RANK];
  int64_t steps[PTO_MAX_RANK];
  int rank = 0;
  for (int d = 0; d < grid_rank(old); d++) {
    extents[rank] = grid_extent(old, d);
    steps[rank] = d == axis ? step : grid_step(old, d);
    rank += steps[rank] != 0;
  }
  build_before(b, old);
  Op grid = build_grid(b, values_at(extents, rank), steps);
  for (int i = 0; i < 2 * rank; i++)
    value_set_name(block_arg(op_body(grid, 0), i),
                   value_name(block_arg(op_body(old, 0), i + (!step && i / 2 >= axis ? 2 : 0))));
  return grid;
}

// A copy of the old body, at the given place on one axis and at the new grid's on the others.
static void copy_body(Builder *b, Op old, Op grid, int axis, Value offset, Value size) {
  Op copy = mlirRewriterBaseClone(b->rewriter, old);
  for (int d = 0; d < grid_rank(old); d++) {
    int own = d - (d > axis && grid_rank(grid) < grid_rank(old));
    replace_uses(b, grid_offset(copy, d), d == axis ? offset : grid_offset(grid, own));
    replace_uses(b, grid_size(copy, d), d == axis ? size : grid_size(grid, own));
  }
  move_contents(b, op_body(copy, 0));
  erase_op(b, copy);
}

static void loop_over(Builder *b, Op old, Op grid, int axis, Value start, Value extent) {
  Value step = index_const(b, grid_step(old, axis));
  Value done = for_index(build_for(b, index_const(b, 0), extent, step, NO_VALUES));
  value_set_name(done, value_name(grid_offset(old, axis)));
  copy_body(b, old, grid, axis, index_add(b, start, done),
            index_min(b, index_sub(b, extent, done), step));
  build_yield(b, NO_VALUES);
}

Op sink_axis(Builder *b, Op grid, int axis) {
  Op sunk = open_like(b, grid, axis, 0);
  loop_over(b, grid, sunk, axis, index_const(b, 0), grid_extent(grid, axis));
  erase_op(b, grid);
  return sunk;
}

Op drop_axis(Builder *b, Op grid, int axis) {
  Op rest = open_like(b, grid, axis, 0);
  copy_body(b, grid, rest, axis, index_const(b, 0), grid_extent(grid, axis));
  erase_op(b, grid);
  return rest;
}

// The copies need no guards, so their instructions can interleave. A short last point takes a loop.
Op unroll_axis(Builder *b, Op grid, int axis, int64_t count) {
  int64_t step = grid_step(grid, axis);
  Op wide = open_like(b, grid, axis, step * count);
  Value start = grid_offset(wide, axis), size = grid_size(wide, axis);
  Value whole = index_is_at_least(b, size, step * count);
  if (!value_is(whole, true)) build_if(b, whole, (Types){0}, true);
  for (int64_t i = 0; i < count; i++)
    copy_body(b, grid, wide, axis, index_add(b, start, index_const(b, i * step)),
              index_const(b, step));
  if (!value_is(whole, true)) {
    build_yield(b, NO_VALUES);
    loop_over(b, grid, wide, axis, start, size);
    build_yield(b, NO_VALUES);
  }
  erase_op(b, grid);
  return wide;
}
