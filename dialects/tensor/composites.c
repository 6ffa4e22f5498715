// The shape rules of the ops of Composites.td.
#include "tensor/shapes.h"
#include <inttypes.h>
#include <string.h>

#define WITHIN_I32 (ELEMENTS_INTEGERS & ~(1 << PTO_U32))

static bool check_attr(Op op, const char *name, int64_t lowest, int64_t highest) {
  return check_between(op, name, op_int_attr(op, name, INT64_MIN), lowest, highest);
}

static bool check_rank(Op op, Shape shape, int lowest, int highest) {
  return check_between(op, "a rank", shape.rank, lowest, highest);
}

// An operand, if the op has it, that is of those elements and broadcasts against the result.
static bool join_operand(Op op, int index, Elements elements, Shape *shape) {
  Shape other;
  Type elem = shape->elem;
  bool ok = index >= op_operand_count(op) ||
            (operand_shape(op, index, &other) && check_elements(op, other.elem, elements) &&
             broadcast(op, *shape, other, 0, shape));
  shape->elem = elem;
  return ok;
}

static bool infer_test(Op op, Shape *shape) { return set_element(op, shape, PTO_BOOL); }
static bool infer_powi(Op op, Shape *shape) {
  return check_attr(op, "exponent", 1, 64) &&
         (tensor_powi_exponent(op) == 1 || check_elements(op, shape->elem, ELEMENTS_NUMBERS));
}

static bool infer_round_decimals(Op op, Shape *shape) {
  int64_t decimals = tensor_round_decimals_decimals(op);
  bool fits = type_is_float(shape->elem) || decimals >= 0 ||
              (decimals >= -9 && element_in(shape->elem, WITHIN_I32 | 1 << PTO_BOOL));
  return check_attr(op, "decimals", -38, 38) &&
         (fits || op_error(op, "of %s to %" PRId64 " places is not supported",
                           type_text(shape->elem).s, decimals));
}

static bool infer_ravel_index(Op op, Shape *shape) {
  return join_operand(op, TENSOR_RAVEL_INDEX_COL, ELEMENTS_INDICES | 1 << PTO_BOOL, shape) &&
         set_element(op, shape, PTO_I32);
}

static bool infer_factors(Op op, Shape *shape) {
  int64_t axis = tensor_reduce_axis(op);
  if (!check_axis(op, axis, *shape)) return false;
  for (int i = 1; i < op_operand_count(op); i++) {
    Shape factor;
    if (!operand_shape(op, i, &factor) || !check_same_element(op, shape->elem, factor.elem))
      return false;
    if (factor.rank != MAX(shape->rank - 1, 1))
      return op_error(op, "of %s expects factors with one axis less, not %s", shape_text(*shape).s,
                      shape_text(factor).s);
    if (shape->rank > 1) factor = shape_with_axis(factor, (int)axis, 1);
    if (!broadcast(op, *shape, factor, 0, shape)) return false;
  }
  return true;
}

static bool gives(Op op, Elements elements, Shape *shape) {
  shape->elem = given_element(op);
  return element_in(shape->elem, elements) ||
         op_error(op, "to %s is not supported; it gives %s", type_text(shape->elem).s,
                  elements_text(op_context(op), elements).s);
}

static bool infer_quantize(Op op, Shape *shape) {
  return infer_factors(op, shape) && gives(op, 1 << PTO_I8 | 1 << PTO_U8, shape);
}

static bool infer_dequantize(Op op, Shape *shape) {
  return gives(op, 1 << PTO_F32, shape) && infer_factors(op, shape);
}

static bool infer_rms_norm(Op op, Shape *shape) {
  return join_operand(op, TENSOR_RMS_NORM_GAIN, ELEMENTS_REALS, shape);
}

static bool infer_variance(Op op, Shape *shape) {
  int64_t axes[PTO_MAX_RANK];
  int count = op_ints_attr(op, "axes", axes, PTO_MAX_RANK);
  if (!check_between(op, "a number of axes", count, 1, shape->rank) ||
      !check_attr(op, "correction", INT32_MIN, INT32_MAX))
    return false;
  Shape source = *shape;
  for (int i = count; i--;) {
    if (!check_axis(op, axes[i], source)) return false;
    if (i && axes[i - 1] >= axes[i]) return op_error(op, "expects its axes in rising order");
  }
  while (count--) {
    int64_t *size = &shape->dims[axes[count]];
    *size = 1;
    if (!tensor_variance_keepdim(op) && shape->rank > 1)
      memmove(size, size + 1, (size_t)(--shape->rank - axes[count]) * sizeof *size);
  }
  return true;
}

