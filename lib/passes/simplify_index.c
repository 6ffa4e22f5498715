// Drops the index arithmetic and the checks that index/facts.h proves needless. Extents that were
// computed twice become one value, which is what lets grids fuse.
#include "exec/exec.h"
#include "index/index.h"
#include "passes/passes.h"
#include "tile/tile.h"

static bool replace_with(Rewrite *r, Op op, Value value) {
  if (value.ptr) replace_op(r->builder, op, VALUES(value));
  return value.ptr;
}

static bool on_indices(Op op) { return mlirTypeIsAIndex(value_type(op_operand(op, 0))); }

static bool pick_side(Rewrite *r, Op op) {
  bool larger = is_arith_maxsi(op);
  for (int side = 0; side < 2 && on_indices(op); side++)
    if (proven_le(op_operand(op, side), op_operand(op, !side)))
      return replace_with(r, op, op_operand(op, side != larger));
  return false;
}

static bool decide_comparison(Rewrite *r, Op op) {
  Value x = op_operand(op, 0), y = op_operand(op, 1);
  int64_t predicate = op_int_attr(op, "predicate", CMP_NE), bound;
  bool holds = on_indices(op) && ((predicate == CMP_EQ && proven_equal(x, y)) ||
                                  (predicate == CMP_SLE && proven_le(x, y)) ||
                                  (predicate == CMP_SGE && proven_le(y, x)) ||
                                  (predicate == CMP_SGT && value_constant(y, &bound) &&
                                   bound < INT64_MAX && proven_at_least(x, bound + 1)));
  return holds && replace_with(r, op, build_int(r->builder, bool_type(r->builder), true));
}

static bool forward_unchanged_index(Rewrite *r, Op loop) {
  bool changed = false;
  for (int i = 0; i < op_result_count(loop); i++) {
    Value carried = for_carried(loop, i), result = op_result(loop, i);
    Value initial = for_initial(loop, i);
    if (!mlirTypeIsAIndex(value_type(carried)) ||
        (!value_is_used(carried) && !value_is_used(result)) || !proven_equal(carried, initial))
      continue;
    replace_uses(r->builder, carried, initial);
    replace_uses(r->builder, result, initial);
    changed = true;
  }
  return changed;
}

static bool fix_even_sizes(Rewrite *r, Op grid) {
  bool changed = false;
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    Value size = grid_size(grid, axis);
    if (!value_is_used(size) || !proven_at_least(size, grid_step(grid, axis))) continue;
    replace_uses(r->builder, size, index_const(r->builder, grid_step(grid, axis)));
    changed = true;
  }
  return changed;
}

static bool forward_dim(Rewrite *r, Op op) {
  Value buffer = op_operand(op, 0);
  int64_t axis;
  Shape shape = value_shape(buffer);
  return value_constant(op_operand(op, 1), &axis) && axis >= 0 && axis < shape.rank &&
         shape.dims[axis] == DYNAMIC && replace_with(r, op, buffer_given_dim(buffer, (int)axis));
}

// A size in the type is one that a kernel need not be passed.
static bool type_constant_sizes(Rewrite *r, Op view) {
  (void)r;
  Value window = op_result(view, 0);
  Access access;
  FOR_USES(use, window)
    if (!tile_access(use_owner(use), &access)) return false;
  Shape shape = value_shape(window);
  for (int d = 0; d < shape.rank; d++) {
    int64_t size;
    if (value_constant(group_at(exec_view_sizes(view), d), &size) && size >= 0 && size <= INT32_MAX)
      shape.dims[d] = size;
  }
  Type type = window_type(value_type(op_operand(view, 0)), shape.dims);
  if (SAME(type, value_type(window))) return false;
  mlirValueSetType(window, type);
  return true;
}

static bool drop_met_requirement(Rewrite *r, Op op) {
  if (!value_is(op_operand(op, 0), true)) return false;
  erase_op(r->builder, op);
  return true;
}

bool simplify_index(Pass *pass) {
  static const Pattern patterns[] = {
      {ARITH_MINSI, pick_side},         {ARITH_MAXSI, pick_side},
      {ARITH_CMPI, decide_comparison},  {SCF_FOR, forward_unchanged_index},
      {TILE_TASK, fix_even_sizes},      {MEMREF_DIM, forward_dim},
      {EXEC_VIEW, type_constant_sizes}, {EXEC_REQUIRE, drop_met_requirement},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
