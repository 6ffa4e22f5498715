// The composite ops around a matmul: with an epilogue, of MX operands, and as a convolution.
#include "exec/exec.h"
#include "passes/tensor/axes.h"
#include "passes/tensor/composites.h"

enum { TF32_BITS = -(1 << 13) }; // of an f32: what the chips keep of a scale

typedef struct {
  Value bias, scales; // or null
} Epilogue;

static Value finish_sums(Parts p, Value sums, Epilogue e) {
  Value bias = e.bias;
  Attr scale = op_attr(p.whole, "scale");
  if (bias.ptr) sums = EVAL(p, "sums + like(bias, sums)", sums, bias);
  if (op_has_attr(p.whole, "relu")) sums = EVAL(p, "maximum(sums, 0)", sums);
  if (e.scales.ptr) { // each has an f32 in its low half
    sums = part_cast(p, sums, PTO_F32);
    Value low = take_strided(p, part_bitcast(p, e.scales, PTO_I32), 0, 2);
    sums = EVAL(p, "sums * from_bits(low & -8192)", sums, low);
  } else if (scale.ptr) {
    union {
      float real;
      int32_t bits;
    } kept = {(float)mlirFloatAttrGetValueDouble(scale)};
    kept.bits &= TF32_BITS;
    sums = part_math(p, "mul", VALUES(part_cast(p, sums, PTO_F32), part_real(p, kept.real)));
  }
  const PtoFormat *to = dtype_of(result_shape(p).elem);
  bool clamps = has_floats(sums) && !type_is_float(result_shape(p).elem);
  return (clamps ? part_saturate : part_cast)(p, sums, to->id);
}

// Where the cube takes no 8-bit floats, bf16 holds either kind exactly. The tiles along k are then
// halved, so that it takes the room that was meant for them.
static Value multiply(Parts p, Value lhs, Value rhs, Values scales, Epilogue e) {
  Parts cube = {p.b, p.whole, op_attr(p.whole, "cube_tile")};
  if (element_in(element_of(lhs), ELEMENTS_FP8) ? !multiplies_fp8(target_of(p.whole))
                                                : is_tensor_scaled_matmul(p.whole)) {
    lhs = part_cast(p, lhs, PTO_BF16), rhs = part_cast(p, rhs, PTO_BF16);
    int64_t sizes[6], *k = sizes + 2;
    if (op_ints_attr(p.whole, "cube_tile", sizes, 6)) {
      k[0] = ceil_div(k[0], 32) * 16, k[1] = MAX(k[1] / 2 / k[0], 1) * k[0];
      cube.tile = attr_ints(p.b, sizes, 6);
    }
  }
  Type result = result_shape(p).elem, sum = scalar_type_for(element_of(lhs));
  bool direct = !e.bias.ptr && !e.scales.ptr && !op_has_attr(p.whole, "relu") &&
                !op_has_attr(p.whole, "scale") && has_floats(lhs) &&
                element_in(result, ELEMENTS_FLOATS);
  Attrs turns =
      ATTRS({"a_trans", op_attr(p.whole, "a_trans")}, {"b_trans", op_attr(p.whole, "b_trans")});
  Value sums = part(cube, "matmul", values_join(p.b->arena, VALUES(lhs, rhs), scales),
                    dtype_of(direct ? result : sum)->id, turns);
  return finish_sums(p, sums, e);
}

Value define_fused_matmul(Parts p, Value x) {
  Epilogue e = {tensor_fused_matmul_bias(p.whole), tensor_fused_matmul_scales(p.whole)};
  return multiply(p, x, tensor_fused_matmul_rhs(p.whole), NO_VALUES, e);
}

//===--- Convolution ---===//

#define WHOLE_ATTR "whole"