static bool infer_wide_scan(Op op, Shape *shape) {
  if (!element_in(shape->elem, WITHIN_I32 | 1 << PTO_BOOL))
    return op_error(op, "of %s is not supported; use i32", type_text(shape->elem).s);
  return infer_along(op, shape) && set_element(op, shape, PTO_I64);
}

static bool infer_topk(Op op, Shape *shape) {
  if (!infer_along(op, shape)) return false;
  int64_t *size = &shape->dims[tensor_topk_axis(op)];
  if (!check_attr(op, "k", 1, *size == DYNAMIC ? INT32_MAX : *size)) return false;
  *size = tensor_topk_k(op);
  shape[1] = *shape;
  return set_element(op, &shape[1], PTO_I32);
}

static bool infer_triangle(Op op, Shape *shape) { return check_rank(op, *shape, 2, PTO_MAX_RANK); }

static bool infer_one_hot(Op op, Shape *shape) {
  if (!check_rank(op, *shape, 1, PTO_MAX_RANK - 1) || !check_attr(op, "classes", 1, INT32_MAX))
    return false;
  shape->dims[shape->rank++] = tensor_one_hot_classes(op);
  return set_element(op, shape, PTO_I64);
}

static bool infer_strided(Op op, Shape *shape) {
  int64_t step = tensor_strided_step(op), *size = &shape->dims[shape->rank - 1];
  if (!check_attr(op, "step", 1, INT32_MAX) || !check_attr(op, "first", 0, step - 1)) return false;
  if (*size == DYNAMIC) return true;
  if (*size % step)
    return op_error(op, "expects a multiple of %" PRId64 " elements on the last axis, not %" PRId64,
                    step, *size);
  return *size /= step, true;
}

static bool infer_random(Op op, Shape *shape) {
  int64_t counter[2];
  if (!check_shaped(op, value_type(op_result(op, 0)))) return false;
  *shape = value_shape(op_result(op, 0));
  if (!shape_is_static(*shape)) return op_error(op, "expects a static shape");
  return check_between(op, "a number of elements", shape_elements(*shape), 1, INT32_MAX - 3) &&
         gives(op, ELEMENTS_FLOATS, shape) &&
         check_count(op, "halves of a counter", 2, op_ints_attr(op, "counter", counter, 2));
}

static bool infer_quantize_mx(Op op, Shape *shape) {
  int64_t axis = tensor_reduce_axis(op);
  if (!check_axis(op, axis, *shape)) return false;
  if (axis < shape->rank - 2 || shape->rank == PTO_MAX_RANK)
    return op_error(op, "expects one of the last two of up to 4 axes, not %" PRId64 " of %s", axis,
                    shape_text(*shape).s);
  if (shape->dims[axis] == DYNAMIC)
    return op_error(op, "along a dynamic axis is not supported; take a view of it");
  shape[1] = shape_with_axis(*shape, shape->rank, 2);
  shape[1].dims[axis] = ceil_div(shape->dims[axis], 2 * MX_BLOCK);
  return gives(op, 1 << PTO_F8E4M3, shape) && set_element(op, &shape[1], PTO_F8E8M0);
}

// The bias and the scales are the operand groups from `first` on. If `filters` is not 0, each has
// so many elements; otherwise it broadcasts.
static bool infer_epilogue(Op op, int first, int64_t filters, Shape *shape) {
  for (int i = 0; i < 2; i++) {
    Group given = op_group(op, first + i);
    Elements elements = i ? 1 << PTO_I64 | 1 << PTO_U64 : ELEMENTS_CAST;
    Shape own;
    if (!given.count) continue;
    if (!operand_shape(op, given.first, &own)) return false;
    if (!element_in(own.elem, elements))
      return op_error(op, "expects %s of %s, not %s", i ? "scales" : "a bias",
                      elements_text(op_context(op), elements).s, type_text(own.elem).s);
    if (filters && (!shape_is_static(own) || shape_elements(own) != filters))
      return op_error(op, "has %" PRId64 " filters, but %s of shape %s", filters,
                      i ? "scales" : "a bias", shape_text(own).s);
    if (!filters && !broadcast(op, *shape, own, 0, shape)) return false;
  }
  return gives(op, ELEMENTS_CAST, shape);
}

