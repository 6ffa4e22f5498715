// How valid extents flow through the ops that compute: an element is valid if all that it reads is.
#include "common/rows.h"
#include "exec/exec.h"
#include "passes/tensor/axes.h"
#include "passes/tensor/region.h"

static Value extent_of(Builder *b, TensorAxis axis) {
  return region_of(b, axis.tensor).extents[axis.index];
}

// What the sources have in common; null if there are none. A dynamic one must be as long as the
// others.
static Value common_extent(Builder *b, TensorAxes sources, const char *name) {
  Value extent = {0}, size = {0};
  FOR_EACH(axis, sources) {
    int64_t dim = value_shape(axis->tensor).dims[axis->index];
    Value own = extent_of(b, *axis), own_size = dim == DYNAMIC ? own : index_const(b, dim);
    if (size.ptr)
      build_require(b, index_is_equal(b, size, own_size),
                    arena_printf(b->arena, "the operands have sizes {} and {} on %s", name),
                    VALUES(size, own_size));
    extent = extent.ptr ? index_min(b, extent, own) : own;
    if (!size.ptr || dim != DYNAMIC) size = own_size;
  }
  return extent;
}

// At most `limit`, unless that is null. The one element of a repeated axis may itself be invalid.
static Value origin_extent(Builder *b, Origin origin, int axis, Value limit) {
  Value extent = common_extent(b, origin.sources, arena_printf(b->arena, "axis %d", axis));
  if (limit.ptr) extent = extent.ptr ? index_min(b, limit, extent) : limit;
  FOR_EACH(unit, origin.repeated) extent = index_mul(b, extent, extent_of(b, *unit));
  return extent;
}

Value matmul_depth(Builder *b, Op matmul) {
  TensorAxis depths[] = {{tensor_matmul_lhs(matmul), matmul_axes(matmul).lhs_k},
                         {tensor_matmul_rhs(matmul), matmul_axes(matmul).rhs_k}};
  return common_extent(b, (TensorAxes){depths, 2, 2}, "matmul's k axis");
}

// For an op that is told its shape; null for any other.
static Value given_extent(Builder *b, Op op, int axis) {
  if (!given_valid(op).op.ptr) return (Value){0};
  int64_t size = value_shape(op_result(op, 0)).dims[axis];
  if (!given_valid(op).count) return index_const(b, size);
  Value valid = group_at(given_valid(op), axis);
  if (size != DYNAMIC) valid = index_min(b, valid, index_const(b, size));
  return index_max(b, valid, index_const(b, 0));
}

static Value last_extent(Builder *b, Op op, Value extent) {
  if (is_tensor_argsort(op) && tensor_argsort_count(op).ptr)
    return index_min(b, extent, index_const(b, op_int_attr(op, "count", 0)));
  if (!is_tensor_bitcast(op)) return extent;
  int from = element_bytes(value_shape(source_of(op)).elem);
  int to = element_bytes(value_shape(op_result(op, 0)).elem);
  if (from >= to) return index_mul(b, extent, index_const(b, from / to));
  Value each = index_const(b, to / from);
  build_require(b, index_is_equal(b, index_rem(b, extent, each), index_const(b, 0)),
                "cannot join {} valid elements in groups of {}", VALUES(extent, each));
  return index_div(b, extent, each);
}

void result_extents(Builder *b, Op op, Value out[PTO_MAX_RANK]) {
  int rank = value_shape(op_result(op, 0)).rank;
  for (int d = 0; d < rank; d++) {
    Origin origin = axis_origin(b->arena, op, d);
    out[d] = origin.kind == AXIS_READ ? index_const(b, value_shape(op_result(op, 0)).dims[d])
                                      : origin_extent(b, origin, d, given_extent(b, op, d));
  }
  out[rank - 1] = last_extent(b, op, out[rank - 1]);
}

void scatter_extents(Builder *b, Op scatter, Value out[PTO_MAX_RANK]) {
  Value buffer = tensor_scatter_buffer(scatter);
  int rank = value_shape(buffer).rank;
  for (int d = 0; d < rank; d++) {
    out[d] = origin_extent(b, operands_origin(b->arena, scatter, d, rank), d, (Value){0});
    if (d == axis_of(scatter)) continue;
    Value size = buffer_dim(b, buffer, d);
    build_require(b, index_is_le(b, out[d], size),
                  arena_printf(b->arena, "cannot fit {} elements on axis %d, which has {}", d),
                  VALUES(out[d], size));
  }
}