void mark_whole_convolutions(Builder *b, Op func) {
  OpVec convolutions = ops_named(b->arena, func, TENSOR_CONV);
  if (!convolutions.len) return;
  bool on_host = target_is_host(target_of(func));
  Map facts = (on_host ? find_axis_facts : find_strict_axis_facts)(b->arena, func);
  FOR_EACH(op, convolutions) {
    bool whole = element_in(element_of(source_of(*op)), ELEMENTS_FLOATS);
    for (int i = 0; i < (on_host ? 2 : op_operand_count(*op)); i++)
      for (int d = on_host; d <= last_axis(op_operand(*op, i)); d++)
        whole &= !facts_of(&facts, (TensorAxis){op_operand(*op, i), d}).partial;
    op_set_attr(*op, WHOLE_ATTR, attr_flag(b, whole));
  }
}

static Value convolve(Parts p, Value x) {
  Op op = p.whole;
  Value sums =
      part((Parts){p.b, .whole = op}, "convolve",
           VALUES(part_cast(p, x, PTO_F32), tensor_conv_weight(op)), PTO_F32,
           ATTRS({"strides", op_attr(op, "strides")}, {"padding", op_attr(op, "padding")},
                 {"dilations", op_attr(op, "dilations")}, {"groups", op_attr(op, "groups")}));
  Shape by_filter = {3, .dims = {1, value_shape(sums).dims[1], 1}};
  Epilogue e = {tensor_conv_bias(op), tensor_conv_scales(op)};
  if (e.bias.ptr) e.bias = part_reshape(p, e.bias, by_filter, NO_VALUES);
  if (e.scales.ptr) e.scales = part_reshape(p, e.scales, by_filter, NO_VALUES);
  return part_reshape(p, finish_sums(p, sums, e), result_shape(p), NO_VALUES);
}

static Value finish_block(Parts p, Value sums, Value bias) {
  return finish_sums(p, sums, (Epilogue){.bias = bias});
}

Value define_conv(Parts p, Value x) {
  PatchPlan plan = {0};
  bool is_whole = op_has_attr(p.whole, WHOLE_ATTR);
  if (is_whole && target_is_host(target_of(p.whole))) return convolve(p, x);
  if (is_whole && plan_patches(p.whole, &plan)) return convolve_by_patches(p, &plan, finish_block);
  Value weight = tensor_conv_weight(p.whole);
  Value columns = unfold(p, x, value_shape(weight), result_shape(p));
  int64_t groups = tensor_conv_groups(p.whole);
  Shape by_filter = {4, .dims = {1, groups, value_shape(weight).dims[0] / groups, 1}};
  Epilogue e = {tensor_conv_bias(p.whole), tensor_conv_scales(p.whole)};
  if (e.bias.ptr) e.bias = part_reshape(p, e.bias, by_filter, NO_VALUES);
  if (e.scales.ptr) e.scales = part_reshape(p, e.scales, by_filter, NO_VALUES);
  by_filter.dims[3] = value_shape(columns).dims[2];
  Value sums = multiply(p, part_reshape(p, weight, by_filter, NO_VALUES), columns, NO_VALUES, e);
  return part_reshape(p, sums, result_shape(p), NO_VALUES);
}

//===--- MXFP8 ---===//

// 2^(code - 127), or NaN where the scale is. Only code 0 gives a subnormal number.
static Value power_of_two(Parts p, Value code, Value scale) {
  return EVAL(p, "scale == 255 ? nan : from_bits(maximum(code << 23, 4194304))", code, scale);
}

// In f32, with each block along the axis multiplied by its factor.
static Value scale_blocks(Parts p, Value x, Value factors, int axis) {
  Value places = part_iota(p, value_shape(x).dims[axis], part_extent(p, x, axis));
  Value blocks = EVAL(p, "places >> 5", places);
  if (axis < last_axis(x)) blocks = part_unsqueeze(p, blocks, 1);
  x = part_cast(p, x, PTO_F32);
  return part_math(p, "mul", VALUES(x, part_gather(p, factors, blocks, axis)));
}