static bool infer_fused_matmul(Op op, Shape *shape) {
  Shape rhs;
  if (!operand_shape(op, TENSOR_MATMUL_RHS, &rhs)) return false;
  bool fp8 = element_in(shape->elem, ELEMENTS_FP8) && element_in(rhs.elem, ELEMENTS_FP8);
  return (fp8 || check_same_element(op, shape->elem, rhs.elem)) &&
         infer_matrix_sizes(op, shape, rhs) &&
         infer_epilogue(op, TENSOR_FUSED_MATMUL_BIAS, 0, shape);
}

MxAxes mx_axes(Op op, int side) {
  MatmulAxes axes = matmul_axes(op);
  int first = value_shape(op_operand(op, TENSOR_SCALED_MATMUL_LHS_SCALES + side)).rank - 3;
  return side ? (MxAxes){axes.rhs_n, axes.rhs_k, first + !tensor_scaled_matmul_b_scales_trans(op)}
              : (MxAxes){axes.lhs_m, axes.lhs_k, first + tensor_scaled_matmul_a_scales_trans(op)};
}

static bool may_agree(int64_t a, int64_t b) { return a == b || a == DYNAMIC || b == DYNAMIC; }

// Gives the matrix's shape, with the scales' leading axes broadcast into it.
static bool check_mx_scales(Op op, int side, Shape *matrix) {
  Shape scales;
  if (!operand_shape(op, side, matrix) || !check_elements(op, matrix->elem, ELEMENTS_FP8) ||
      !operand_shape(op, TENSOR_SCALED_MATMUL_LHS_SCALES + side, &scales) ||
      !check_elements(op, scales.elem, 1 << PTO_F8E8M0))
    return false;
  if (scales.rank < 3 || scales.rank > matrix->rank + 1 || scales.dims[--scales.rank] != 2)
    return op_error(
        op, "cannot take %s as the scales of %s",
        shape_text(value_shape(op_operand(op, TENSOR_SCALED_MATMUL_LHS_SCALES + side))).s,
        shape_text(*matrix).s);
  MxAxes axes = mx_axes(op, side);
  int64_t k = matrix->dims[axes.k], other = 2 * scales.rank - 3 - axes.scales_own;
  Shape wanted = {2,
                  .dims = {matrix->dims[axes.own], k == DYNAMIC ? k : ceil_div(k, 2 * MX_BLOCK)}};
  Shape given = {2, .dims = {scales.dims[axes.scales_own], scales.dims[other]}};
  if (!may_agree(wanted.dims[0], given.dims[0]) || !may_agree(wanted.dims[1], given.dims[1]))
    return op_error(op, "expects %s pairs of scales, not %s", shape_text(wanted).s,
                    shape_text(given).s);
  Shape factors = scales;
  factors.dims[axes.own + scales.rank - matrix->rank] = given.dims[0];
  return broadcast(op, *matrix, factors, 1U << axes.k, matrix);
}

static bool infer_scaled_matmul(Op op, Shape *shape) {
  Shape lhs = *shape, rhs;
  return operand_shape(op, TENSOR_MATMUL_RHS, &rhs) && infer_matrix_sizes(op, &lhs, rhs) &&
         check_mx_scales(op, 0, shape) && check_mx_scales(op, 1, &rhs) &&
         infer_matrix_sizes(op, shape, rhs) &&
         infer_epilogue(op, TENSOR_SCALED_MATMUL_BIAS, 0, shape);
}

static bool read_amounts(Op op, const char *name, int count, int64_t lowest, int64_t *out) {
  const char *what = lowest ? name : "padding amounts";
  if (!check_count(op, what, count, op_ints_attr(op, name, out, count))) return false;
  for (int i = 0; i < count; i++)
    if (!check_between(op, what, out[i], lowest, INT32_MAX)) return false;
  return true;
}

