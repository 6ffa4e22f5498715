// arith and math as C++ expressions.
#include "emit/writer_impl.h"
#include "ir/names.h"
#include "ir/types.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_INLINED = 60 }; // characters

// In a pattern, $0 is an operand, %0 the same as unsigned, and ^0 the same as signed, where true
// is -1. ~ is "f" unless the result is a double.
typedef struct {
  const char *name, *pattern;
  Binding binding, operands; // of the whole, and the loosest that an operand may have bare
  enum {
    EXACT,   // the C++ has the result's type, or one that holds every result
    WRAPS,   // it may leave the range of a narrow result
    CONVERT, // it must be converted to the result's type
  } fit;
} Formula;

// clang-format off
static const Formula formulas[] = {
    {ARITH_ADDI, "$0 + $1", SUM, SUM, WRAPS},
    {ARITH_SUBI, "$0 - $1", SUM, SUM, WRAPS},
    {ARITH_MULI, "$0 * $1", PRODUCT, PRODUCT, WRAPS},
    {ARITH_DIVSI, "$0 / $1", PRODUCT, PRODUCT, EXACT},
    {ARITH_REMSI, "$0 % $1", PRODUCT, PRODUCT, EXACT},
    {ARITH_DIVUI, "%0 / %1", PRODUCT, PRIMARY, CONVERT},
    {ARITH_REMUI, "%0 % %1", PRODUCT, PRIMARY, CONVERT},
    {ARITH_FLOORDIVSI, "$0 / $1 - ($0 % $1 != 0 && ($0 < 0) != ($1 < 0))", SUM, PRIMARY, EXACT},
    {ARITH_CEILDIVSI, "$0 / $1 + ($0 % $1 != 0 && ($0 < 0) == ($1 < 0))", SUM, PRIMARY, EXACT},
    {ARITH_CEILDIVUI, "%0 / %1 + (%0 % %1 != 0)", SUM, PRIMARY, CONVERT},
    {ARITH_ANDI, "$0 & $1", LOOSE, PRIMARY, EXACT},
    {ARITH_ORI, "$0 | $1", LOOSE, PRIMARY, EXACT},
    {ARITH_XORI, "$0 ^ $1", LOOSE, PRIMARY, EXACT},
    {ARITH_SHLI, "uint64_t($0) << $1", LOOSE, PRIMARY, CONVERT},
    {ARITH_SHRSI, "$0 >> $1", LOOSE, PRIMARY, EXACT},
    {ARITH_SHRUI, "%0 >> $1", LOOSE, PRIMARY, CONVERT},
    {ARITH_MINSI, "^0 < ^1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_MAXSI, "^0 > ^1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_MINUI, "%0 < %1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_MAXUI, "%0 > %1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_SELECT, "$0 ? $1 : $2", LOOSE, SUM, EXACT},
    {ARITH_ADDF, "$0 + $1", SUM, SUM, EXACT},
    {ARITH_SUBF, "$0 - $1", SUM, SUM, EXACT},
    {ARITH_MULF, "$0 * $1", PRODUCT, PRODUCT, EXACT},
    {ARITH_DIVF, "$0 / $1", PRODUCT, PRODUCT, EXACT},
    {ARITH_REMF, "__builtin_fmod~($0, $1)", PRIMARY, LOOSE, EXACT},
    {ARITH_NEGF, "-$0", PRODUCT, PRIMARY, EXACT},
    {ARITH_MINIMUMF, "$0 != $0 || $0 < $1 || ($0 == $1 && __builtin_signbit($0)) ? $0 : $1",
     LOOSE, SUM, EXACT},
    {ARITH_MAXIMUMF, "$0 != $0 || $0 > $1 || ($0 == $1 && __builtin_signbit($1)) ? $0 : $1",
     LOOSE, SUM, EXACT},
    {ARITH_MINNUMF, "$1 != $1 || $0 < $1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_MAXNUMF, "$1 != $1 || $0 > $1 ? $0 : $1", LOOSE, SUM, EXACT},
    {ARITH_INDEX_CAST, "^0", LOOSE, LOOSE, CONVERT},
    {ARITH_INDEX_CASTUI, "%0", LOOSE, LOOSE, CONVERT},
    {ARITH_EXTSI, "^0", LOOSE, LOOSE, CONVERT},
    {ARITH_EXTUI, "%0", LOOSE, LOOSE, CONVERT},
    {ARITH_TRUNCI, "$0", LOOSE, LOOSE, CONVERT},
    {ARITH_SITOFP, "^0", LOOSE, LOOSE, CONVERT},
    {ARITH_UITOFP, "%0", LOOSE, LOOSE, CONVERT},
    {ARITH_FPTOSI, "$0", LOOSE, LOOSE, CONVERT},
    {ARITH_FPTOUI, "uint64_t($0)", LOOSE, LOOSE, CONVERT},
    {ARITH_EXTF, "$0", LOOSE, LOOSE, CONVERT},
    {ARITH_TRUNCF, "$0", LOOSE, LOOSE, CONVERT},
    {"builtin.unrealized_conversion_cast", "$0", LOOSE, LOOSE, CONVERT}, // gives or drops a sign
    {"math.absi", "$0 < 0 ? -$0 : $0", LOOSE, PRIMARY, EXACT},
    {"math.absf", "__builtin_fabs~($0)", PRIMARY, LOOSE, EXACT},
    {"math.sqrt", "__builtin_sqrt~($0)", PRIMARY, LOOSE, EXACT},
    {"math.rsqrt", "1 / __builtin_sqrt~($0)", PRODUCT, LOOSE, EXACT},
    {"math.exp", "__builtin_exp~($0)", PRIMARY, LOOSE, EXACT},
    {"math.log", "__builtin_log~($0)", PRIMARY, LOOSE, EXACT},
    {"math.floor", "__builtin_floor~($0)", PRIMARY, LOOSE, EXACT},
    {"math.ceil", "__builtin_ceil~($0)", PRIMARY, LOOSE, EXACT},
};

// By predicate.
static const char *const integer_tests[] = {
    "$0 == $1", "$0 != $1", "^0 < ^1", "^0 <= ^1", "^0 > ^1", "^0 >= ^1",
    "%0 < %1", "%0 <= %1", "%0 > %1", "%0 >= %1"};
static const char *const float_tests[] = {
    "false", "$0 == $1", "$0 > $1", "$0 >= $1", "$0 < $1", "$0 <= $1", "$0 < $1 || $0 > $1",
    "$0 == $0 && $1 == $1", "!($0 < $1 || $0 > $1)", "!($0 <= $1)", "!($0 < $1)", "!($0 >= $1)",
    "!($0 > $1)", "$0 != $1", "$0 != $0 || $1 != $1", "true"};
// clang-format on

static unsigned integer_width(Type type) {
  return mlirTypeIsAIndex(type) ? 64 : mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 0;
}

// The 16-bit floats are computed in float, which every compiler can do.
static bool is_short_float(Type type) { return mlirTypeIsAF16(type) || mlirTypeIsABF16(type); }

static bool find_formula(Op op, Formula *out) {
  bool integers = is_arith_cmpi(op);
  if (integers || is_arith_cmpf(op)) {
    const char *const *tests = integers ? integer_tests : float_tests;
    *out = (Formula){NULL, tests[op_int_attr(op, "predicate", 0)], LOOSE, SUM, EXACT};
    return true;
  }
  if (!op_in_dialect(op, "arith") && !op_in_dialect(op, "math") && !op_in_dialect(op, "builtin"))
    return false;
  const Formula *formula = formulas;
  while (formula < formulas + COUNT(formulas) && !op_is(op, formula->name)) formula++;
  if (formula == formulas + COUNT(formulas)) return false;
  *out = *formula;
  int64_t divisor;
  if (op_operand_count(op) == 2 && value_constant(op_operand(op, 1), &divisor) && divisor > 0) {
    if (is_arith_floordivsi(op)) out->pattern = "$0 / $1 - ($0 % $1 < 0)";
    if (is_arith_ceildivsi(op)) out->pattern = "$0 / $1 + ($0 % $1 > 0)";
  }
  if (integer_width(value_type(op_result(op, 0))) == 1) {
    if (is_arith_andi(op)) out->pattern = "$0 && $1";
    if (is_arith_ori(op)) out->pattern = "$0 || $1";
    if (is_arith_xori(op)) out->pattern = value_is(op_operand(op, 1), 1) ? "!$0" : "$0 != $1";
  }
  return true;
}

static const char *float_literal(Arena *arena, double value, bool wide) {
  const char *sign = signbit(value) ? "-" : "", *suffix = wide ? "" : "f";
  if (isnan(value)) return arena_printf(arena, "%s__builtin_nan%s(\"\")", sign, suffix);
  if (isinf(value)) return arena_printf(arena, "%s__builtin_inf%s()", sign, suffix);
  // The fewest digits that read back as the same number.
  const char *text;
  int digits = fabs(value) >= 1 && fabs(value) < 1e7 ? (int)log10(fabs(value)) + 1 : 1;
  do text = arena_printf(arena, "%.*g", digits++, value);
  while (digits <= 17 && (wide ? strtod(text, NULL) : strtof(text, NULL)) != value);
  // The process's locale may have put a comma for the point.
  for (char *comma = strchr(text, ','); comma; comma = NULL) *comma = '.';
  return arena_printf(arena, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", suffix);
}

static bool write_constant(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  Value result = op_result(op, 0);
  Type type = value_type(result);
  Expression e = {0};
  int64_t integer;
  if (!cpp_scalar_type(type))
    return cpp_fail(w, op, "of type %s has no C++ form", type_text(type).s);
  if (value_constant(result, &integer)) {
    e.narrow = integer >= -INT32_MAX && integer <= INT32_MAX;
    e.text = integer_width(type) == 1 ? (integer ? "true" : "false")
             : integer == INT64_MIN   ? "INT64_MIN"
                                      : arena_printf(arena, "%" PRId64, integer);
  } else {
    double real = mlirFloatAttrGetValueDouble(op_attr(op, "value"));
    e.text = float_literal(arena, real, mlirTypeIsAF64(type));
    if (is_short_float(type)) e.text = arena_printf(arena, "%s(%s)", cpp_scalar_type(type), e.text);
  }
  e.binding = *e.text == '-' ? PRODUCT : PRIMARY;
  cpp_set(w, result, e);
  return true;
}

static Expression converted(Writer *w, const char *type, const char *text) {
  return (Expression){.text = arena_printf(w->out->arena, "%s(%s)", type, text)};
}

static Expression read_operand(Writer *w, Value value, char mark) {
  Expression e = cpp_get(w, value);
  unsigned width = integer_width(value_type(value));
  if (is_short_float(value_type(value))) return converted(w, "float", e.text);
  if (mark == '^' && width == 1) return converted(w, "-int", e.text);
  if (mark != '%' || width == 1) return e;
  return converted(w, arena_printf(w->out->arena, "uint%u_t", width), e.text);
}

static bool is_placeholder(const char *at) { return strchr("$%^", *at) && isdigit(at[1]); }

static Expression apply(Writer *w, Op op, const Formula *formula) {
  Type type = value_type(op_result(op, 0));
  unsigned width = integer_width(type);
  bool selects = is_arith_select(op), narrow = true;
  for (int i = selects; i < op_operand_count(op); i++)
    narrow &= cpp_get(w, op_operand(op, i)).narrow;
  // Sums and products are made in 64 bits, where those of narrower integers cannot overflow.
  bool widens = formula->fit == WRAPS ? narrow || width < 64
                                      : is_arith_shrsi(op) && cpp_get(w, op_operand(op, 0)).narrow;
  Text text = {.arena = w->out->arena};
  for (const char *at = formula->pattern; *at; at++) {
    if (!is_placeholder(at)) {
      if (*at != '~' || !mlirTypeIsAF64(type)) text_append(&text, *at == '~' ? "f" : at, 1);
      continue;
    }
    int index = at[1] - '0';
    Expression e = read_operand(w, op_operand(op, index), *at++);
    if (widens && !index) e = converted(w, "int64_t", e.text);
    // On the right of its own kind of operator, an operand would regroup.
    bool regroups = index && e.binding == formula->binding && e.binding != PRIMARY;
    text_printf(&text, e.binding > formula->operands || regroups ? "(%s)" : "%s", e.text);
  }
  if (formula->fit == EXACT ? !is_short_float(type) : formula->fit == WRAPS && width == 64)
    return (Expression){text_string(&text), formula->binding, narrow && !widens};
  if (width == 1) return converted(w, "bool", arena_printf(text.arena, "(%s) & 1", text.at));
  return converted(w, cpp_type(w, op_result(op, 0)), text.at);
}

// Whether the one use of a value would spell it out just once, and nearby.
static bool is_read_once(Value value) {
  Op user = value_only_user(value);
  if (!user.ptr || !SAME(op_block(user), op_block(value_def(value)))) return false;
  Formula formula;
  if (!find_formula(user, &formula)) return !is_scf_for(user);
  int reads = 0, index = use_index(mlirValueGetFirstUse(value));
  for (const char *at = formula.pattern; *at; at++)
    reads += is_placeholder(at) && at[1] - '0' == index;
  return reads <= 1;
}

static bool keeps_bits(Writer *w, Op op) {
  return (is_arith_index_cast(op) || is_arith_index_castui(op)) &&
         strcmp(cpp_type(w, op_operand(op, 0)), cpp_type(w, op_result(op, 0))) == 0;
}

bool write_scalar_op(Writer *w, Op op) {
  Formula formula;
  bool constant = is_arith_constant(op), bitcast = is_arith_bitcast(op);
  if (!constant && !bitcast && !find_formula(op, &formula)) return false;
  Value result = op_result(op, 0);
  if (!value_is_used(result)) return true;
  if (constant) return write_constant(w, op);
  if (op_has_attr(op, "roundingmode"))
    return cpp_fail(w, op, "has no C++ form with a rounding mode");
  const char *type = cpp_type(w, result);
  Expression e;
  if (bitcast) {
    Value bits = op_operand(op, 0);
    e = (Expression){.text = arena_printf(w->out->arena, "__builtin_bit_cast(%s, %s(%s))", type,
                                          cpp_type(w, bits), cpp_value(w, bits))};
  } else {
    e = keeps_bits(w, op) ? cpp_get(w, op_operand(op, 0)) : apply(w, op, &formula);
  }
  bool is_name = e.binding == PRIMARY && !strchr(e.text, '(');
  bool inlines = cpp_scalar_type(value_type(result)) && !value_name(result) &&
                 (is_name || (strlen(e.text) <= LONGEST_INLINED && is_read_once(result)));
  if (inlines) cpp_set(w, result, e);
  else cpp_define(w, result, "v", e.text);
  return true;
}
