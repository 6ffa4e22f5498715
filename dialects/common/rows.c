#include "common/rows.h"
#include "ptoc/fused.h"
#include <math.h>
#include <string.h>

static const MathRow rows[] = {
#define UNARY(name, isa, set, summary) {#name, #isa, MATH_UNARY, .elements = ELEMENTS_##set},
#define BINARY(name, isa, set, bits, summary)                                                      \
  {#name, #isa, MATH_BINARY, ELEMENTS_##set, .traits = (bits)},
#define REDUCE(name, isa, join, identity, summary)                                                 \
  {#name, #isa, MATH_REDUCE, ELEMENTS_NUMBERS, .joiner = #join, .empty = (identity)},
#include "common/math.def"
#define FUNCTION(name, kind, set, summary) {#name, NULL, MATH_##kind, .elements = ELEMENTS_##set},
#include "common/functions.def"
};

const MathRow *math_row_named(const char *name) {
  for (size_t i = 0; i < COUNT(rows); i++)
    if (rows[i].name[0] == name[0] && strcmp(rows[i].name, name) == 0) return &rows[i];
  return NULL;
}

const MathRow *math_row(Op op) {
  bool ours = op_in_dialect(op, "pto_tensor") || op_in_dialect(op, "pto_tile");
  return ours ? math_row_named(op_mnemonic(op)) : NULL;
}

bool math_is(Op op, MathKind kind) {
  const MathRow *row = math_row(op);
  return row && row->kind == kind;
}

bool is_library_call(Op op) {
#define NAME(name) #name,
  static const char *const names[] = {PTO_LIBRARY_UNARIES(NAME) PTO_LIBRARY_BINARIES(NAME)};
  const MathRow *row = math_row(op);
  for (size_t i = 0; row && !row->isa && i < COUNT(names); i++)
    if (strcmp(names[i], row->name) == 0) return true;
  return false;
}

const MathRow *scan_row(Op op) {
  bool scans = is_tensor_cumsum(op) || is_tensor_cumprod(op);
  return scans ? math_row_named(op_mnemonic(op) + strlen("cum")) : NULL;
}

Value build_empty_result(Builder *b, const MathRow *row, Type elem) {
  Type type = scalar_type_for(elem);
  if (type_is_float(elem)) return build_float(b, type, row->empty);
  int bits = MIN(8 * dtype_of(elem)->bytes, 32) - !mlirIntegerTypeIsUnsigned(elem);
  double high = ldexp(1, bits) - 1, low = mlirIntegerTypeIsUnsigned(elem) ? 0 : -high - 1;
  return build_int(b, type, (int32_t)(int64_t)MAX(MIN(row->empty, high), low));
}