bool infer_windows(Op op, Shape *shape) {
  Shape in = *shape, weight, image = in;
  int64_t strides[3], dilations[3], pads[6], groups = tensor_conv_groups(op);
  int rank = in.rank - 2;
  image.dims[0] = 1;
  if (!operand_shape(op, TENSOR_CONV_WEIGHT, &weight) ||
      !(is_tensor_convolve(op) ? check_elements(op, weight.elem, ELEMENTS_FLOATS)
                               : check_same_element(op, in.elem, weight.elem)) ||
      !check_same_rank(op, in, weight) || !check_rank(op, in, 3, PTO_MAX_RANK) ||
      !check_attr(op, "groups", 1, INT32_MAX) || !read_amounts(op, "strides", rank, 1, strides) ||
      !read_amounts(op, "dilations", rank, 1, dilations) ||
      !read_amounts(op, "padding", 2 * rank, 0, pads))
    return false;
  if (!shape_is_static(image) || !shape_is_static(weight))
    return op_error(op, "with a dynamic axis other than the batch is not supported");
  if (weight.dims[1] * groups != in.dims[1] || weight.dims[0] % groups || !shape_elements(weight))
    return op_error(op, "cannot apply %s to %s in %" PRId64 " groups", shape_text(weight).s,
                    shape_text(in).s, groups);
  shape->dims[1] = weight.dims[0];
  double gathered = 1;
  for (int d = 0; d < rank; d++) {
    int64_t span = dilations[d] * (weight.dims[d + 2] - 1) + 1;
    int64_t room = in.dims[d + 2] + pads[2 * d] + pads[2 * d + 1] - span;
    if (room < 0)
      return op_error(op, "cannot fit the window of %s in %s", shape_text(weight).s,
                      shape_text(in).s);
    shape->dims[d + 2] = room / strides[d] + 1;
    gathered *= (double)shape->dims[d + 2] * (double)weight.dims[d + 2];
  }
  return gathered <= INT32_MAX || op_error(op, "cannot address the windows of so large an image");
}

static bool infer_conv(Op op, Shape *shape) {
  return infer_windows(op, shape) && infer_epilogue(op, TENSOR_CONV_BIAS, shape->dims[1], shape);
}

const Rule *composite_rule(Op op) {
  static const Rule rules[] = {
      {TENSOR_SIGN, 1, false, ELEMENTS_NUMBERS, infer_same},
      {TENSOR_SIGNBIT, 1, false, ELEMENTS_VALUES, infer_test},
      {TENSOR_ISFINITE, 1, false, ELEMENTS_VALUES, infer_test},
      {TENSOR_LEAKY_RELU, 2, true, ELEMENTS_NUMBERS, infer_same},
      {TENSOR_CEIL_DIV, 2, true, ELEMENTS_DIVIDED, infer_same},
      {TENSOR_GCD, 2, true, WITHIN_I32, infer_same},
      {TENSOR_POWI, 1, false, ELEMENTS_ALL, infer_powi},
      {TENSOR_ROUND_AWAY, 1, false, ELEMENTS_FLOATS, infer_same},
      {TENSOR_ROUND_DECIMALS, 1, false, ELEMENTS_CAST, infer_round_decimals},
      {TENSOR_ROUND_TF32, 1, false, 1 << PTO_F32, infer_same},
      {TENSOR_RAVEL_INDEX, 4, false, ELEMENTS_INDICES | 1 << PTO_BOOL, infer_ravel_index},
      {TENSOR_QUANTIZE, 2, false, ELEMENTS_NUMBERS, infer_quantize},
      {TENSOR_DEQUANTIZE, 2, false, ELEMENTS_CAST, infer_dequantize},
      {TENSOR_SOFTMAX, 1, false, ELEMENTS_REALS, infer_along},
      {TENSOR_RMS_NORM, 2, false, ELEMENTS_REALS, infer_rms_norm},
      {TENSOR_VARIANCE, 1, false, ELEMENTS_REALS, infer_variance},
      {TENSOR_WIDE_CUMSUM, 1, false, ELEMENTS_ALL, infer_wide_scan},
      {TENSOR_WIDE_CUMPROD, 1, false, ELEMENTS_ALL, infer_wide_scan},
      {TENSOR_TOPK, 1, false, ELEMENTS_NUMBERS, infer_topk},
      {TENSOR_PACKED_CONCAT, 1, false, ELEMENTS_ALL, infer_concat},
      {TENSOR_TRIANGLE, 2, false, ELEMENTS_VALUES, infer_triangle},
      {TENSOR_ONE_HOT, 1, false, ELEMENTS_INDICES | 1 << PTO_BOOL, infer_one_hot},
      {TENSOR_STRIDED, 1, false, ELEMENTS_ALL, infer_strided},
      {TENSOR_RANDOM, 0, false, ELEMENTS_ALL, infer_random},
      {TENSOR_QUANTIZE_MX, 1, false, ELEMENTS_REALS, infer_quantize_mx},
      {TENSOR_FUSED_MATMUL, 2, false, ELEMENTS_FACTORS | ELEMENTS_FP8, infer_fused_matmul},
      {TENSOR_SCALED_MATMUL, 4, false, ELEMENTS_FP8, infer_scaled_matmul},
      {TENSOR_CONV, 2, false, ELEMENTS_FLOATS, infer_conv},
  };
  for (size_t i = 0; i < COUNT(rules); i++)
    if (op_is(op, rules[i].name)) return &rules[i];
  return NULL;
}

bool is_composite(Op op) { return composite_rule(op); }
