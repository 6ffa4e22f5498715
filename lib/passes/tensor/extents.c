// How valid extents flow through the ops that compute: an element is valid if all that it reads is.
#include "common/rows.h"
#include "exec/exec.h"
#include "passes/tensor/region.h"

// One axis of an operand.
typedef struct {
  int64_t size;
  Value extent;
} Axis;

static Axis axis_of(const Region *region, int axis) {
  return (Axis){region->shape.dims[axis], region->extents[axis]};
}

// The extent that two axes have in common. A dynamic one must be as long as the other.
static Value common_extent(Builder *b, Axis x, Axis y, const char *name) {
  if (x.size == DYNAMIC || y.size == DYNAMIC) {
    Value x_size = x.size == DYNAMIC ? x.extent : index_const(b, x.size);
    Value y_size = y.size == DYNAMIC ? y.extent : index_const(b, y.size);
    build_require(b, index_is_equal(b, x_size, y_size),
                  arena_printf(b->arena, "the operands have sizes {} and {} on %s", name),
                  VALUES(x_size, y_size));
  }
  return index_min(b, x.extent, y.extent);
}

// The one element of a broadcast axis may itself be invalid.
static Axis broadcast_axes(Builder *b, Axis x, Axis y, int axis) {
  if (x.size == 1) SWAP(x, y);
  if (x.size != 1 && y.size == 1) return (Axis){x.size, index_mul(b, x.extent, y.extent)};
  Value extent = common_extent(b, x, y, arena_printf(b->arena, "axis %d", axis));
  return (Axis){MAX(x.size, y.size), extent};
}

// What the op's tensor operands, aligned at their ends, leave valid on one axis of `rank`.
static Value operands_extent(Builder *b, Op op, int axis, int rank) {
  Axis all = {0};
  for (int i = 0; i < op_operand_count(op); i++) {
    if (!type_is_tensor(value_type(op_operand(op, i)))) continue;
    Region region = region_of(b, op_operand(op, i));
    int own = axis - rank + region.shape.rank;
    if (own < 0) continue;
    all = all.extent.ptr ? broadcast_axes(b, all, axis_of(&region, own), axis)
                         : axis_of(&region, own);
  }
  return all.extent;
}

Value matmul_depth(Builder *b, Op matmul) {
  Region lhs = region_of(b, op_operand(matmul, 0)), rhs = region_of(b, op_operand(matmul, 1));
  MatmulAxes axes = matmul_axes(matmul);
  return common_extent(b, axis_of(&lhs, axes.lhs_k), axis_of(&rhs, axes.rhs_k), "matmul's k axis");
}

static Value operand_extent(Builder *b, Op op, int operand, int axis) {
  return region_of(b, op_operand(op, operand)).extents[axis];
}

// For an op that is told its shape, and whose last operands may be the valid extents.
static Value given_extent(Builder *b, Op op, int axis) {
  Shape shape = value_shape(op_result(op, 0));
  int first = !op_is(op, "pto_tensor.iota");
  Value bound = shape.dims[axis] == DYNAMIC ? (Value){0} : index_const(b, shape.dims[axis]);
  if (op_operand_count(op) == first) return bound;
  Value valid = op_operand(op, first + axis);
  return index_max(b, bound.ptr ? index_min(b, valid, bound) : valid, index_const(b, 0));
}

static Value last_extent(Builder *b, Op op, Value extent) {
  if (op_has_attr(op, "count"))
    return index_min(b, extent, index_const(b, op_int_attr(op, "count", 0)));
  if (!op_is(op, "pto_tensor.bitcast")) return extent;
  int from = element_bytes(value_shape(op_operand(op, 0)).elem);
  int to = element_bytes(value_shape(op_result(op, 0)).elem);
  if (from >= to) return index_mul(b, extent, index_const(b, from / to));
  Value each = index_const(b, to / from);
  build_require(b, index_is_equal(b, index_rem(b, extent, each), index_const(b, 0)),
                "cannot join {} valid elements in groups of {}", VALUES(extent, each));
  return index_div(b, extent, each);
}

static Value result_extent(Builder *b, Op op, int d, int rank) {
  if (op_is(op, "pto_tensor.full") || op_is(op, "pto_tensor.iota")) return given_extent(b, op, d);
  if (op_is(op, "pto_tensor.broadcast")) {
    bool repeats = value_shape(op_operand(op, 0)).dims[d] == 1;
    return (repeats ? index_mul : index_min)(b, given_extent(b, op, d),
                                             operand_extent(b, op, 0, d));
  }
  if (op_is(op, "pto_tensor.matmul") && d >= rank - 2)
    return d == rank - 1 ? operand_extent(b, op, 1, matmul_axes(op).rhs_n)
                         : operand_extent(b, op, 0, matmul_axes(op).lhs_m);
  if (d == op_int_attr(op, "axis", -1)) {
    if (math_is(op, MATH_REDUCE)) return index_const(b, 1);
    if (op_is(op, "pto_tensor.gather")) return operand_extent(b, op, 1, d);
  }
  Value extent = operands_extent(b, op, d, rank);
  return d == rank - 1 ? last_extent(b, op, extent) : extent;
}

void result_extents(Builder *b, Op op, Value out[PTO_MAX_RANK]) {
  int rank = value_shape(op_result(op, 0)).rank;
  for (int d = 0; d < rank; d++) out[d] = result_extent(b, op, d, rank);
  int64_t swapped[2];
  if (op_ints_attr(op, "axes", swapped, 2)) SWAP(out[swapped[0]], out[swapped[1]]);
}

void scatter_extents(Builder *b, Op scatter, Value out[PTO_MAX_RANK]) {
  Value buffer = op_operand(scatter, SCATTER_BUFFER);
  int rank = value_shape(buffer).rank;
  for (int d = 0; d < rank; d++) {
    out[d] = operands_extent(b, scatter, d, rank);
    if (d == op_int_attr(scatter, "axis", 0)) continue;
    Value size = buffer_dim(b, buffer, d);
    build_require(b, index_is_le(b, out[d], size),
                  arena_printf(b->arena, "cannot fit {} elements on axis %d, which has {}", d),
                  VALUES(out[d], size));
  }
}
