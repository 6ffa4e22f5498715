// The shape rules of pto_tensor. Front ends call them to type an op, and the verifier to check it.
#include "tensor/shapes.h"
#include "common/patches.h"
#include "common/rows.h"
#include "ptoc/compiler.h"
#include <inttypes.h>

bool operand_shape(Op op, int index, Shape *out) {
  *out = value_shape(op_operand(op, index));
  Type type = value_type(op_operand(op, index));
  if (type_is_buffer(type))
    return op_error(op, "expects a tensor, not %s; take a view", type_text(type).s);
  return check_shaped(op, type);
}

bool set_element(Op op, Shape *shape, PtoDType elem) {
  shape->elem = dtype_type(op_context(op), elem);
  return true;
}

Shape shape_with_axis(Shape shape, int axis, int64_t size) {
  for (int d = shape.rank++; d > axis; d--) shape.dims[d] = shape.dims[d - 1];
  shape.dims[axis] = size;
  return shape;
}

bool check_between(Op op, const char *what, int64_t value, int64_t lowest, int64_t highest) {
  return (value >= lowest && value <= highest) ||
         op_error(op, "expects %s from %" PRId64 " to %" PRId64 ", not %" PRId64, what, lowest,
                  highest, value);
}

bool check_axis(Op op, int64_t axis, Shape shape) {
  return (axis >= 0 && axis < shape.rank) ||
         op_error(op, "names axis %" PRId64 ", but %s has axes 0 to %d", axis, shape_text(shape).s,
                  shape.rank - 1);
}

bool check_same_rank(Op op, Shape a, Shape b) {
  return a.rank == b.rank ||
         op_error(op, "expects one rank, not %s and %s", shape_text(a).s, shape_text(b).s);
}

bool broadcast(Op op, Shape a, Shape b, unsigned skipped, Shape *out) {
  *out = a.rank >= b.rank ? a : b;
  for (int back = 1; back <= MIN(a.rank, b.rank); back++) {
    int64_t x = a.dims[a.rank - back], y = b.dims[b.rank - back];
    if (skipped >> (out->rank - back) & 1) continue;
    if (x != y && x != 1 && y != 1 && x != DYNAMIC && y != DYNAMIC)
      return op_error(op, "cannot broadcast %s with %s", shape_text(a).s, shape_text(b).s);
    out->dims[out->rank - back] = x == 1 || (x == DYNAMIC && y != 1) ? y : x;
  }
  return true;
}

static bool is_scalar(Op op, int index) {
  return !mlirTypeIsAShaped(value_type(op_operand(op, index)));
}

// Two neighbouring operands, of which either may be a scalar.
static bool infer_pair(Op op, int first, Shape *out) {
  for (int side = 0; side < 2; side++)
    if (is_scalar(op, first + side))
      return operand_shape(op, first + !side, out) &&
             check_scalar(op, op_operand(op, first + side), out->elem);
  Shape a, b;
  return operand_shape(op, first, &a) && operand_shape(op, first + 1, &b) &&
         check_same_element(op, a.elem, b.elem) && broadcast(op, a, b, 0, out);
}

bool infer_same(Op op, Shape *shape) {
  (void)op, (void)shape;
  return true;
}

static bool infer_compare(Op op, Shape *shape) { return set_element(op, shape, PTO_BOOL); }

// The last two operands are chosen between. Two scalars leave the element type to the op's maker.
static bool infer_choice(Op op, Shape *shape) {
  int yes = op_operand_count(op) - 2;
  Shape arms = {.elem = given_element(op)};
  bool ok = is_scalar(op, yes) && is_scalar(op, yes + 1)
                ? check_scalar(op, op_operand(op, yes), arms.elem) &&
                      check_scalar(op, op_operand(op, yes + 1), arms.elem)
                : infer_pair(op, yes, &arms);
  if (!ok || !broadcast(op, *shape, arms, 0, shape)) return false;
  shape->elem = arms.elem;
  return check_elements(op, arms.elem, ELEMENTS_VALUES);
}

bool infer_along(Op op, Shape *shape) { return check_axis(op, tensor_reduce_axis(op), *shape); }

