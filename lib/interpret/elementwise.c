// Ops that make each element from the elements at its place, with broadcasting.
#include "common/checks.h"
#include "interpret/machine.h"
#include <math.h>
#include <string.h>

enum { MAX_OPERANDS = 4 };

static double identity(double x) { return x; }
static double negate(double x) { return -x; }
static double rsqrt(double x) { return 1 / sqrt(x); }
static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

static const struct {
  const char *name;
  double (*apply)(double x);
} unaries[] = {
    {"copy", identity}, {"neg", negate},  {"abs", fabs},        {"sqrt", sqrt},
    {"rsqrt", rsqrt},   {"cbrt", cbrt},   {"exp", exp},         {"exp2", exp2},
    {"expm1", expm1},   {"log", log},     {"log2", log2},       {"log10", log10},
    {"log1p", log1p},   {"sin", sin},     {"cos", cos},         {"tan", tan},
    {"asin", asin},     {"acos", acos},   {"atan", atan},       {"sinh", sinh},
    {"cosh", cosh},     {"tanh", tanh},   {"asinh", asinh},     {"acosh", acosh},
    {"atanh", atanh},   {"erf", erf},     {"erfc", erfc},       {"floor", floor},
    {"ceil", ceil},     {"trunc", trunc}, {"round", nearbyint}, {"sigmoid", sigmoid},
};

