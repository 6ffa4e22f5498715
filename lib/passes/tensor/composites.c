// Replaces each composite op by its definition. Valid extents flow through it as through any other
// ops, so this comes before they are guarded.
#include "passes/tensor/composites.h"
#include "exec/exec.h"
#include "passes/passes.h"
#include <math.h>
#include <stdlib.h>

//===--- Elementwise ---===//

static Value define_powi(Parts p, Value x) {
  Value power = x;
  for (int64_t n = tensor_powi_exponent(p.whole); --n;) power = EVAL(p, "power * x", power, x);
  return power;
}

static Value define_round_decimals(Parts p, Value x) {
  int64_t decimals = tensor_round_decimals_decimals(p.whole);
  double unit = pow(10, (double)llabs(decimals)), half = unit / 2;
  if (has_floats(x))
    return EVAL(p,
                decimals > 0 ? "x = real(x); n = x * unit; abs(n) < inf ? round(n) / unit : x"
                             : "x = real(x); n = x / unit; abs(n) < inf ? round(n) * unit : x",
                x, unit);
  if (decimals >= 0) return x;
  return EVAL(p, // f32 would lose the last digits of large integers
              "x = integer(x); below = floor_div(x, unit);"
              "(below + integer(x % unit + (below & 1) > half)) * unit",
              x, unit, half);
}

static Value define_round_tf32(Parts p, Value x) {
  Value nudged = EVAL(p, "bits(x) + 4096", x);
  if (!tensor_round_tf32_away(p.whole)) // a tie stays if the last bit kept is even
    nudged = EVAL(p, "nudged + ((bits(x) >> 13 & 1) - 1)", nudged, x);
  return EVAL(p, "x != x ? x : from_bits(nudged & -8192)", x, nudged);
}

static Value define_gcd(Parts p, Value x) {
  Value y = tensor_binary_rhs(p.whole), a = part_cast(p, x, PTO_I32);
  Value b = EVAL(p, "integer(x * 0 + y)", x, y);
  // -2^31 has no absolute value, so a negative operand is first moved by the other one.
  a = EVAL(p, "abs(a < 0 ? a + abs(b) : a)", a, b);
  b = EVAL(p, "abs(b < 0 ? b + a : b)", a, b);
  int bytes = element_bytes(element_of(x)); // Euclid is slowest on neighbouring Fibonacci numbers
  for (int steps = bytes == 1 ? 13 : bytes == 2 ? 24 : 47; steps--;) {
    Value next = EVAL(p, "b == 0 ? a : b", a, b);
    b = EVAL(p, "fmod(b == 0 ? 0 : a, maximum(b, 1))", a, b), a = next;
  }
  return a;
}

// A factor of quantisation, so that it broadcasts along the axis.
static Value factor(Parts p, Value given) {
  return given.ptr && result_shape(p).rank > 1 ? part_unsqueeze(p, given, axis_of(p.whole)) : given;
}

static Value define_quantize(Parts p, Value x) {
  Value scale = factor(p, tensor_quantize_scale(p.whole));
  Value zero = factor(p, tensor_quantize_zero_point(p.whole));
  x = EVAL(p, zero.ptr ? "x * scale + zero" : "x * scale", x, scale, zero);
  return part_saturate(p, x, dtype_of(result_shape(p).elem)->id);
}

static Value define_dequantize(Parts p, Value x) {
  Value scale = factor(p, tensor_dequantize_scale(p.whole));
  Value zero = factor(p, tensor_dequantize_zero_point(p.whole));
  return EVAL(p, zero.ptr ? "(real(x) - zero) * scale" : "real(x) * scale", x, scale, zero);
}

// A position too large for i32 stays out of range, instead of wrapping into it.
static Value define_ravel_index(Parts p, Value x) {
  Value row = part_saturate(p, x, PTO_I32);
  Value col = part_saturate(p, tensor_ravel_index_col(p.whole), PTO_I32);
  Value rows = tensor_ravel_index_rows(p.whole), cols = tensor_ravel_index_cols(p.whole);
  return EVAL(p, "(row >= 0) & (row < rows) & ((col >= 0) & (col < cols)) ? row * cols + col : -1",
              row, col, rows, cols);
}

