#include "common/rows.h"
#include "common/checks.h"
#include <math.h>
#include <string.h>

enum { NUMBERS = false, FLOATS = true };

static const MathRow rows[] = {
#define UNARY(name, isa, elements, summary) {#name, #isa, MATH_UNARY, .floats_only = (elements)},
#define BINARY(name, isa, elements, symmetric, summary)                                            \
  {#name, #isa, MATH_BINARY, .floats_only = (elements), .commutes = (symmetric)},
#define REDUCE(name, isa, join, identity, summary)                                                 \
  {#name, #isa, MATH_REDUCE, .joiner = #join, .empty = (identity)},
#include "common/math.def"
};

const MathRow *math_row(Op op) {
  if (!op_in_dialect(op, "pto_tensor") && !op_in_dialect(op, "pto_tile")) return NULL;
  for (size_t i = 0; i < COUNT(rows); i++)
    if (strcmp(rows[i].name, op_mnemonic(op)) == 0) return &rows[i];
  return NULL;
}

bool math_is(Op op, MathKind kind) {
  const MathRow *row = math_row(op);
  return row && row->kind == kind;
}

Value build_empty_result(Builder *b, const MathRow *row, Type elem) {
  Type type = scalar_type_for(elem);
  if (type_is_float(elem)) return build_float(b, type, row->empty);
  return build_int(b, type, (int64_t)MAX(MIN(row->empty, INT32_MAX), INT32_MIN));
}
