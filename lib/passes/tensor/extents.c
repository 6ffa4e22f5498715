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

// For the result's first `count` axes. The one element of a broadcast axis may itself be invalid.
static void broadcast_extents(Builder *b, const Region *lhs, const Region *rhs, int count,
                              Value *out) {
  if (lhs->shape.rank < rhs->shape.rank) SWAP(lhs, rhs);
  for (int d = 0; d < count; d++) {
    int other = d - lhs->shape.rank + rhs->shape.rank;
    out[d] = lhs->extents[d];
    if (other < 0) continue;
    Axis x = axis_of(lhs, d), y = axis_of(rhs, other);
    if ((x.size == 1) == (y.size == 1))
      out[d] = common_extent(b, x, y, arena_printf(b->arena, "axis %d", d));
    else out[d] = x.size == 1 ? index_mul(b, y.extent, x.extent) : index_mul(b, x.extent, y.extent);
  }
}

Value matmul_depth(Builder *b, Op matmul) {
  Region lhs = region_of(b, op_operand(matmul, 0)), rhs = region_of(b, op_operand(matmul, 1));
  MatmulAxes axes = matmul_axes(matmul);
  return common_extent(b, axis_of(&lhs, axes.lhs_k), axis_of(&rhs, axes.rhs_k), "matmul's k axis");
}

static void full_extents(Builder *b, Op op, Shape shape, Value *out) {
  for (int d = 0; d < shape.rank; d++) {
    Value bound = shape.dims[d] == DYNAMIC ? (Value){0} : index_const(b, shape.dims[d]);
    out[d] = bound;
    if (op_operand_count(op) == 1) continue;
    Value valid = op_operand(op, 1 + d);
    out[d] = index_max(b, bound.ptr ? index_min(b, valid, bound) : valid, index_const(b, 0));
  }
}

void result_extents(Builder *b, Op op, Value out[PTO_MAX_RANK]) {
  Shape shape = value_shape(op_result(op, 0));
  if (op_is(op, "pto_tensor.full")) return full_extents(b, op, shape, out);
  Region lhs = region_of(b, op_operand(op, 0));
  Region rhs = op_operand_count(op) > 1 ? region_of(b, op_operand(op, 1)) : (Region){0};
  bool matmul = op_is(op, "pto_tensor.matmul");
  broadcast_extents(b, &lhs, &rhs, matmul ? shape.rank - 2 : shape.rank, out);
  int64_t swapped[2];
  if (matmul) {
    out[shape.rank - 2] = lhs.extents[matmul_axes(op).lhs_m];
    out[shape.rank - 1] = rhs.extents[matmul_axes(op).rhs_n];
  } else if (math_is(op, MATH_REDUCE)) {
    out[op_int_attr(op, "axis", 0)] = index_const(b, 1);
  } else if (op_ints_attr(op, "axes", swapped, 2)) {
    SWAP(out[swapped[0]], out[swapped[1]]);
  }
}
