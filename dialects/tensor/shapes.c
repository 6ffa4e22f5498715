// The shape rules of pto_tensor. Front ends call them to type an op, and the verifier to check it.
#include "common/checks.h"
#include "common/rows.h"
#include "ptoc/compiler.h"
#include "tensor/tensor.h"
#include <inttypes.h>

static bool operand_shape(Op op, int index, Shape *out) {
  *out = value_shape(op_operand(op, index));
  Type type = value_type(op_operand(op, index));
  return type_is_buffer(type)
             ? op_error(op, "wants a tensor, not %s; take a view", type_text(type).s)
             : check_shaped(op, type);
}

// Broadcasts the leading axes of two shapes, aligned at their ends, leaving out the last `skip`.
static bool broadcast(Op op, Shape a, Shape b, int skip, Shape *out) {
  *out = a.rank >= b.rank ? a : b;
  for (int back = skip + 1; back <= MIN(a.rank, b.rank); back++) {
    int64_t x = a.dims[a.rank - back], y = b.dims[b.rank - back];
    if (x != y && x != 1 && y != 1 && x != DYNAMIC && y != DYNAMIC)
      return op_error(op, "cannot broadcast %s with %s", shape_text(a).s, shape_text(b).s);
    out->dims[out->rank - back] = x == 1 || (x == DYNAMIC && y != 1) ? y : x;
  }
  return true;
}

static bool infer_binary(Op op, Shape *out) {
  for (int side = 0; side < 2; side++)
    if (!mlirTypeIsAShaped(value_type(op_operand(op, side))))
      return operand_shape(op, !side, out) && check_scalar(op, op_operand(op, side), out->elem);
  Shape a, b;
  return operand_shape(op, 0, &a) && operand_shape(op, 1, &b) &&
         check_same_element(op, a.elem, b.elem) && broadcast(op, a, b, 0, out);
}

static bool check_axis(Op op, int64_t axis, Shape shape) {
  return (axis >= 0 && axis < shape.rank) ||
         op_error(op, "names axis %" PRId64 ", but %s has axes 0 to %d", axis, shape_text(shape).s,
                  shape.rank - 1);
}

static bool infer_reduce(Op op, Shape *shape) {
  int64_t axis = op_int_attr(op, "axis", -1);
  if (!check_axis(op, axis, *shape)) return false;
  shape->dims[axis] = 1;
  return true;
}

static bool infer_transpose(Op op, Shape *shape) {
  int64_t axes[2];
  if (!check_count(op, "axes", 2, op_ints_attr(op, "axes", axes, 2)) ||
      !check_axis(op, axes[0], *shape) || !check_axis(op, axes[1], *shape))
    return false;
  SWAP(shape->dims[axes[0]], shape->dims[axes[1]]);
  return true;
}

MatmulAxes matmul_axes(Op matmul) {
  int row = value_shape(op_operand(matmul, 0)).rank - 2;
  int a = op_has_attr(matmul, "a_trans"), b = op_has_attr(matmul, "b_trans");
  return (MatmulAxes){row + a, row + !a, row + b, row + !b};
}

static bool infer_matmul(Op op, Shape *out) {
  Shape a = *out, b;
  if (!operand_shape(op, 1, &b) || !check_same_element(op, a.elem, b.elem) ||
      !check_floats(op, a.elem))
    return false;
  if (a.rank != b.rank || a.rank < 2 || a.rank > 4)
    return op_error(op, "wants operands of one rank, from 2 to 4, not %s and %s", shape_text(a).s,
                    shape_text(b).s);
  MatmulAxes axes = matmul_axes(op);
  int64_t a_k = a.dims[axes.lhs_k], b_k = b.dims[axes.rhs_k];
  if (a_k != b_k && a_k != DYNAMIC && b_k != DYNAMIC)
    return op_error(op, "has k = %" PRId64 " in %s, but k = %" PRId64 " in %s", a_k,
                    shape_text(a).s, b_k, shape_text(b).s);
  if (!broadcast(op, a, b, 2, out)) return false;
  out->dims[a.rank - 2] = a.dims[axes.lhs_m];
  out->dims[a.rank - 1] = b.dims[axes.rhs_n];
  out->elem = value_shape(op_result(op, 0)).elem;
  return check_floats(op, out->elem);
}

bool tensor_infer(Op op, Shape *out) {
  const MathRow *row = math_row(op);
  if (!(math_is(op, MATH_BINARY) ? infer_binary(op, out) : operand_shape(op, 0, out))) return false;
  if (((row && row->floats_only) || op_is(op, "pto_tensor.sigmoid")) &&
      !check_floats(op, out->elem))
    return false;
  if (math_is(op, MATH_REDUCE)) return infer_reduce(op, out);
  if (op_is(op, "pto_tensor.transpose")) return infer_transpose(op, out);
  if (op_is(op, "pto_tensor.matmul")) return infer_matmul(op, out);
  if (op_is(op, "pto_tensor.cast")) out->elem = value_shape(op_result(op, 0)).elem;
  return true;
}

bool pto_tensor_infer_type(MlirOperation op) {
  Shape shape;
  int operands = math_is(op, MATH_BINARY) || op_is(op, "pto_tensor.matmul") ? 2 : 1;
  if (!check_count(op, "operands", operands, op_operand_count(op)) ||
      !check_count(op, "results", 1, op_result_count(op)) || !tensor_infer(op, &shape))
    return false;
  mlirValueSetType(op_result(op, 0), tensor_type(shape));
  return true;
}

bool tensor_extent_verify(Op op) {
  Shape shape;
  return operand_shape(op, 0, &shape) && check_axis(op, op_int_attr(op, "axis", -1), shape);
}

// Whether the last axes, both dynamic, must be the same size given the axes before them.
static bool dynamic_axes_pair(Shape from, Shape to) {
  int count = shape_dynamic_count(from);
  return count == shape_dynamic_count(to) &&
         (count > 1 || shape_elements(from) == shape_elements(to));
}

// Takes the shortest run off the end of both shapes, by lowering their ranks.
static void take_run(Shape *from, Shape *to) {
  int64_t a = from->dims[--from->rank], b = to->dims[--to->rank];
  if (a == DYNAMIC && b == DYNAMIC) {
    Shape whole_from = *from, whole_to = *to;
    whole_from.rank++, whole_to.rank++;
    if (dynamic_axes_pair(whole_from, whole_to)) return;
  }
  while (a > 0 && b > 0 && a != b) {
    Shape *shorter = a < b ? from : to;
    if (!shorter->rank || shorter->dims[shorter->rank - 1] == DYNAMIC) break;
    *(a < b ? &a : &b) *= shorter->dims[--shorter->rank];
  }
  if (a <= 0 || a != b) from->rank = to->rank = 0;
}

static void drop_last_ones(Shape *shape) {
  while (shape->rank && shape->dims[shape->rank - 1] == 1) shape->rank--;
}

AxisRuns reshape_runs(Shape from, Shape to) {
  AxisRuns runs = {0};
  for (;;) {
    drop_last_ones(&from);
    drop_last_ones(&to);
    if (!from.rank && !to.rank) return runs;
    int from_end = from.rank, to_end = to.rank;
    if (from.rank && to.rank) take_run(&from, &to);
    else from.rank = to.rank = 0;
    runs.at[runs.len++] = (AxisRun){from.rank, from_end, to.rank, to_end};
    if (runs.len == PTO_MAX_RANK) return runs;
  }
}
