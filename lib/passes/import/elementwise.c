// arith and math. Their integers have no sign, so an op that reads them as unsigned says so.
#include "common/rows.h"
#include "passes/import/import.h"
#include <math.h>
#include <string.h>

typedef Tensor Rule(Importer *im, Op op, const Tensor *x, const char *detail);

static Type result_element(Op op) { return element_for(value_type(op_result(op, 0))); }

static Tensor same_bits(Importer *im, Tensor x, Type elem) {
  return SAME(x.elem, elem) ? x : compute(im, "bitcast", &x, 1, elem, (Attrs){0});
}

static Type unsigned_type(Type elem) {
  if (!mlirTypeIsAInteger(elem) || type_is(elem, PTO_BOOL)) return elem;
  return mlirIntegerTypeUnsignedGet(mlirTypeGetContext(elem), mlirIntegerTypeGetWidth(elem));
}

static Tensor as_unsigned(Importer *im, Tensor x) {
  return same_bits(im, x, unsigned_type(x.elem));
}

// A truth with a sign is -1.
static Tensor as_signed(Importer *im, Tensor x) {
  if (!type_is(x.elem, PTO_BOOL)) return x;
  return unary(im, "neg", cast(im, x, dtype_type(im->b->context, PTO_I32)));
}

static Tensor direct(Importer *im, Op op, const Tensor *x, const char *mnemonic) {
  return compute(im, mnemonic, x, op_operand_count(op), x->elem, (Attrs){0});
}

static Tensor without_sign(Importer *im, Op op, const Tensor *x, const char *mnemonic) {
  Tensor result = binary(im, mnemonic, as_unsigned(im, x[0]), as_unsigned(im, x[1]));
  return same_bits(im, result, result_element(op));
}

static Tensor ignoring_nan(Importer *im, Op op, const Tensor *x, const char *mnemonic) {
  Tensor result = direct(im, op, x, mnemonic);
  for (int i = 0; i < 2; i++) result = where(im, compare(im, x[i], "eq", x[i]), result, x[!i]);
  return result;
}

// `rounding` is trunc or ceil; floor_div rounds down.
static Tensor quotient(Importer *im, Op op, const Tensor *x, const char *rounding) {
  (void)op;
  Tensor down = binary(im, "floor_div", x[0], x[1]), zero = number(im, x->elem, 0);
  Tensor up = compare(im, binary(im, "fmod", x[0], x[1]), "ne", zero);
  if (strcmp(rounding, "trunc") == 0)
    up = binary(im, "bitwise_and", up, compare(im, down, "lt", zero));
  return binary(im, "add", down, cast(im, up, x->elem));
}

static Tensor compare_integers(Importer *im, Op op, const Tensor *x, const char *detail) {
  static const char *const tests[] = {"eq", "ne", "lt", "le", "gt", "ge", "lt", "le", "gt", "ge"};
  (void)detail;
  int64_t predicate = op_int_attr(op, "predicate", 0);
  Tensor (*read)(Importer *, Tensor) = predicate > CMP_SGE ? as_unsigned : as_signed;
  return compare(im, read(im, x[0]), tests[predicate], read(im, x[1]));
}

// Each predicate that holds for NaN is the opposite of one that does not.
static Tensor compare_floats(Importer *im, Op op, const Tensor *x, const char *detail) {
  enum { NEVER = 0, UNEQUAL = 6, ORDERED = 7 };
  static const char *const tests[] = {NULL, "eq", "gt", "ge", "lt", "le"};
  static const int opposites[] = {UNEQUAL, 5, 4, 3, 2, 1, ORDERED, NEVER};
  (void)detail;
  int64_t predicate = op_int_attr(op, "predicate", 0);
  int64_t test = predicate > ORDERED ? opposites[predicate - ORDERED - 1] : predicate;
  Tensor holds;
  if (test == NEVER) holds = compare(im, x[0], "lt", x[0]);
  else if (test == UNEQUAL)
    holds = binary(im, "bitwise_or", compare(im, x[0], "lt", x[1]), compare(im, x[0], "gt", x[1]));
  else if (test == ORDERED)
    holds = binary(im, "bitwise_and", compare(im, x[0], "eq", x[0]), compare(im, x[1], "eq", x[1]));
  else holds = compare(im, x[0], tests[test], x[1]);
  return predicate > ORDERED ? compare(im, holds, "eq", number(im, holds.elem, 0)) : holds;
}

