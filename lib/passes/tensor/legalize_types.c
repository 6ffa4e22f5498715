// Rewrites what the ISA has no instruction for in terms of f32 and i32. Every target does the same,
// so that they all round alike.
#include "passes/passes.h"
#include "passes/tensor/casts.h"
#include "ptoc/rules.h"
#include <math.h>

enum { NATIVE = 1 << PTO_F32 | 1 << PTO_F16 | 1 << PTO_I32 };

static PtoDType wide_type(Type elem) { return type_is_float(elem) ? PTO_F32 : PTO_I32; }
static bool is_native(Value value) { return element_in(element_of(value), (Elements)NATIVE); }

// Whether a scalar operand may overflow f16, or lose digits by underflow.
static bool has_scalar_beyond_f16(Op op, int count) {
  for (int i = 0; i < count; i++) {
    Value operand = op_operand(op, i);
    if (!type_is(value_type(operand), PTO_F32)) continue;
    if (!is_arith_constant(value_def(operand))) return true;
    double size = fabs(mlirFloatAttrGetValueDouble(arith_constant_value(value_def(operand))));
    if ((size > 65504 && isfinite(size)) || (size > 0 && size < 0x1p-14)) return true;
  }
  return false;
}

static bool is_among(Op op, const char *const *names) {
  while (*names && !op_is(op, *names)) names++;
  return *names;
}
#define IS_AMONG(op, ...) is_among(op, (const char *[]){__VA_ARGS__, NULL})

static bool widen_arithmetic(Rewrite *r, Op op) {
  const MathRow *row = math_row(op);
  if (!row && !scan_row(op)) return false;
  Parts p = parts_of(r, op);
  Type elem = element_of(op_result(op, 0));
  // Partial results in f16 would lose digits, and only f32 is rounded to whole numbers.
  bool needs_f32 = IS_AMONG(op, TENSOR_SUM, TENSOR_PROD, TENSOR_CUMSUM, TENSOR_CUMPROD,
                            TENSOR_ROUND, TENSOR_FLOOR, TENSOR_CEIL, TENSOR_TRUNC) ||
                   has_scalar_beyond_f16(op, op_operand_count(op));
  if (type_is(elem, PTO_F16) ? !needs_f32 : is_native(op_result(op, 0))) return false;
  if (row && row->traits & BITWISE && target_is_host(r->target) && element_bytes(elem) == 1)
    return false;
  if (type_is(elem, PTO_U32) && is_tensor_shift_right(op)) return false;

  bool ordered = IS_AMONG(op, TENSOR_MAXIMUM, TENSOR_MINIMUM, TENSOR_AMAX, TENSOR_AMIN);
  Value wide[2];
  for (int i = 0; i < op_operand_count(op); i++)
    wide[i] = part_widen(p, op_operand(op, i), elem, ordered);
  Value result = part(p, op_mnemonic(op), values_at(wide, op_operand_count(op)), PTO_F32,
                      ATTRS({"axis", op_attr(op, "axis")}));
  if (ordered && type_is(elem, PTO_U32)) result = part_flip_sign(p, result);
  else if (ordered && !type_is_float(elem)) // the extreme of no elements stays one
    result = part_saturate(p, result, dtype_of(elem)->id);
  return parts_finish(p, result);
}

// A chip's instruction subtracts a rounded multiple of the divisor.
static bool make_remainder_exact(Rewrite *r, Op op) {
  if (!(pto_traits(PTO_OP_TFMOD, r->target->chip) & PTO_BY_QUOTIENT)) return false;
  Parts p = parts_of(r, op);
  PtoDType wide = wide_type(element_of(op_result(op, 0)));
  Value x = part_cast(p, tensor_binary_lhs(op), wide),
        y = part_cast(p, tensor_binary_rhs(op), wide);
  x = part_spread(p, x, y);
  return parts_finish(p, part_formula(p, "exact_fmod", x, part_spread(p, y, x)));
}

static bool widen_choice(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value v[4], result = op_result(op, 0);
  for (int i = 0; i < 4; i++) v[i] = op_operand(op, i);
  Value compared = v[is_tensor(v[TENSOR_CHOOSE_LHS]) ? TENSOR_CHOOSE_LHS : TENSOR_CHOOSE_RHS];
  if (dtype_id(compared) == PTO_F16 && has_scalar_beyond_f16(op, TENSOR_CHOOSE_YES)) {
    set_operand(p.b, op, !is_tensor(v[TENSOR_CHOOSE_LHS]), part_cast(p, compared, PTO_F32));
    return true;
  }
  if (is_native(compared) && is_native(result)) return false;
  for (int i = 0; i < 4; i++) {
    Value like = i < TENSOR_CHOOSE_YES ? compared : result;
    if (!is_native(like)) v[i] = part_widen(p, v[i], element_of(like), i < TENSOR_CHOOSE_YES);
  }
  Attrs attrs = ATTRS({"predicate", op_attr(op, "predicate")});
  if (!is_comparison(op)) {
    PtoDType elem = is_native(result) ? dtype_id(result) : wide_type(element_of(result));
    return parts_finish(p, part(p, "choose", values_at(v, 4), elem, attrs));
  }
  bool by_words = target_is_host(r->target); // a chip converts only f16 to bytes
  for (int i = TENSOR_CHOOSE_YES; i <= TENSOR_CHOOSE_NO; i++)
    v[i] =
        by_words ? part_integer(p, i == TENSOR_CHOOSE_YES) : part_real(p, i == TENSOR_CHOOSE_YES);
  Value truth = part(p, "choose", values_at(v, 4), by_words ? PTO_I32 : PTO_F16, attrs);
  return parts_finish(p, part_bitcast(p, part_cast(p, truth, PTO_U8), PTO_BOOL));
}

