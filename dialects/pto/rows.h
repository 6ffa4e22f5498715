// Shorthand for writing rows; only rows_*.c include it.
#ifndef PTO_PTO_ROWS_H
#define PTO_PTO_ROWS_H

#include "pto/row.h"

// A row gives its leading fields in order, and leaves out whatever does not apply.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

enum {
  VEC = 1 << PTO_VEC,
  MAT = 1 << PTO_MAT,
  LEFT = 1 << PTO_LEFT,
  RIGHT = 1 << PTO_RIGHT,
  ACC = 1 << PTO_ACC,
  BIAS = 1 << PTO_BIAS,
  SCALING = 1 << PTO_SCALING,
  GM = 1 << SPACE_GM,
  ANYWHERE = 0,
};

enum {
  I8 = ELEM_I8,
  I16 = ELEM_I16,
  I32 = ELEM_I32,
  I64 = ELEM_I64,
  F4 = ELEM_F4,
  F8 = ELEM_F8,
  F16 = ELEM_F16,
  BF16 = ELEM_BF16,
  F32 = ELEM_F32,
  FLOATS = F16 | F32,
  INTEGERS = I8 | I16 | I32,
  NUMBERS = I16 | I32 | FLOATS,
  ALL_NUMBERS = NUMBERS | I8 | BF16,
};

enum { PLAIN = ROW_MAJOR | UNBOXED, LIKE_DST = ELEM | ROWS | COLS | ROW_MAJOR };

// clang-format off
#define IN_AT(spaces, name, flags)  {name, KIND_TILE, ACCESS_READ | (flags), spaces}
#define OUT_AT(spaces, name, flags) {name, KIND_TILE, ACCESS_WRITE | OUTS | (flags), spaces}
#define IN(name, flags)             IN_AT(VEC, name, flags)
#define DST(flags)                  OUT_AT(VEC, "dst", flags)
#define TMP(flags)                  {"tmp", KIND_TILE, ACCESS_SCRATCH | (flags), VEC}
#define SCALAR(name)                {name, KIND_SCALAR, ELEM}
#define INDEX(name, flags)          {name, KIND_INDEX, flags}
#define GLOBAL(name, flags)         {name, KIND_WINDOW | KIND_TENSOR, flags}
// clang-format on

#endif
