// The functions of one or two numbers that instructions apply to each element.
#ifndef PTO_TILE_FUNCTION_H
#define PTO_TILE_FUNCTION_H

#include "tile/number.h"

typedef enum {
  PTO_FN_ADD,
  PTO_FN_SUB,
  PTO_FN_MUL,
  PTO_FN_DIV,
  PTO_FN_MAX,
  PTO_FN_MIN,
  PTO_FN_NEG,
  PTO_FN_ABS,
  PTO_FN_EXP,
  PTO_FN_SQRT,
  PTO_FN_RSQRT,
} PtoFunction;

static inline bool pto_function_is_unary(PtoFunction f) { return f >= PTO_FN_NEG; }
bool pto_function_accepts(PtoFunction f, PtoElement element);

// MAX and MIN propagate NaN.
float pto_function_real(PtoFunction f, float a, float b);

// Results wrap. Division truncates, and by zero gives 0.
int64_t pto_function_integer(PtoFunction f, int64_t a, int64_t b, bool is_unsigned);

#endif
