// Shorthand for writing rows; only rows_*.c include it.
#ifndef PTO_PTO_ROWS_H
#define PTO_PTO_ROWS_H

#include "pto/row.h"
#include "ptoc/rules/element_sets.h"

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
  ANYWHERE = 0,
};

enum { PLAIN = ROW_MAJOR | UNBOXED, LIKE_DST = ELEM | SAME_ROWS | SAME_COLS | ROW_MAJOR };

// clang-format off
#define IN_AT(spaces, name, flags)  {name, KIND_TILE, ACCESS_READ | (flags), spaces}
#define OUT_AT(spaces, name, flags) {name, KIND_TILE, ACCESS_WRITE | OUTS | (flags), spaces}
#define IN(name, flags)             IN_AT(VEC, name, flags)
#define DST(flags)                  OUT_AT(VEC, "dst", flags)
#define TMP(flags)                  {"tmp", KIND_TILE, ACCESS_SCRATCH | (flags), VEC}
#define SCALAR(name)                {name, KIND_SCALAR, ELEM}
#define INDEX(name, flags)          {name, KIND_INDEX, flags}
#define GLOBAL(name, flags)         {name, KIND_WINDOW | KIND_TENSOR, flags}

// Some instructions have a slower and more exact algorithm.
#define PRECISION_KIND(name)                                                                       \
  (PTO_OP_##name == PTO_OP_TDIV  || PTO_OP_##name == PTO_OP_TDIVS ||                               \
   PTO_OP_##name == PTO_OP_TROWEXPANDDIV || PTO_OP_##name == PTO_OP_TCOLEXPANDDIV ? ENUM_DIV_PRECISION \
   : PTO_OP_##name == PTO_OP_TPOW || PTO_OP_##name == PTO_OP_TPOWS ? ENUM_POW_PRECISION            \
   : PTO_OP_##name == PTO_OP_TEXP   ? ENUM_EXP_PRECISION                                           \
   : PTO_OP_##name == PTO_OP_TLOG   ? ENUM_LOG_PRECISION                                           \
   : PTO_OP_##name == PTO_OP_TRECIP ? ENUM_RECIP_PRECISION                                         \
   : PTO_OP_##name == PTO_OP_TSQRT  ? ENUM_SQRT_PRECISION                                          \
   : PTO_OP_##name == PTO_OP_TRSQRT ? ENUM_RSQRT_PRECISION                                         \
   : PTO_OP_##name == PTO_OP_TREM   ? ENUM_REM_PRECISION                                           \
   : PTO_OP_##name == PTO_OP_TFMOD  ? ENUM_FMOD_PRECISION : 0)
#define TUNED(name) PTO_OP_##name, .attrs = {{PRECISION_KIND(name) ? "precisionType" : NULL, PRECISION_KIND(name)}}

// A row of ptoc/instructions.def becomes <form>_ROW(mnemonic, summary, NAME, function).
#define REGULAR_ROW(form, name, op, cost, function, summary, ...) form##_ROW("pto." #op, summary, name, function)
// clang-format on

#endif