//===--- Along an axis ---===//

static Value real_of_index(Parts p, Value index) {
  Value wide = BUILD_VALUE(p.b, ARITH_INDEX_CAST, dtype_type(p.b->context, PTO_I64),
                           .operands = VALUES(index));
  return BUILD_VALUE(p.b, ARITH_SITOFP, dtype_type(p.b->context, PTO_F32),
                     .operands = VALUES(wide));
}

static Value define_rms_norm(Parts p, Value x) {
  int last = last_axis(x);
  Value epsilon = tensor_rms_norm_epsilon(p.whole), gain = tensor_rms_norm_gain(p.whole);
  Value count = real_of_index(p, part_extent(p, x, last));
  x = EVAL(p, "x = real(x); x / sqrt(sum(x * x, last) / count + epsilon)", x, last, count, epsilon);
  return gain.ptr ? EVAL(p, "x * real(gain)", x, gain) : x;
}

static Value sum_over(Parts p, Value x, const int64_t *axes, int count) {
  while (count--) x = part_along(p, "sum", VALUES(x), (int)axes[count]);
  return x;
}

static Value define_variance(Parts p, Value x) {
  Builder *b = p.b;
  int64_t axes[PTO_MAX_RANK];
  int rank = op_ints_attr(p.whole, "axes", axes, PTO_MAX_RANK);
  Value count = index_const(b, 1), wide = part_cast(p, x, PTO_F32);
  for (int i = 0; i < rank; i++) count = index_mul(b, count, part_extent(p, x, (int)axes[i]));
  Value freedom = index_sub(b, count, index_const(b, tensor_variance_correction(p.whole)));
  freedom = real_of_index(p, index_max(b, freedom, index_const(b, 0)));
  count = real_of_index(p, count);
  Value total = sum_over(p, wide, axes, rank);
  total = sum_over(p, EVAL(p, "d = wide - total / count; d * d", wide, total, count), axes, rank);
  return part_reshape(p, EVAL(p, "total / freedom", total, freedom), result_shape(p), NO_VALUES);
}

static Value join_halves(Parts p, Value low, Value high) {
  int last = last_axis(low);
  Value lows = part_bitcast(p, part_cast(p, low, PTO_I64), PTO_I32);
  Value highs = part_bitcast(p, part_cast(p, high, PTO_I64), PTO_I32);
  Value places = part_positions(p, lows, last), evens = EVAL(p, "places & -2", places);
  highs = part_lookup(p, highs, evens, last);
  return part_bitcast(p, part_choose(p, places, IS_EQ, evens, lows, highs), PTO_I64);
}

// The chips add 32 bits. A step that wraps around carries its sign into the upper half.
static Value define_wide_cumsum(Parts p, Value x) {
  int axis = axis_of(p.whole),
      bits = dtype_id(x) == PTO_BOOL ? 1 : 8 * element_bytes(element_of(x));
  int64_t length = value_shape(x).dims[axis];
  bits -= bits > 1 && !mlirIntegerTypeIsUnsigned(element_of(x));
  x = part_cast(p, x, PTO_I32);
  Value low = EVAL(p, "cumsum(x, axis)", x, axis);
  if (length != DYNAMIC && length * ((INT64_C(1) << bits) - 1) < 1 << 30) return low;
  return join_halves(p, low,
                     EVAL(p,
                          "wraps = ((low - x ^ low) & (x ^ low)) >> 31;"
                          "carries = wraps * (x >> 31 | 1); (low >> 31) - cumsum(carries, axis)",
                          x, low, axis));
}

