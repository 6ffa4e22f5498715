// The C library's functions, a vector at a time. glibc's libmvec has them, within 4 units in the
// last place. Where it is missing or too old, each lane is a call of its own.
#include "tile/vector/functions.h"

// As the vector function ABI names them.
#if defined(X86) && LANES == 16
#define VECTOR_PREFIX "_ZGVeN16"
#elif defined(X86)
#define VECTOR_PREFIX "_ZGVdN8"
#elif defined(__x86_64__) && LANES == 4
#define VECTOR_PREFIX "_ZGVbN4"
#elif defined(__aarch64__) && LANES == 4
#define VECTOR_PREFIX "_ZGVnN4"
#else
#define VECTOR_PREFIX "absent_"
#endif

#define WEAK(symbol) __asm__(VECTOR_PREFIX symbol "f") __attribute__((weak, visibility("default")))
#define UNARY(name) Floats vector_##name(Floats) WEAK("v_" #name);
#define BINARY(name) Floats vector_##name(Floats, Floats) WEAK("vv_" #name);
PTO_LIBRARY_UNARIES(UNARY)
PTO_LIBRARY_BINARIES(BINARY)
#undef UNARY
#undef BINARY

#define PLACE_OF(name) LIBRARY_##name,
enum { PTO_LIBRARY_UNARIES(PLACE_OF) };

static const struct {
  Floats (*of_one)(Floats), (*of_two)(Floats, Floats);
} vector_library[] = {
#define UNARY(name) {.of_one = vector_##name},
#define BINARY(name) {.of_two = vector_##name},
    PTO_LIBRARY_UNARIES(UNARY) PTO_LIBRARY_BINARIES(BINARY)
#undef UNARY
#undef BINARY
};

__attribute__((noinline)) static Floats call_by_lanes(int function, Floats a, Floats b) {
  for (int lane = 0; lane < LANES; lane++) a[lane] = pto_library_call(function, a[lane], b[lane]);
  return a;
}

INLINE Floats call_library(int function, Floats a, Floats b) {
  if (vector_library[function].of_one) return vector_library[function].of_one(a);
  if (vector_library[function].of_two) return vector_library[function].of_two(a, b);
  return call_by_lanes(function, a, b);
}

// Those that models spend their time in are our own.
INLINE void call_on_each(int function, Floats x[], int count) {
  if (function == LIBRARY_erf) {
    UNROLL for (int i = 0; i < count; i += CHAINS)
        error_functions(x + i, count < CHAINS ? count : CHAINS);
  } else if (function == LIBRARY_tanh) {
    EACH(count) x[j] = hyperbolic_tangent(x[j]);
  } else {
    EACH(count) x[j] = call_library(function, x[j], x[j]);
  }
}