static double add(double x, double y) { return x + y; }
static double subtract(double x, double y) { return x - y; }
static double multiply(double x, double y) { return x * y; }
static double divide(double x, double y) { return x / y; }
static double maximum(double x, double y) { return isnan(x) || x > y ? x : y; }
static double minimum(double x, double y) { return isnan(x) || x < y ? x : y; }
static double floor_div(double x, double y) { return floor(x / y); }
static double modulo(double x, double y) {
  double rest = fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// Integer arithmetic has 32 bits at most, and its result is wrapped to the element type afterwards.
static uint32_t bits(double x) { return (uint32_t)(int64_t)x; }
static double multiply_bits(double x, double y) { return (uint32_t)((uint64_t)bits(x) * bits(y)); }
static double and_bits(double x, double y) { return bits(x) & bits(y); }
static double or_bits(double x, double y) { return bits(x) | bits(y); }
static double xor_bits(double x, double y) { return bits(x) ^ bits(y); }
static double shift_left(double x, double y) { return bits(y) < 32 ? bits(x) << bits(y) : 0; }
static double shift_right(double x, double y) { return floor(ldexp(x, -(int)MIN(bits(y), 32U))); }
static double floor_div_bits(double x, double y) { return y == 0 ? 0 : floor_div(x, y); }
static double modulo_bits(double x, double y) { return y == 0 ? 0 : modulo(x, y); }
static double fmod_bits(double x, double y) { return y == 0 ? x : fmod(x, y); }
static double power_bits(double x, double y) {
  double result = y < 0 ? trunc(pow(x, y)) : 1;
  for (uint32_t n = y < 0 ? 0 : bits(y); n; n >>= 1, x = multiply_bits(x, x))
    if (n & 1) result = multiply_bits(result, x);
  return result;
}

Binary *binary_named(const char *name, Type elem) {
  static const struct {
    const char *name;
    Binary *floats, *integers;
  } binaries[] = {
      {"add", add, add},
      {"sub", subtract, subtract},
      {"mul", multiply, multiply_bits},
      {"div", divide, divide},
      {"maximum", maximum, maximum},
      {"minimum", minimum, minimum},
      {"fmod", fmod, fmod_bits},
      {"remainder", modulo, modulo_bits},
      {"pow", pow, power_bits},
      {"floor_div", floor_div, floor_div_bits},
      {"atan2", atan2, NULL},
      {"hypot", hypot, NULL},
      {"copysign", copysign, NULL},
      {"bitwise_and", NULL, and_bits},
      {"bitwise_or", NULL, or_bits},
      {"bitwise_xor", NULL, xor_bits},
      {"shift_left", NULL, shift_left},
      {"shift_right", NULL, shift_right},
  };
  for (size_t i = 0; i < COUNT(binaries); i++)
    if (strcmp(binaries[i].name, name) == 0)
      return type_is_float(elem) ? binaries[i].floats : binaries[i].integers;
  return NULL;
}

bool satisfies(Predicate predicate, double x, double y) {
  const bool holds[] = {[IS_EQ] = x == y, [IS_NE] = x != y,  [IS_LT] = (x < y),
                        [IS_LE] = x <= y, [IS_GT] = (x > y), [IS_GE] = x >= y};
  return holds[predicate];
}

static bool compares(Op op) { return op_has_attr(op, "predicate"); }

// Makes the result, and gives each operand its shape by repeating axes. `scalars` holds those.
static Array broadcast(Machine *m, Op op, Array *operands, double *scalars) {
  Shape result = bounds_of(op_result(op, 0));
  int64_t size[PTO_MAX_RANK];
  for (int d = 0; d < result.rank; d++) size[d] = INT64_MAX;
  for (int i = 0; i < op_operand_count(op); i++) {
    Shape shape = bounds_of(op_operand(op, i));
    Array given = array_of(m, op, i);
    operands[i] = (Array){result.rank, .data = shape.rank ? given.data : &scalars[i]};
    for (int own = 0; own < shape.rank; own++) {
      int d = own + result.rank - shape.rank;
      bool repeats = shape.dims[own] == 1 && result.dims[d] != 1;
      operands[i].stride[d] = repeats ? 0 : given.stride[own];
      if (!repeats || !given.size[own]) size[d] = MIN(size[d], given.size[own]);
    }
  }
  return make_array(m, op_result(op, 0), result.rank,
                    is_tile(op_result(op, 0)) ? array_of(m, op, 0).size : size);
}

// A scalar takes the type of the tensor beside it: the first two operands are compared, if any are.
static double typed_scalar(Machine *m, Op op, int i) {
  Type elem = bounds_of(op_result(op, 0)).elem;
  if (i < 2 && compares(op)) elem = bounds_of(op_operand(op, !i)).elem;
  double x = scalar_of(m, op, i);
  return type_is(elem, PTO_BF16) && !compares(op) ? x : rounded(elem, x);
}

bool step_elementwise(Machine *m, Op op) {
  const char *name = op_mnemonic(op);
  int count = op_operand_count(op);
  bool holds = compares(op);
  Predicate predicate = predicate_of(op);
  if (op_result_count(op) != 1 || count > MAX_OPERANDS) return false;
  Type elem = bounds_of(op_result(op, 0)).elem;
  double (*unary)(double) = strcmp(name, "cast") == 0 ? identity : NULL;
  for (size_t i = 0; i < COUNT(unaries); i++)
    if (strcmp(unaries[i].name, name) == 0) unary = unaries[i].apply;
  Binary *binary = binary_named(name, elem);
  if (!unary && !binary && !holds && strcmp(name, "where") != 0) return false;

  Array operands[MAX_OPERANDS];
  double scalars[MAX_OPERANDS], x[MAX_OPERANDS] = {0};
  for (int i = 0; i < count; i++)
    if (!bounds_of(op_operand(op, i)).rank) scalars[i] = typed_scalar(m, op, i);
  Array out = broadcast(m, op, operands, scalars);
  int mode = rounding_of(op);
  bool saturate = op_has_attr(op, "saturate");
  Type via = {0}; // a float stops at the limits of a wide integer, and only then wraps
  if (unary && type_is_float(bounds_of(op_operand(op, 0)).elem) && !type_is_float(elem) &&
      !type_is(elem, PTO_BOOL))
    via = dtype_type(op_context(op),
                     number_bytes(elem) < 4 || type_is(elem, PTO_I32) ? PTO_I32 : PTO_I64);
  FOR_POSITIONS(p, out) {
    for (int i = 0; i < count; i++) x[i] = *element(&operands[i], p);
    bool met = holds ? satisfies(predicate, x[0], x[1]) : x[0] != 0;
    double y = unary        ? unary(x[0])
               : binary     ? binary(x[0], x[1])
               : count == 2 ? met
                            : x[count - 1 - met];
    if (via.ptr) y = convert(via, y, mode, true);
    *element(&out, p) = convert(elem, y, mode, saturate);
  }
  return true;
}