// A product that has wrapped around is far from its estimate in f32.
static Value define_wide_cumprod(Parts p, Value x) {
  int axis = axis_of(p.whole);
  x = part_cast(p, x, PTO_I32);
  Value products = EVAL(p, "cumprod(x, axis)", x, axis), zero = index_const(p.b, 0);
  Value wrong = EVAL(p, "integer(abs(cumprod(real(x), axis) - real(products)) >= 1073741824)", x,
                     products, axis);
  Value origin[PTO_MAX_RANK];
  for (int d = 0; d <= last_axis(x); d++)
    wrong = part_along(p, "sum", VALUES(wrong), d), origin[d] = zero;
  wrong = build_tensor_read(p.b, index_type(p.b), wrong, values_at(origin, last_axis(x) + 1));
  build_require(p.b, index_is_equal(p.b, wrong, zero),
                "cumprod: a product does not fit in 32 bits; cast to a float first", NO_VALUES);
  return products;
}

static bool expand_topk(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  int axis = axis_of(p.whole), last = last_axis(tensor_topk_source(op));
  Value rows = part_transpose(p, tensor_topk_source(op), axis, last);
  Value positions = part(p, "argsort", VALUES(rows), PTO_I32,
                         ATTRS({"descending", attr_flag(p.b, tensor_topk_largest(op))},
                               {"count", attr_int(p.b, tensor_topk_k(op))}));
  Value values = part_transpose(p, part_lookup(p, rows, positions, last), axis, last);
  replace_op(p.b, op, VALUES(values, part_transpose(p, positions, axis, last)));
  return true;
}

//===--- By position ---===//

static Value define_triangle(Parts p, Value x) {
  Value diagonal = tensor_triangle_diagonal(p.whole), lines[2];
  for (int i = 0; i < 2; i++) {
    int axis = last_axis(x) - 1 + i;
    lines[i] =
        part_unsqueeze(p, part_iota(p, value_shape(x).dims[axis], part_size(p, x, axis)), !i);
  }
  Value edge = part_math(p, "add", VALUES(lines[0], diagonal));
  return part_choose(p, lines[1], tensor_triangle_upper(p.whole) ? IS_GE : IS_LE, edge, x,
                     part_scalar(p, x, 0));
}

static Value define_one_hot(Parts p, Value x) {
  Value classes = part_iota(p, tensor_one_hot_classes(p.whole), (Value){0});
  x = part_unsqueeze(p, part_saturate(p, x, PTO_I32), last_axis(x) + 1);
  return EVAL(p, "integer(x == classes)", x, classes);
}

Value take_strided(Parts p, Value x, int64_t first, int64_t step) {
  Builder *b = p.b;
  int last = last_axis(x);
  int64_t length = value_shape(x).dims[last];
  Value size = part_size(p, x, last), each = index_const(b, step), zero = index_const(b, 0);
  build_require(b, index_is_equal(b, index_rem(b, size, each), zero),
                arena_printf(b->arena,
                             "expected a multiple of %d elements on the last axis, not {}",
                             (int)step),
                VALUES(size));
  Value rest = index_max(b, index_sub(b, part_extent(p, x, last), index_const(b, first)), zero);
  Value counts =
      part_iota(p, length == DYNAMIC ? length : length / step, index_ceil_div(b, rest, each));
  return part_lookup(p, x, EVAL(p, "counts * step + first", counts, step, first), last);
}

static Value define_strided(Parts p, Value x) {
  return take_strided(p, x, tensor_strided_first(p.whole), tensor_strided_step(p.whole));
}

Value join_valid(Parts p, Values parts, int axis) {
  Builder *b = p.b;
  Value sizes[PTO_MAX_RANK], valid[PTO_MAX_RANK], offsets[PTO_MAX_RANK];
  Shape shape = concat_shape(p, parts, axis, sizes);
  for (int d = 0; d < shape.rank; d++) {
    offsets[d] = index_const(b, 0), valid[d] = part_extent(p, parts.at[0], d);
    if (d == axis || parts.len == 1) continue;
    build_tensor_meet(b, .parts = parts, .axis = d);
    for (size_t i = 1; i < parts.len; i++)
      valid[d] = index_min(b, valid[d], part_extent(p, parts.at[i], d));
  }
  Value buffer = build_tensor_declare(b, buffer_type(shape), dynamic_sizes(b->arena, shape, sizes));
  FOR_EACH(each, parts) {
    build_tensor_assemble(b, *each, buffer, values_at(offsets, shape.rank), p.tile);
    valid[axis] = offsets[axis] = index_add(b, offsets[axis], part_extent(p, *each, axis));
  }
  return build_tensor_view(b, tensor_type(shape), buffer, .valid = values_at(valid, shape.rank));
}