static Tensor choose(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  return where(im, x[0], x[1], x[2]);
}

// `sign` tells whether the source, the result or neither is unsigned.
static Tensor convert(Importer *im, Op op, const Tensor *x, const char *sign) {
  Type elem = result_element(op);
  Op constant = value_def(x->value);
  if (arith_truncf_roundingmode(op).ptr) refuse(im, "it has a rounding mode");
  if (type_is_float(elem) && type_is_float(x->elem) && is_arith_constant(constant)) {
    Tensor folded = *x;
    folded.value =
        number(im, elem, mlirFloatAttrGetValueDouble(arith_constant_value(constant))).value;
    folded.elem = elem;
    return folded;
  }
  Tensor source = strcmp(sign, "from") == 0 ? as_unsigned(im, *x) : as_signed(im, *x);
  if (type_is(elem, PTO_BOOL)) {
    source = cast(im, source, dtype_type(im->b->context, PTO_I32));
    source = binary(im, "bitwise_and", source, number(im, source.elem, 1));
  }
  if (strcmp(sign, "to") == 0) return same_bits(im, cast(im, source, unsigned_type(elem)), elem);
  // An index that does not fit must not wrap into range.
  bool saturate = mlirTypeIsAIndex(value_shape(op_result(op, 0)).elem) && !SAME(source.elem, elem);
  return saturate
             ? compute(im, "cast", &source, 1, elem, ATTRS({"saturate", attr_flag(im->b, true)}))
             : cast(im, source, elem);
}

static Tensor reinterpret(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)detail;
  if (element_bytes(x->elem) != element_bytes(result_element(op))) refuse(im, "f64 is held in f32");
  return same_bits(im, *x, result_element(op));
}

static Tensor multiply_add(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  return binary(im, "add", binary(im, "mul", x[0], x[1]), x[2]);
}

static Tensor clamp(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  return binary(im, "maximum", binary(im, "minimum", x[0], x[2]), x[1]);
}

static Tensor integer_power(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  Type wide = dtype_type(im->b->context, PTO_F32);
  return cast(im, binary(im, "pow", cast(im, x[0], wide), cast(im, x[1], wide)), x->elem);
}

static Tensor is_nan(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  return compare(im, *x, "ne", *x);
}

static Tensor is_infinite(Importer *im, Op op, const Tensor *x, const char *detail) {
  (void)op, (void)detail;
  return compare(im, unary(im, "abs", *x), "eq", number(im, x->elem, INFINITY));
}

// clang-format off
static const struct {
  const char *name;
  Rule *rule;
  const char *detail;
} rows[] = {
    {ARITH_ADDF, direct, "add"},                {ARITH_ADDI, direct, "add"},
    {ARITH_SUBF, direct, "sub"},                {ARITH_SUBI, direct, "sub"},
    {ARITH_MULF, direct, "mul"},                {ARITH_MULI, direct, "mul"},
    {ARITH_DIVF, direct, "div"},                {ARITH_NEGF, direct, "neg"},
    {ARITH_REMF, direct, "fmod"},               {ARITH_REMSI, direct, "fmod"},
    {ARITH_DIVSI, quotient, "trunc"},           {ARITH_CEILDIVSI, quotient, "ceil"},
    {ARITH_FLOORDIVSI, direct, "floor_div"},
    {ARITH_DIVUI, without_sign, "floor_div"},   {ARITH_REMUI, without_sign, "fmod"},
    {ARITH_MAXIMUMF, direct, "maximum"},        {ARITH_MINIMUMF, direct, "minimum"},
    {ARITH_MAXNUMF, ignoring_nan, "maximum"},   {ARITH_MINNUMF, ignoring_nan, "minimum"},
    {ARITH_MAXSI, direct, "maximum"},           {ARITH_MINSI, direct, "minimum"},
    {ARITH_MAXUI, without_sign, "maximum"},     {ARITH_MINUI, without_sign, "minimum"},
    {ARITH_ANDI, direct, "bitwise_and"},        {ARITH_ORI, direct, "bitwise_or"},
    {ARITH_XORI, direct, "bitwise_xor"},        {ARITH_SHLI, direct, "shift_left"},
    {ARITH_SHRSI, direct, "shift_right"},       {ARITH_SHRUI, without_sign, "shift_right"},
    {ARITH_CMPI, compare_integers, ""},         {ARITH_CMPF, compare_floats, ""},
    {ARITH_SELECT, choose, ""},                 {ARITH_BITCAST, reinterpret, ""},
    {ARITH_EXTF, convert, ""},                  {ARITH_TRUNCF, convert, ""},
    {ARITH_EXTSI, convert, ""},                 {ARITH_EXTUI, convert, "from"},
    {ARITH_SITOFP, convert, ""},                {ARITH_UITOFP, convert, "from"},
    {ARITH_FPTOSI, convert, ""},                {ARITH_FPTOUI, convert, "to"},
    {ARITH_INDEX_CAST, convert, ""},            {ARITH_INDEX_CASTUI, convert, "from"},
    {ARITH_TRUNCI, convert, ""},
    {MATH_ABSF, direct, "abs"},                 {MATH_ABSI, direct, "abs"},
    {MATH_POWF, direct, "pow"},                 {MATH_FPOWI, integer_power, ""},
    {MATH_ROUNDEVEN, direct, "round"},          {MATH_ROUND, direct, "round_away"},
    {MATH_FMA, multiply_add, ""},               {MATH_CLAMPF, clamp, ""},
    {MATH_ISINF, is_infinite, ""},              {MATH_ISFINITE, direct, "isfinite"},
    {MATH_ISNAN, is_nan, ""},
};
// clang-format on

