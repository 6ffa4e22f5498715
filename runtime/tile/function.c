#include "tile/function.h"

#include <math.h>

bool pto_function_accepts(PtoFunction f, PtoElement element) {
  return !pto_is_integer(element) || f < PTO_FN_EXP;
}

float pto_function_real(PtoFunction f, float a, float b) {
  switch (f) {
  case PTO_FN_ADD: return a + b;
  case PTO_FN_SUB: return a - b;
  case PTO_FN_MUL: return a * b;
  case PTO_FN_DIV: return a / b;
  case PTO_FN_MAX: return a > b || isnan(a) ? a : b;
  case PTO_FN_MIN: return a < b || isnan(a) ? a : b;
  case PTO_FN_NEG: return -a;
  case PTO_FN_ABS: return fabsf(a);
  case PTO_FN_EXP: return expf(a);
  case PTO_FN_SQRT: return sqrtf(a);
  case PTO_FN_RSQRT: return 1 / sqrtf(a);
  }
  return NAN;
}

int64_t pto_function_integer(PtoFunction f, int64_t a, int64_t b, bool is_unsigned) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b;
  bool less = is_unsigned ? x < y : a < b;
  switch (f) {
  case PTO_FN_ADD: return (int64_t)(x + y);
  case PTO_FN_SUB: return (int64_t)(x - y);
  case PTO_FN_MUL: return (int64_t)(x * y);
  case PTO_FN_DIV:
    if (b == 0) return 0;
    return is_unsigned ? (int64_t)(x / y) : b == -1 ? (int64_t)-x : a / b;
  case PTO_FN_MAX: return less ? b : a;
  case PTO_FN_MIN: return less ? a : b;
  case PTO_FN_NEG: return (int64_t)-x;
  case PTO_FN_ABS: return a < 0 && !is_unsigned ? (int64_t)-x : a;
  default: return 0;
  }
}