// To the nearest FP4 of two exponent bits. The sum leaves it no more digits than such a number has.
static Value round_to_fp4(Parts p, Value x) {
  return EVAL(p,
              "a = minimum(abs(x), 6); big = from_bits(bits(maximum(a, 1)) >> 23 << 23) * 4194304;"
              "from_bits(bits(a + big - big) | bits(x) >> 31 << 31)",
              x);
}

// The largest f8E4M3FN is 448, whose exponent is 8. With `fp4` it holds values up to 6, whose is 2.
bool expand_quantize_mx(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = part_cast(p, tensor_quantize_mx_source(op), PTO_F32);
  int axis = (int)tensor_quantize_mx_axis(op), last = last_axis(x);
  Value rows = part_transpose(p, x, axis, last);
  Shape padded = value_shape(rows), blocks = shape_with_axis(padded, last + 1, MX_BLOCK);
  Shape pairs = shape_with_axis(padded, last + 1, 2);
  pairs.dims[last] = ceil_div(padded.dims[last], 2 * MX_BLOCK);
  blocks.dims[last] = 2 * pairs.dims[last], padded.dims[last] = blocks.dims[last] * MX_BLOCK;

  Value sizes = part_corner(p, EVAL(p, "abs(rows)", rows), padded, NO_VALUES);
  sizes = part_math(p, "fillpad", VALUES(sizes, part_real(p, 0)));
  Value top = part_along(p, "amax", VALUES(part_reshape(p, sizes, blocks, NO_VALUES)), last + 1);
  blocks.rank--;
  top = part_reshape(p, top, blocks, NO_VALUES);
  bool is_fp4 = op_has_attr(op, "fp4");
  Value largest = part_real(p, is_fp4 ? 6 : 448), exponent = part_integer(p, is_fp4 ? 2 : 8);
  Value codes =
      tensor_quantize_mx_round_up(op)
          ? EVAL(p, "b = bits(top / largest); b > 4194304 ? b + 8388607 >> 23 : 0", top, largest)
          : EVAL(p, "maximum((bits(top) >> 23) - exponent, 0)", top, exponent);
  codes = EVAL(p, "abs(top) < inf ? codes : 255", top, codes);
  Value scaled = scale_blocks(p, rows, power_of_two(p, EVAL(p, "254 - codes", codes), codes), last);
  if (is_fp4) scaled = round_to_fp4(p, scaled);
  Value elements = part_saturate(p, part_transpose(p, scaled, axis, last), PTO_F8E4M3);

  Value valid[PTO_MAX_RANK];
  for (int d = 0; d <= last; d++) valid[d] = part_extent(p, rows, d);
  valid[last] = index_ceil_div(p.b, valid[last], index_const(p.b, 2 * MX_BLOCK));
  valid[last + 1] = index_const(p.b, 2);
  codes =
      part_corner(p, part_reshape(p, codes, pairs, NO_VALUES), pairs, values_at(valid, last + 2));
  codes = part_cast(p, part_transpose(p, codes, axis, last), PTO_U8);
  replace_op(p.b, op, VALUES(elements, part_bitcast(p, codes, PTO_F8E8M0)));
  return true;
}

static void require_scales(Parts p, int side, Value x, Value scales) {
  Builder *b = p.b;
  MxAxes axes = mx_axes(p.whole, side);
  int pairs = 2 * last_axis(scales) - 3 - axes.scales_own;
  Value sizes[] = {part_size(p, x, axes.own),
                   index_ceil_div(b, part_size(p, x, axes.k), index_const(b, MX_DEPTH)),
                   part_size(p, scales, axes.scales_own), part_size(p, scales, pairs)};
  build_require(
      b,
      index_both(b, index_is_equal(b, sizes[0], sizes[2]), index_is_equal(b, sizes[1], sizes[3])),
      "scaled_matmul expects {} by {} pairs of scales, not {} by {}", values_at(sizes, 4));
}