// The chips fill with 32 bits at most, so the halves of an i64 alternate along the last axis.
static Value full_of_halves(Parts p, Value scalar, Shape shape, Values given) {
  Builder *b = p.b;
  Type half = dtype_type(b->context, PTO_I32), whole = value_type(scalar);
  Value upper =
      BUILD_VALUE(b, ARITH_SHRSI, whole, .operands = VALUES(scalar, build_int(b, whole, 32)));
  Value low = BUILD_VALUE(b, ARITH_TRUNCI, half, .operands = VALUES(scalar));
  Value high = BUILD_VALUE(b, ARITH_TRUNCI, half, .operands = VALUES(upper));
  PtoDType elem = dtype_of(shape.elem)->id;
  int last = shape.rank - 1;
  Value valid[PTO_MAX_RANK];
  for (int d = 0; d <= last; d++)
    valid[d] = given.len ? given.at[d] : index_const(b, shape.dims[d]);
  valid[last] = index_add(b, valid[last], valid[last]);
  if (shape.dims[last] != DYNAMIC) shape.dims[last] *= 2;
  shape.elem = half;
  Value lows = part_full(p, low, shape, values_at(valid, shape.rank));
  Value places = part_positions(p, lows, last);
  return part_bitcast(p, EVAL(p, "places & 1 == 0 ? lows : high", places, lows, high), elem);
}

static bool widen_full(Rewrite *r, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  if (element_in(shape.elem, ELEMENTS_FLOATS | 1 << PTO_I32)) return false;
  Parts p = parts_of(r, op);
  Values valid = group_values(p.b->arena, given_valid(op));
  if (type_is(value_type(tensor_full_value(op)), PTO_I64))
    return parts_finish(p, full_of_halves(p, tensor_full_value(op), shape, valid));
  shape.elem = scalar_type_for(shape.elem);
  return parts_finish(p, part_full(p, tensor_full_value(op), shape, valid));
}

// Scalars are read as f32 or as signed integers, and the host's indices have 32 bits at least.
static bool widen_scalar_source(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  int operand = is_tensor_read(op) ? 0 : op_operand_count(op) - 1;
  Value x = op_operand(op, operand), wide = x;
  if (type_is_float(element_of(x))) wide = part_cast(p, x, PTO_F32);
  else if (mlirIntegerTypeIsUnsigned(element_of(x)) ||
           (target_is_host(r->target) && !is_tensor_read(op) && element_bytes(element_of(x)) < 4))
    wide = part_cast(p, x, element_bytes(element_of(x)) < 4 ? PTO_I32 : PTO_I64);
  if (!SAME(wide, x)) set_operand(p.b, op, operand, wide);
  return !SAME(wide, x);
}

// Only loads and stores take 64-bit integers and 8-bit floats, so these two use nothing else.
// With a last axis of size 1 added, a transpose moves whole rows.
static bool transpose_by_moves(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = source_of(op);
  Shape shape = value_shape(x);
  int64_t axes[2];
  op_ints_attr(op, "axes", axes, 2);
  if (element_in(shape.elem, ELEMENTS_VALUES) || target_is_host(r->target) ||
      (axes[0] == shape.rank - 1) == (axes[1] == shape.rank - 1))
    return false;
  if (shape.rank == PTO_MAX_RANK)
    return op_error(op, "cannot move the last of five axes of %s", type_text(shape.elem).s) ||
           rewrite_fail(r);
  shape.dims[shape.rank++] = 1;
  Values valid = values_join(p.b->arena, part_extents(p, x), VALUES(index_const(p.b, 1)));
  x = part_transpose(p, part_reshape(p, x, shape, valid), (int)axes[0], (int)axes[1]);
  valid = part_extents(p, x), valid.len--;
  return parts_finish(p, part_reshape(p, x, value_shape(op_result(op, 0)), valid));
}

// A gather broadcasts its source against its index, which is 0 along an axis that is repeated.
static bool broadcast_by_moves(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = source_of(op);
  Shape from = value_shape(x), to = value_shape(op_result(op, 0));
  if (element_in(from.elem, ELEMENTS_VALUES)) return false;
  Values given = group_values(p.b->arena, given_valid(op));
  int axis = from.rank - 1;
  while (axis >= 0 && from.dims[axis] != 1) axis--;
  if (axis < 0) return parts_finish(p, part_corner(p, x, to, given));
  Value valid[PTO_MAX_RANK];
  for (int d = 0; d < to.rank; d++)
    valid[d] = given.len ? given.at[d] : index_const(p.b, to.dims[d]);
  valid[axis] = index_mul(p.b, valid[axis], build_extent(p.b, x, axis));
  to.elem = dtype_type(p.b->context, PTO_I32);
  Value zeros = part_full(p, part_integer(p, 0), to, values_at(valid, to.rank));
  return parts_finish(p, part_gather(p, x, zeros, axis));
}

bool legalize_types(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_CAST, route_cast},
      {TENSOR_ABS, expand_integer_abs},
      {TENSOR_CHOOSE, widen_choice},
      {TENSOR_FMOD, make_remainder_exact},
      {TENSOR_FULL, widen_full},
      {TENSOR_READ, widen_scalar_source},
      {TENSOR_GATHER, widen_scalar_source},
      {TENSOR_SCATTER, widen_scalar_source},
      {TENSOR_TRANSPOSE, transpose_by_moves},
      {TENSOR_BROADCAST, broadcast_by_moves},
      {"pto_tensor.*", widen_arithmetic},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