static bool infer_reduce(Op op, Shape *shape) {
  if (!infer_along(op, shape)) return false;
  shape->dims[tensor_reduce_axis(op)] = 1;
  return true;
}

static bool infer_position(Op op, Shape *shape) {
  return set_element(op, shape, PTO_I32) && infer_reduce(op, shape);
}

static bool infer_argsort(Op op, Shape *shape) {
  int64_t *size = &shape->dims[shape->rank - 1], count = op_int_attr(op, "count", 0);
  int64_t most = *size == DYNAMIC ? INT32_MAX : *size;
  set_element(op, shape, PTO_I32);
  if (!tensor_argsort_count(op).ptr) return true;
  *size = count;
  return check_between(op, "a count", count, 1, most);
}

static bool infer_cast(Op op, Shape *shape) {
  shape->elem = given_element(op);
  return true;
}

static bool infer_bitcast(Op op, Shape *shape) {
  if (!check_elements(op, given_element(op), ELEMENTS_ALL)) return false;
  int from = element_bytes(shape->elem), to = element_bytes(given_element(op));
  int64_t *size = &shape->dims[shape->rank - 1];
  if (*size != DYNAMIC && *size * from % to)
    return op_error(op, "cannot see rows of %" PRId64 " bytes as elements of %d", *size * from, to);
  if (*size != DYNAMIC) *size = *size * from / to;
  return infer_cast(op, shape);
}

static bool infer_fillpad(Op op, Shape *shape) {
  return check_scalar(op, tensor_fillpad_value(op), shape->elem);
}

bool infer_concat(Op op, Shape *shape) {
  int64_t axis = tensor_reduce_axis(op);
  if (!check_axis(op, axis, *shape)) return false;
  for (int i = 1; i < op_operand_count(op); i++) {
    Shape part, before = *shape;
    if (!operand_shape(op, i, &part) || !check_same_element(op, before.elem, part.elem) ||
        !check_same_rank(op, before, part))
      return false;
    for (int d = 0; d < part.rank; d++) {
      int64_t x = before.dims[d], y = part.dims[d];
      bool known = x != DYNAMIC && y != DYNAMIC;
      if (d != axis && known && x != y)
        return op_error(op, "cannot join %s to %s along axis %" PRId64, shape_text(part).s,
                        shape_text(before).s, axis);
      shape->dims[d] = d != axis ? MAX(x, y) : known ? x + y : DYNAMIC;
    }
  }
  return true;
}

bool check_indexed(Op op, Shape source, int operand, Shape *out) {
  Shape index;
  int64_t axis = tensor_reduce_axis(op);
  if (!operand_shape(op, operand, &index) || !check_elements(op, index.elem, ELEMENTS_INDICES) ||
      !check_same_rank(op, source, index) || !check_axis(op, axis, source) ||
      !broadcast(op, index, source, is_tensor_gather(op) << axis, out))
    return false;
  out->elem = source.elem;
  return true;
}

static bool infer_gather(Op op, Shape *shape) {
  return check_indexed(op, *shape, TENSOR_GATHER_INDEX, shape);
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
  int row = value_shape(tensor_matmul_lhs(matmul)).rank - 2;
  int a = tensor_matmul_a_trans(matmul), b = tensor_matmul_b_trans(matmul);
  return (MatmulAxes){row + a, row + !a, row + b, row + !b};
}

bool infer_matrix_sizes(Op op, Shape *out, Shape b) {
  Shape a = *out;
  if (a.rank != b.rank || a.rank < 2)
    return op_error(op, "expects operands of one rank, 2 or more, not %s and %s", shape_text(a).s,
                    shape_text(b).s);
  MatmulAxes axes = matmul_axes(op);
  int64_t a_k = a.dims[axes.lhs_k], b_k = b.dims[axes.rhs_k];
  if (a_k != b_k && a_k != DYNAMIC && b_k != DYNAMIC)
    return op_error(op, "has k = %" PRId64 " in %s, but k = %" PRId64 " in %s", a_k,
                    shape_text(a).s, b_k, shape_text(b).s);
  if (!broadcast(op, a, b, 3U << (a.rank - 2), out)) return false;
  out->dims[a.rank - 2] = a.dims[axes.lhs_m];
  out->dims[a.rank - 1] = b.dims[axes.rhs_n];
  return true;
}