static Value define_packed_concat(Parts p, Value x) {
  return (void)x, join_valid(p, op_operands(p.b->arena, p.whole), axis_of(p.whole));
}

//===--- The pass ---===//

// A function, or else a formula of `x`, `y` and `axis`. Integers may have a formula of their own.
typedef struct {
  const char *name;
  Definition *define;
  const char *formula, *for_integers;
} Composite;

static const Composite composites[] = {
    {TENSOR_SIGN, .formula = "like(x > 0, x) - like(x < 0, x)"},
    {TENSOR_SIGNBIT, .formula = "copysign(1, x) < 0", "x < 0"},
    {TENSOR_ISFINITE, .formula = "abs(x) < inf", "x == x"},
    {TENSOR_LEAKY_RELU, .formula = "x >= 0 ? x : x * y"},
    {TENSOR_CEIL_DIV, .formula = "inexact = x % y != 0; floor_div(x, y) + like(inexact, x)"},
    {TENSOR_ROUND_AWAY, .formula = "x = real(x); trunc(x + copysign(0.49999997, x))"},
    {TENSOR_SOFTMAX, .formula = "x = real(x); e = exp(x - amax(x, axis)); e / sum(e, axis)"},
    {TENSOR_POWI, .define = define_powi},
    {TENSOR_ROUND_DECIMALS, .define = define_round_decimals},
    {TENSOR_ROUND_TF32, .define = define_round_tf32},
    {TENSOR_GCD, .define = define_gcd},
    {TENSOR_RAVEL_INDEX, .define = define_ravel_index},
    {TENSOR_QUANTIZE, .define = define_quantize},
    {TENSOR_DEQUANTIZE, .define = define_dequantize},
    {TENSOR_RMS_NORM, .define = define_rms_norm},
    {TENSOR_VARIANCE, .define = define_variance},
    {TENSOR_WIDE_CUMSUM, .define = define_wide_cumsum},
    {TENSOR_WIDE_CUMPROD, .define = define_wide_cumprod},
    {TENSOR_PACKED_CONCAT, .define = define_packed_concat},
    {TENSOR_TRIANGLE, .define = define_triangle},
    {TENSOR_ONE_HOT, .define = define_one_hot},
    {TENSOR_STRIDED, .define = define_strided},
    {TENSOR_RANDOM, .define = define_random},
    {TENSOR_FUSED_MATMUL, .define = define_fused_matmul},
    {TENSOR_SCALED_MATMUL, .define = define_scaled_matmul},
    {TENSOR_CONV, .define = define_conv},
};

static bool expand_composite(Rewrite *r, Op op) {
  const Composite *row = composites;
  while (!op_is(op, row->name))
    if (++row == composites + COUNT(composites)) return false;
  Parts p = parts_of(r, op);
  Value v[2] = {0};
  for (int i = 0; i < MIN(op_operand_count(op), 2); i++) v[i] = op_operand(op, i);
  Value x = v[1].ptr ? part_spread(p, v[0], v[1]) : v[0], y = v[1];
  if (row->define) return parts_finish(p, row->define(p, x));
  int axis = axis_of(p.whole);
  const char *formula = row->for_integers && !has_floats(x) ? row->for_integers : row->formula;
  return parts_finish(p, EVAL(p, formula, x, y, axis));
}

bool expand_composites(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_TOPK, expand_topk},
      {TENSOR_QUANTIZE_MX, expand_quantize_mx},
      {"pto_tensor.*", expand_composite},
  };
  FOR_OPS(func, op_body(pass->module, 0)) mark_whole_convolutions(pass->builder, func);
  FOR_NESTED(op, pass->module) // the driver also folds, which other programs are spared
    if (is_composite(op)) return apply_patterns(pass, patterns, COUNT(patterns), NULL);
  return true;
}
