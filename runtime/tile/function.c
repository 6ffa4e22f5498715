#include "tile/function.h"

#include <math.h>

const PtoLibraryFunction pto_library[] = {
#define UNARY(name) {#name, .of_one = name##f},
#define BINARY(name) {#name, .of_two = name##f},
    PTO_LIBRARY_UNARIES(UNARY) PTO_LIBRARY_BINARIES(BINARY){0}};

float pto_function_real(PtoFunction f, float a, float b) {
  switch (f) {
  case PTO_FN_ADD: return a + b;
  case PTO_FN_SUB: return a - b;
  case PTO_FN_MUL: return a * b;
  case PTO_FN_DIV: return a / b;
  case PTO_FN_MAX: return a > b || isnan(a) ? a : b;
  case PTO_FN_MIN: return a < b || isnan(a) ? a : b;
  case PTO_FN_REM: a = fmodf(a, b); return a != 0 && (a < 0) != (b < 0) ? a + b : a;
  case PTO_FN_FMOD: return fmodf(a, b);
  case PTO_FN_POW: return powf(a, b);
  case PTO_FN_LEAK: return a > 0 ? a : a * b;
  case PTO_FN_EXPDIF: return expf(a - b);
  case PTO_FN_NEG: return -a;
  case PTO_FN_ABS: return fabsf(a);
  case PTO_FN_RELU: return a < 0 ? 0 : a;
  case PTO_FN_RECIP: return 1 / a;
  case PTO_FN_EXP: return expf(a);
  case PTO_FN_LOG: return logf(a);
  case PTO_FN_SQRT: return sqrtf(a);
  case PTO_FN_RSQRT: return 1 / sqrtf(a);
  default: return NAN;
  }
}

int64_t pto_integer_power(int64_t base, int64_t exponent, bool is_unsigned) {
  if (exponent < 0 && !is_unsigned && base != 1 && base != -1) return 0;
  uint64_t result = 1, square = (uint64_t)base;
  for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, square *= square)
    if (rest & 1) result *= square;
  return (int64_t)result;
}

bool pto_compare(PtoComparison how, PtoElement element, uint64_t a, uint64_t b) {
  bool less = a<b, equal = a == b, greater = a> b;
  if (pto_formats[element].kind == PTO_KIND_SIGNED) {
    less = pto_bits_to_integer(element, a) < pto_bits_to_integer(element, b);
    greater = !less && !equal;
  } else if (!pto_is_integer(element)) {
    double x = pto_element_decode(element, a), y = pto_element_decode(element, b);
    less = x<y, equal = x == y, greater = x> y;
  }
  return (bool[]){equal, !equal, less, less || equal, greater, greater || equal}[how];
}

bool pto_beats(PtoFunction f, PtoElement element, uint64_t a, uint64_t b) {
  return pto_compare(PTO_EQUAL, element, b, b) &&
         !pto_compare(f == PTO_FN_MAX ? PTO_AT_MOST : PTO_AT_LEAST, element, a, b);
}