static bool check_matmul_scales(Op op, Shape lhs, Shape result) {
  Group given = scales_among(tensor_matmul_extras(op));
  int64_t k = lhs.dims[matmul_axes(op).lhs_k];
  if (given.count &&
      (given.count != 2 || !element_in(lhs.elem, ELEMENTS_FP8) || k <= 0 || k % MX_DEPTH))
    return op_error(op, "expects two scales, 8-bit floats and a k that is a multiple of %d",
                    MX_DEPTH);
  for (int side = 0, row = result.rank - 2; side < given.count; side++) {
    Shape scales = value_shape(group_at(given, side));
    bool fits = scales.rank == result.rank && type_is(scales.elem, PTO_F8E8M0) &&
                scales.dims[row + 1] == k / MX_BLOCK;
    for (int d = 0; fits && d <= row; d++) {
      int64_t wanted = result.dims[d < row ? d : row + side];
      fits = scales.dims[d] == wanted || MIN(scales.dims[d], wanted) == DYNAMIC ||
             (d < row && scales.dims[d] == 1);
    }
    if (!fits) return op_error(op, "cannot take %s as scales", shape_text(scales).s);
  }
  return true;
}

static bool check_matmul_bias(Op op, Shape lhs, Shape result) {
  Value bias = bias_among(tensor_matmul_extras(op));
  if (!bias.ptr) return true;
  Shape row = value_shape(bias);
  bool fits = row.rank && row.rank <= result.rank && SAME(row.elem, scalar_type_for(lhs.elem)) &&
              lhs.dims[matmul_axes(op).lhs_k] > 0;
  for (int d = 0; fits && d < row.rank; d++)
    fits = row.dims[d] == (d < row.rank - 1 ? 1 : result.dims[result.rank - 1]);
  return fits || op_error(op, "cannot take %s as a bias", shape_text(row).s);
}

static bool infer_matmul(Op op, Shape *shape) {
  Shape lhs = *shape, rhs;
  Elements sums = type_is_float(shape->elem) ? ELEMENTS_FLOATS : 1 << PTO_I32;
  if (op_has_attr(op, "scale")) sums = 1 << PTO_F16 | 1 << PTO_I8;
  return check_store_scale(op, scalar_type_for(lhs.elem)) &&
         operand_shape(op, TENSOR_MATMUL_RHS, &rhs) &&
         ((element_in(lhs.elem, ELEMENTS_FP8) && element_in(rhs.elem, ELEMENTS_FP8)) ||
          check_factors(op, lhs.elem, rhs.elem, tensor_matmul_mixed(op))) &&
         infer_matrix_sizes(op, shape, rhs) && check_matmul_scales(op, lhs, *shape) &&
         check_matmul_bias(op, lhs, *shape) && infer_cast(op, shape) &&
         check_elements(op, shape->elem, sums);
}

static bool infer_convolve(Op op, Shape *shape) {
  if (!infer_windows(op, shape)) return false;
  while (shape->rank > 3) shape->dims[2] *= shape->dims[--shape->rank];
  return true;
}

static bool infer_patch_matmul(Op op, Shape *shape) {
  Shape image = *shape, weights;
  Patches p = patches_of(op);
  if (!operand_shape(op, 1, &weights) || !check_same_element(op, image.elem, weights.elem) ||
      !check_count(op, "axes of its image", 2, image.rank) ||
      !check_same_rank(op, image, weights) || !check_patches(op, image.dims[1]))
    return false;
  if (image.dims[0] < 1 || weights.dims[0] < 1 ||
      weights.dims[1] != image.dims[0] * patch_depth(&p))
    return op_error(op, "cannot take %s as the weights of %s", shape_text(weights).s,
                    shape_text(image).s);
  *shape =
      (Shape){2, {patch_outputs(&p, 0) * patch_outputs(&p, 1), weights.dims[0]}, given_element(op)};
  return check_elements(op, shape->elem, ELEMENTS_FLOATS);
}

