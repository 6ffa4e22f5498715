// The arith dialect, as far as front ends and passes use it.
#include "interpret/machine.h"
#include <math.h>
#include <string.h>

static bool compare_integers(int64_t predicate, int64_t x, int64_t y) {
  uint64_t a = (uint64_t)x, b = (uint64_t)y;
  const bool holds[] = {x == y, x != y, x<y, x <= y, x> y, x >= y, a<b, a <= b, a> b, a >= b};
  return holds[predicate];
}

// Bit 0 to 3 of an entry: whether the predicate holds for equal, greater, less and unordered.
static bool compare_floats(int64_t predicate, double x, double y) {
  static const int holds[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 8, 15};
  return holds[predicate] & (x == y ? 1 : x > y ? 2 : x < y ? 4 : 8);
}

static bool integer_op(const char *name, int64_t x, int64_t y, int64_t *out) {
  uint64_t a = (uint64_t)x, b = (uint64_t)y;
  int64_t quotient = y == -1 ? (int64_t)-a : y ? x / y : 0, rest = y && y != -1 ? x % y : 0;
  bool below = rest && (x < 0) != (y < 0);
  const struct {
    const char *name;
    int64_t result;
  } table[] = {
      {"addi", (int64_t)(a + b)},
      {"subi", (int64_t)(a - b)},
      {"muli", (int64_t)(a * b)},
      {"minsi", MIN(x, y)},
      {"maxsi", MAX(x, y)},
      {"divsi", quotient},
      {"remsi", rest},
      {"floordivsi", quotient - below},
      {"ceildivsi", quotient + (rest && !below)},
      {"andi", (int64_t)(a & b)},
      {"ori", (int64_t)(a | b)},
      {"xori", (int64_t)(a ^ b)},
      {"shli", (int64_t)(a << (b & 63))},
      {"shrsi", x >> (b & 63)},
  };
  for (size_t i = 0; i < COUNT(table); i++)
    if (strcmp(table[i].name, name) == 0) return *out = table[i].result, true;
  return false;
}

static Binary *float_op(const char *name, Type type) {
  static const char *const pairs[][2] = {{"addf", "add"},         {"subf", "sub"},
                                         {"mulf", "mul"},         {"divf", "div"},
                                         {"maximumf", "maximum"}, {"minimumf", "minimum"}};
  for (size_t i = 0; i < COUNT(pairs); i++)
    if (strcmp(pairs[i][0], name) == 0) return binary_named(pairs[i][1], type);
  return NULL;
}

static void set_integer(Cell *out, Type type, int64_t x) {
  int spare = mlirTypeIsAIndex(type) ? 0 : 64 - (int)mlirIntegerTypeGetWidth(type);
  out->integer = spare == 63 ? x & 1 : (int64_t)((uint64_t)x << MAX(spare, 0)) >> MAX(spare, 0);
}

static int64_t unsigned_value(int64_t x, Type type) {
  unsigned bits = mlirTypeIsAIndex(type) ? 64 : mlirIntegerTypeGetWidth(type);
  return bits < 64 ? x & ((INT64_C(1) << bits) - 1) : x;
}

static void step_conversion(Machine *m, Op op, Cell *out, Type type) {
  double x = scalar_of(m, op, 0);
  if (type_is_float(type)) out->real = is_arith_negf(op) ? -x : rounded(type, x);
  else if (type_is_float(value_type(op_operand(op, 0)))) out->integer = (int64_t)rounded(type, x);
  else if (is_arith_index_castui(op) ||
           (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type)))
    out->integer = unsigned_value(index_of(m, op, 0),
                                  is_arith_index_castui(op) ? value_type(op_operand(op, 0)) : type);
  else set_integer(out, type, index_of(m, op, 0));
}

void step_arith(Machine *m, Op op) {
  Cell *out = cell(m, op_result(op, 0));
  Type type = value_type(op_result(op, 0));
  const char *name = op_mnemonic(op);
  int64_t predicate = op_int_attr(op, "predicate", 0), integer;
  bool binary = op_operand_count(op) == 2;
  if (is_arith_select(op) && !mlirTypeIsAShaped(value_type(arith_select_condition(op))))
    assign(m, op_result(op, 0), op_operand(op, index_of(m, op, 0) ? 1 : 2));
  else if (mlirTypeIsAShaped(type)) fail(m, op, "the interpreter does arith on scalars only");
  else if (value_constant(op_result(op, 0), &integer)) out->integer = integer;
  else if (is_arith_constant(op) && type_is_float(type))
    out->real = mlirFloatAttrGetValueDouble(op_attr(op, "value"));
  else if (is_arith_cmpi(op))
    out->integer = compare_integers(predicate, index_of(m, op, 0), index_of(m, op, 1));
  else if (is_arith_cmpf(op))
    out->integer = compare_floats(predicate, scalar_of(m, op, 0), scalar_of(m, op, 1));
  else if (op_operand_count(op) == 1 && !is_arith_bitcast(op)) step_conversion(m, op, out, type);
  else if (binary && float_op(name, type))
    out->real = rounded(type, float_op(name, type)(scalar_of(m, op, 0), scalar_of(m, op, 1)));
  else if (binary && integer_op(name, index_of(m, op, 0), index_of(m, op, 1), &integer))
    set_integer(out, type, integer);
  else fail(m, op, arena_printf(&m->arena, "the interpreter does not know %s", op_name(op)));
}
