// The functions of one or two numbers that instructions apply to each element.
#ifndef PTO_TILE_FUNCTION_H
#define PTO_TILE_FUNCTION_H

#include "ptoc/fused.h"
#include "tile/number.h"

typedef enum {
  PTO_FN_ADD,
  PTO_FN_SUB,
  PTO_FN_MUL,
  PTO_FN_DIV,
  PTO_FN_MAX,
  PTO_FN_MIN,
  PTO_FN_REM,  // with the divisor's sign
  PTO_FN_FMOD, // with the dividend's
  PTO_FN_POW,
  PTO_FN_LEAK,   // a > 0 ? a : a b
  PTO_FN_EXPDIF, // exp(a - b)
  PTO_FN_AND,
  PTO_FN_OR,
  PTO_FN_XOR,
  PTO_FN_SHL,
  PTO_FN_SHR,
  PTO_FN_NOT, // the first function of one number
  PTO_FN_NEG,
  PTO_FN_ABS,
  PTO_FN_RELU,
  PTO_FN_RECIP,
  PTO_FN_EXP,
  PTO_FN_LOG,
  PTO_FN_SQRT,
  PTO_FN_RSQRT,
} PtoFunction;

static inline bool pto_function_is_unary(PtoFunction f) { return f >= PTO_FN_NOT; }

static inline bool pto_function_is_exponential(PtoFunction f) {
  return f == PTO_FN_EXP || f == PTO_FN_EXPDIF;
}

static inline bool pto_function_accepts(PtoFunction f, PtoElement element) {
  if (pto_is_integer(element)) return f != PTO_FN_EXPDIF && f < PTO_FN_EXP;
  return f < PTO_FN_AND || f > PTO_FN_NOT;
}

// MAX, MIN and RELU propagate NaN.
float pto_function_real(PtoFunction f, float a, float b);

// The bits from which a fold of so many f32 or i32 starts. No elements sum to 0, but those that are
// all -0 keep the sign.
static inline uint32_t pto_fold_start(PtoFunction f, bool of_integers, int64_t count) {
  switch (f) {
  case PTO_FN_ADD: return of_integers || !count ? 0 : 0x80000000;
  case PTO_FN_MUL: return of_integers ? 1 : 0x3f800000;
  case PTO_FN_MAX: return of_integers ? 0x80000000 : 0xff800000;
  default: return of_integers ? 0x7fffffff : 0x7f800000;
  }
}

int64_t pto_integer_power(int64_t base, int64_t exponent, bool is_unsigned);

// Results wrap. Division truncates; by zero it gives 0, and leaves the dividend as the remainder.
__attribute__((always_inline)) static inline int64_t
pto_function_integer(PtoFunction f, int64_t a, int64_t b, bool is_unsigned) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b;
  bool less = is_unsigned ? x < y : a < b, negative = a < 0 && !is_unsigned;
  switch (f) {
  case PTO_FN_ADD: return (int64_t)(x + y);
  case PTO_FN_SUB: return (int64_t)(x - y);
  case PTO_FN_MUL: return (int64_t)(x * y);
  case PTO_FN_DIV:
    if (b == 0) return 0;
    return is_unsigned ? (int64_t)(x / y) : b == -1 ? (int64_t)-x : a / b;
  case PTO_FN_MAX: return less ? b : a;
  case PTO_FN_MIN: return less ? a : b;
  case PTO_FN_REM:
  case PTO_FN_FMOD:
    if (b == 0) return a;
    if (is_unsigned) return (int64_t)(x % y);
    a = b == -1 ? 0 : a % b;
    return f == PTO_FN_REM && a != 0 && (a < 0) != (b < 0) ? a + b : a;
  case PTO_FN_POW: return pto_integer_power(a, b, is_unsigned);
  case PTO_FN_LEAK: return negative ? (int64_t)(x * y) : a;
  case PTO_FN_AND: return a & b;
  case PTO_FN_OR: return a | b;
  case PTO_FN_XOR: return a ^ b;
  case PTO_FN_SHL: return y < 64 ? (int64_t)(x << y) : 0;
  case PTO_FN_SHR: return y >= 64 ? -(int64_t)negative : negative ? a >> y : (int64_t)(x >> y);
  case PTO_FN_NOT: return ~a;
  case PTO_FN_NEG: return (int64_t)-x;
  case PTO_FN_ABS: return negative ? (int64_t)-x : a;
  case PTO_FN_RELU: return negative ? 0 : a;
  case PTO_FN_RECIP: return a == 1 || (negative && a == -1) ? a : 0;
  default: return 0;
  }
}

typedef struct {
  const char *name;
  float (*of_one)(float), (*of_two)(float, float); // one of them is NULL
} PtoLibraryFunction;
extern const PtoLibraryFunction pto_library[]; // in the order of ptoc/fused.h; the last has no name

static inline float pto_library_call(int function, float a, float b) {
  const PtoLibraryFunction *f = &pto_library[function];
  return f->of_one ? f->of_one(a) : f->of_two(a, b);
}

// In the order of CmpMode. Only UNEQUAL holds of a NaN.
typedef enum {
  PTO_EQUAL,
  PTO_UNEQUAL,
  PTO_LESS,
  PTO_AT_MOST,
  PTO_GREATER,
  PTO_AT_LEAST
} PtoComparison;

// Compares two elements, given their bits.
bool pto_compare(PtoComparison how, PtoElement element, uint64_t a, uint64_t b);

// Whether MAX or MIN prefers `a` to `b`. A NaN beats every number.
bool pto_beats(PtoFunction f, PtoElement element, uint64_t a, uint64_t b);

#endif