static const Rule rules[] = {
    {TENSOR_PATCH_MATMUL, 2, false, 1 << PTO_F16 | 1 << PTO_BF16, infer_patch_matmul},
    {TENSOR_CONVOLVE, 2, false, 1 << PTO_F32, infer_convolve},
    {TENSOR_COPY, 1, false, ELEMENTS_ALL, infer_same},
    {TENSOR_CAST, 1, false, ELEMENTS_ALL, infer_cast},
    {TENSOR_BITCAST, 1, false, ELEMENTS_ALL, infer_bitcast},
    {TENSOR_TRANSPOSE, 1, false, ELEMENTS_ALL, infer_transpose},
    {TENSOR_MATMUL, 2, false, ELEMENTS_FACTORS | ELEMENTS_FP8, infer_matmul},
    {TENSOR_COMPARE, 2, true, ELEMENTS_VALUES, infer_compare},
    {TENSOR_WHERE, 3, false, 1 << PTO_BOOL, infer_choice},
    {TENSOR_CHOOSE, 4, true, ELEMENTS_VALUES, infer_choice},
    {TENSOR_ARGMAX, 1, false, ELEMENTS_VALUES, infer_position},
    {TENSOR_ARGMIN, 1, false, ELEMENTS_VALUES, infer_position},
    {TENSOR_CUMSUM, 1, false, ELEMENTS_NUMBERS, infer_along},
    {TENSOR_CUMPROD, 1, false, ELEMENTS_NUMBERS, infer_along},
    {TENSOR_ARGSORT, 1, false, ELEMENTS_NUMBERS, infer_argsort},
    {TENSOR_CONCAT, 1, false, ELEMENTS_ALL, infer_concat},
    {TENSOR_FILLPAD, 2, false, ELEMENTS_ALL, infer_fillpad},
    {TENSOR_GATHER, 2, false, ELEMENTS_ALL, infer_gather},
};

static Rule rule_of(Op op) {
  const MathRow *row = math_row(op);
  if (row)
    return (Rule){row->name, row->kind == MATH_BINARY ? 2 : 1, row->kind == MATH_BINARY,
                  row->elements, row->kind == MATH_REDUCE ? infer_reduce : infer_same};
  for (size_t i = 0; i < COUNT(rules); i++)
    if (op_is(op, rules[i].name)) return rules[i];
  return composite_rule(op) ? *composite_rule(op) : (Rule){.elements = ELEMENTS_ALL};
}

bool tensor_infer(Op op, Shape out[2]) {
  Rule rule = rule_of(op);
  int given = op_operand_count(op);
  if (!rule.infer) return op_error(op, "has no shape rule; give its result's type");
  if (!rule.operands) return rule.infer(op, out);
  return check_count(op, "operands", MAX(given, rule.operands), given) &&
         (rule.pairs ? infer_pair(op, 0, out) : operand_shape(op, 0, out)) &&
         check_elements(op, out->elem, rule.elements) && rule.infer(op, out);
}

bool pto_tensor_infer_type(MlirOperation op) {
  Shape shapes[2] = {0};
  if (!check_between(op, "a number of results", op_result_count(op), 1, 2) ||
      !tensor_infer(op, shapes) ||
      !check_count(op, "results", 1 + !!shapes[1].rank, op_result_count(op)))
    return false;
  for (int i = 0; i < op_result_count(op); i++)
    mlirValueSetType(op_result(op, i), tensor_type(shapes[i]));
  return true;
}

bool tensor_extent_verify(Op op) {
  Shape shape;
  return operand_shape(op, 0, &shape) && check_axis(op, tensor_reduce_axis(op), shape);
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
  Shape whole_from = *from, whole_to = *to, *fixed = a == DYNAMIC ? to : from;
  whole_from.rank++, whole_to.rank++;
  if (a == DYNAMIC && b == DYNAMIC && dynamic_axes_pair(whole_from, whole_to)) return;
  if ((a == DYNAMIC) != (b == DYNAMIC) && shape_dynamic_count(whole_from) > 1 &&
      dynamic_axes_pair(whole_from, whole_to)) {
    while (fixed->dims[fixed->rank] != DYNAMIC) fixed->rank--;
    return;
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
