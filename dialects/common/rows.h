// The rows of math.def and functions.def, for C.
#ifndef PTO_COMMON_ROWS_H
#define PTO_COMMON_ROWS_H

#include "common/checks.h"
#include "ir/build.h"

typedef enum { MATH_UNARY, MATH_BINARY, MATH_REDUCE } MathKind;

// Traits of a binary row.
enum {
  COMMUTES = 1 << 0,
  REPEATS = 1 << 1, // instructions take a scalar, a row or a column on the right
  BITWISE = 1 << 2, // an element's width makes no difference
};

typedef struct {
  const char *name, *isa; // `isa` is NULL for a row of functions.def
  MathKind kind;
  Elements elements;
  unsigned traits;
  const char *joiner;
  double empty;
} MathRow;

const MathRow *math_row_named(const char *name); // NULL when there is none
const MathRow *math_row(Op op); // NULL unless it is arithmetic of pto_tensor or pto_tile
bool math_is(Op op, MathKind kind);
bool is_library_call(Op op);    // a function that, of floats, the host computes whole
const MathRow *scan_row(Op op); // the reduction that cumsum or cumprod runs; NULL for other ops
// What a reduction gives for no elements of type `elem`, as a scalar.
Value build_empty_result(Builder *b, const MathRow *row, Type elem);

#endif