// As bf16, which is exact unless the result is subnormal.
static Value apply_scales(Parts p, int side, Value x, Value scales) {
  Builder *b = p.b;
  MxAxes axes = mx_axes(p.whole, side);
  Value codes = part_cast(p, part_bitcast(p, scales, PTO_U8), PTO_I32);
  int own = last_axis(scales) - 2, pairs = own + 1;
  Value factors = part_transpose(p, power_of_two(p, codes, codes), axes.scales_own, own);
  Shape flat = value_shape(factors);
  Value valid[PTO_MAX_RANK];
  flat.rank--;
  for (int d = 0; d < flat.rank; d++) valid[d] = part_extent(p, factors, d);
  valid[pairs] = index_mul(b, valid[pairs], index_const(b, 2));
  if (flat.dims[pairs] != DYNAMIC) flat.dims[pairs] *= 2;
  factors = part_reshape(p, factors, flat, values_at(valid, flat.rank));
  while (last_axis(factors) < last_axis(x)) factors = part_unsqueeze(p, factors, 0);
  factors = part_transpose(p, factors, axes.k, last_axis(x));
  return part_cast(p, scale_blocks(p, x, factors, axes.k), PTO_BF16);
}

// The cube takes only whole pairs of blocks.
static bool suits_the_cube(Parts p, const Value *factors, const Value *scales) {
  if (!multiplies_fp8(target_of(p.whole))) return false;
  Map facts = find_axis_facts(p.b->arena, op_enclosing(p.whole, FUNC_FUNC));
  for (int side = 0; side < 2; side++) {
    MxAxes axes = mx_axes(p.whole, side);
    int last = last_axis(scales[side]), pairs = 2 * last - 3 - axes.scales_own;
    Shape own = value_shape(factors[side]), given = value_shape(scales[side]);
    int64_t k = own.dims[axes.k];
    if (k <= 0 || k % MX_DEPTH || given.dims[pairs] == DYNAMIC ||
        facts_of(&facts, (TensorAxis){factors[side], axes.k}).partial ||
        facts_of(&facts, (TensorAxis){scales[side], pairs}).partial ||
        facts_of(&facts, (TensorAxis){scales[side], last}).partial)
      return false;
    for (int d = 0; d < last - 2; d++) // nor may the scales alone have a leading axis
      if (given.dims[d] != 1 && own.dims[d + own.rank - last] == 1) return false;
  }
  return true;
}

// As a matrix with a row for each of m or n. Pairs move as one element.
static Value scale_rows(Parts p, int side, Value scales, int rank) {
  int row = last_axis(scales) - 2;
  p.tile = (Attr){0};
  Shape shape = value_shape(scales);
  shape.rank--;
  if (mx_axes(p.whole, side).scales_own == row) {
    shape.dims[row + 1] *= 2;
    scales = part_reshape(p, scales, shape, NO_VALUES);
  } else {
    shape.dims[row + 1] *= shape.dims[row + 1] == DYNAMIC ? 1 : 2;
    scales = part_bitcast(p, part_reshape(p, scales, shape, NO_VALUES), PTO_I16);
    scales = part_bitcast(p, part_transpose(p, scales, row, row + 1), PTO_F8E8M0);
  }
  while (last_axis(scales) + 1 < rank) scales = part_unsqueeze(p, scales, 0);
  return scales;
}

Value define_scaled_matmul(Parts p, Value x) {
  Op op = p.whole;
  Value factors[] = {x, tensor_scaled_matmul_rhs(op)};
  Value scales[] = {tensor_scaled_matmul_lhs_scales(op), tensor_scaled_matmul_rhs_scales(op)};
  bool native = suits_the_cube(p, factors, scales);
  for (int side = 0; side < 2; side++) {
    require_scales(p, side, factors[side], scales[side]);
    if (native) scales[side] = scale_rows(p, side, scales[side], last_axis(x) + 1);
    else factors[side] = apply_scales(p, side, factors[side], scales[side]);
  }
  return multiply(p, factors[0], factors[1], values_at(scales, native ? 2 : 0),
                  (Epilogue){tensor_scaled_matmul_bias(op), tensor_scaled_matmul_scales(op)});
}