const Tensor *operands_of(Importer *im, Op op) {
  Tensor *operands = ARENA_NEW(im->b->arena, Tensor, op_operand_count(op));
  for (int i = 0; i < op_operand_count(op); i++) operands[i] = tensor_of(im, op_operand(op, i));
  return operands;
}

// The chips compute on 32 bits, which wrap around. The same value in f32 tells whether i64 would
// differ, with a margin for its rounding.
void require_small(Importer *im, Op op, Tensor estimate) {
  Tensor small = compare(im, unary(im, "abs", estimate), "lt", number(im, estimate.elem, 0x1p30));
  require_everywhere(im, op, small, "an i64 value is not between -2^30 and 2^30");
}

static bool is_checked_after(Op op) {
  return is_arith_addi(op) || is_arith_subi(op) || is_arith_muli(op);
}

Tensor narrowed(Importer *im, Op op, Tensor x) {
  Type i32 = dtype_type(im->b->context, PTO_I32);
  if (!type_is(x.elem, PTO_I64)) return x;
  if (is_uniform(&x)) return x.elem = i32, x;
  Op maker = value_def(x.value);
  bool takes_any_i32 = is_checked_after(op) || is_arith_cmpi(op) || is_arith_select(op);
  if (takes_any_i32 && is_tensor_cast(maker) && SAME(value_shape(source_of(maker)).elem, i32))
    return x.value = source_of(maker), x.elem = i32, x;
  require_small(im, op, cast(im, x, dtype_type(im->b->context, PTO_F32)));
  return cast(im, x, i32);
}

static Tensor in_32_bits(Importer *im, Op op, const Tensor *x, Rule *rule, const char *detail) {
  Type f32 = dtype_type(im->b->context, PTO_F32);
  Tensor narrow[3] = {0};
  for (int i = 0; i < op_operand_count(op); i++) narrow[i] = narrowed(im, op, x[i]);
  if (is_checked_after(op))
    require_small(im, op, binary(im, detail, cast(im, narrow[0], f32), cast(im, narrow[1], f32)));
  return cast(im, rule(im, op, narrow, detail), result_element(op));
}

// Whether it computes on i64, and would give the same on i32 where that holds the values.
static bool may_be_narrowed(Op op, const Tensor *x, Rule *rule) {
  return type_is(x[op_operand_count(op) - 1].elem, PTO_I64) && rule != convert &&
         rule != reinterpret && rule != without_sign && !is_arith_shli(op) && !is_arith_shrsi(op);
}

Tensor import_elementwise(Importer *im, Op op, const Tensor *operands) {
  if (is_arith_constant(op)) return constant_of(im, arith_constant_value(op));
  for (size_t i = 0; i < COUNT(rows) && !im->failed; i++)
    if (op_is(op, rows[i].name))
      return may_be_narrowed(op, operands, rows[i].rule)
                 ? in_32_bits(im, op, operands, rows[i].rule, rows[i].detail)
                 : rows[i].rule(im, op, operands, rows[i].detail);
  // The rest of math has our names.
  if (op_in_dialect(op, "math") && math_row_named(op_mnemonic(op)))
    return direct(im, op, operands, op_mnemonic(op));
  refuse_unknown(im, op);
  return number(im, bool_type(im->b), 0);
}
