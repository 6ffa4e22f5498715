// The rows of math.def, for C.
#ifndef PTO_COMMON_ROWS_H
#define PTO_COMMON_ROWS_H

#include "ir/build.h"

typedef enum { MATH_UNARY, MATH_BINARY, MATH_REDUCE } MathKind;

typedef struct {
  const char *name, *isa;
  MathKind kind;
  bool floats_only, commutes;
  const char *joiner;
  double empty;
} MathRow;

const MathRow *math_row(Op op); // NULL unless it is arithmetic of pto_tensor or pto_tile
bool math_is(Op op, MathKind kind);
// What a reduction gives for no elements of type `elem`, as a scalar.
Value build_empty_result(Builder *b, const MathRow *row, Type elem);

#endif
