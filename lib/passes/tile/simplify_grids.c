// Gives grids and their windows one form, so that those which are alike are seen to be, and removes
// the copies that only hand a temporary over.
#include "analysis/effects.h"
#include "exec/exec.h"
#include "index/index.h"
#include "passes/passes.h"
#include "passes/tile/dependence.h"
#include "passes/tile/grid_axes.h"

static bool drop_unit_axis(Rewrite *r, Op grid) {
  for (int axis = 0; is_grid(grid) && axis < grid_rank(grid); axis++)
    if (grid_step(grid, axis) == 1 && value_is(grid_extent(grid, axis), 1))
      return drop_axis(r->builder, grid, axis).ptr;
  return false;
}

static bool is_at_origin(Op view) {
  for (int d = 0; d < exec_view_offsets(view).count; d++)
    if (!value_is(group_at(exec_view_offsets(view), d), 0)) return false;
  return true;
}

// Windows let tasks on different parts of a buffer run at once, which those at its origin cannot.
static bool drop_window(Rewrite *r, Op view) {
  Value buffer = exec_view_source(view);
  Accesses accesses = {0};
  if (!is_exec_alloc(value_def(buffer_root(buffer))) || is_exec_view(value_def(buffer)) ||
      !direct_accesses(r->builder->arena, op_result(view, 0), &accesses))
    return false;
  FOR_USES(use, buffer)
    if (is_exec_view(use_owner(use)) && !is_at_origin(use_owner(use))) return false;
  replace_op(r->builder, view, VALUES(buffer));
  return true;
}

// Where each axis of a reshape that only adds and drops axes of size 1 was; false for any other.
static bool find_old_axes(Op reshape, int old[PTO_MAX_RANK]) {
  Shape from = value_shape(exec_reshape_source(reshape)), to = value_shape(op_result(reshape, 0));
  int at = from.rank - 1, dynamic = 0;
  for (int d = to.rank; d--;) {
    while (at >= 0 && from.dims[at] == 1 && to.dims[d] != 1) at--;
    old[d] = at >= 0 && from.dims[at] == to.dims[d] ? at-- : NO_AXIS;
    dynamic += to.dims[d] == DYNAMIC;
    if (old[d] == NO_AXIS && to.dims[d] != 1) return false;
  }
  while (at >= 0 && from.dims[at] == 1) at--;
  return at < 0 && dynamic < 2;
}

// A temporary is read under the shape that it was written with.
static bool look_through_reshape(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Access load;
  tile_access(op, &load);
  Op reshape = value_def(load.buffer);
  int old[PTO_MAX_RANK] = {0};
  if (load.window.ptr || !is_exec_reshape(reshape) ||
      !is_exec_alloc(value_def(exec_reshape_source(reshape))) || !find_old_axes(reshape, old))
    return false;
  Value source = exec_reshape_source(reshape), offsets[PTO_MAX_RANK];
  int rank = value_shape(source).rank,
      row = load.axes[ROWS] == NO_AXIS ? NO_AXIS : old[load.axes[ROWS]];
  int col = old[load.axes[COLS]];
  if ((row == NO_AXIS && load.axes[ROWS] != NO_AXIS) || MAX(row, col) != rank - 1 || col == NO_AXIS)
    return false;
  for (int d = 0; d < rank; d++) offsets[d] = index_const(b, 0);
  for (int d = 0; d < load.offsets.count; d++)
    if (old[d] != NO_AXIS) offsets[old[d]] = group_at(load.offsets, d);
  replace_op(b, op,
             VALUES(build_tile_load(b, value_type(load.tile), source, tile_load_rows(op),
                                    tile_load_cols(op), values_at(offsets, rank),
                                    attr_axes(b, row, col))));
  return true;
}

// ---- Copies ----

static bool is_whole(Value buffer) {
  while (is_exec_reshape(value_def(buffer))) buffer = exec_reshape_source(value_def(buffer));
  return !is_exec_view(value_def(buffer));
}

// Whether the grid's points, together, move every element of the buffer.
static bool covers(Builder *b, Op grid, const Access *access) {
  Valid valid = tile_valid(access->tile);
  for (int d = 0, axis = 0; d < access->offsets.count; d++) {
    Value offset = group_at(access->offsets, d), size = buffer_dim(b, access->buffer, d);
    Value extent = access->axes[ROWS] == d   ? valid.at[ROWS]
                   : access->axes[COLS] == d ? valid.at[COLS]
                                             : index_const(b, 1);
    if (axis < grid_rank(grid) && SAME(offset, grid_offset(grid, axis))) {
      if (!SAME(extent, grid_size(grid, axis)) && !value_is(extent, grid_step(grid, axis)))
        return false;
      extent = grid_extent(grid, axis++);
    } else if (!value_is(offset, 0)) {
      return false;
    }
    if (!proven_equal(extent, size)) return false;
  }
  return true;
}

static bool is_plain_copy(Builder *b, Op grid, Access *load, Access *store) {
  Accesses accesses = accesses_in(b->arena, grid);
  if (accesses.len != 2 || !is_vector_grid(grid)) return false;
  *load = accesses.at[0], *store = accesses.at[1];
  return is_tile_load(load->op) && SAME(op_parent(store->op), grid) &&
         SAME(load->tile, store->tile) && is_congruent(load, store) &&
         SAME(value_shape(load->buffer).elem, value_shape(store->buffer).elem) &&
         is_whole(load->buffer) && is_whole(store->buffer) && covers(b, grid, load) &&
         covers(b, grid, store);
}

// A temporary that ends by being copied whole is computed in the copy's place.
static bool compute_in_place(Builder *b, Op grid) {
  Access load, store;
  build_before(b, grid);
  if (!is_plain_copy(b, grid, &load, &store)) return false;
  Value from = buffer_root(load.buffer), to = buffer_root(store.buffer);
  Op alloc = value_def(from), other = value_def(to);
  if (!is_exec_alloc(alloc) || op_has_attr(alloc, "fill") || SAME(from, to) ||
      !SAME(op_block(alloc), op_block(grid)) || is_passed_on(from) || is_passed_on(to) ||
      (other.ptr && SAME(op_block(other), op_block(alloc)) &&
       mlirOperationIsBeforeInBlock(alloc, other)))
    return false;
  // The checker takes an argument to be written, so it would miss a gap that the user has left.
  if (op_has_attr(alloc, "pto.maybe_unwritten")) return false;
  for (Op op = op_next(alloc); !SAME(op, grid); op = op_next(op))
    if (touches_buffer(op, to)) return false;
  for (Op op = op_next(grid); op.ptr; op = op_next(op))
    if (touches_buffer(op, from)) return false;
  erase_op(b, grid);
  build_before(b, alloc);
  replace_op(b, alloc,
             VALUES(build_exec_reshape(b, value_type(from), to, op_operands(b->arena, alloc))));
  return true;
}

bool simplify_grids(Pass *pass) {
  static const Pattern patterns[] = {
      {TILE_TASK, drop_unit_axis}, {EXEC_VIEW, drop_window}, {TILE_LOAD, look_through_reshape}};
  if (!apply_patterns(pass, patterns, COUNT(patterns) - 1, NULL))
    return false; // a copy keeps its shape
  OpVec grids = ops_named(pass->builder->arena, pass->module, TILE_TASK);
  for (size_t i = grids.len; i--;) compute_in_place(pass->builder, grids.at[i]);
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
