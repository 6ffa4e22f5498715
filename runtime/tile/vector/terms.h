// The terms of a matrix product. A lane is an f32; or with `pairs`, two i16 in a factor and an i32
// in a sum.
#ifndef PTO_TILE_VECTOR_TERMS_H
#define PTO_TILE_VECTOR_TERMS_H

#include "tile/vector/element.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

INLINE Floats load_repeated(const float *from) {
  uint32_t bits;
  memcpy(&bits, from, sizeof bits);
  return (Floats)((Words){0} + bits);
}

INLINE Words multiply_pairs(Ints a, Ints b) {
#if defined(X86) && LANES == 16
  return (Words)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(X86)
  return (Words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__) && LANES == 4
  return (Words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif defined(__aarch64__) && LANES == 4
  int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
  return (Words)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
  Ints low_a = (Ints)((Words)a << 16) >> 16, low_b = (Ints)((Words)b << 16) >> 16;
  return (Words)(low_a * low_b) + (Words)((a >> 16) * (b >> 16));
#endif
}

INLINE Floats add_sums(bool pairs, Floats a, Floats b) {
  return pairs ? (Floats)((Words)a + (Words)b) : a + b;
}

INLINE Floats add_term(bool pairs, Floats sum, Floats a, Floats b) {
  if (!pairs) return multiply_add(a, b, sum);
  return as_it_is(add_sums(true, sum, (Floats)multiply_pairs((Ints)a, (Ints)b)));
}

// Keeps the compiler from loading for later steps of an unrolled loop, which would spill the sums.
INLINE void end_step(void) { __asm__ volatile("" ::: "memory"); }

// The first `count` of LANES elements, and then zeros. Floats become f32, and bytes i32.
INLINE Floats load_factor(PtoElement element, const char *from, int64_t count) {
  Floats part = {0};
  if (count < LANES) {
    if (element == PTO_F32) return load_some((const float *)from, count);
    from = memcpy(&part, from, (size_t)(count * size_of(element)));
  }
  if (element != PTO_I8) return load_as(element, from);
  SignedBytes bytes;
  memcpy(&bytes, from, sizeof bytes);
  return (Floats) __builtin_convertvector(bytes, Ints);
}

// Calls `function` with the element as a constant. These are those of pto_is_plain_factor.
#define FOR_FACTOR(element, function, ...)                                                         \
  switch (element) {                                                                               \
  case PTO_F16: function(PTO_F16, __VA_ARGS__); break;                                             \
  case PTO_BF16: function(PTO_BF16, __VA_ARGS__); break;                                           \
  case PTO_I8: function(PTO_I8, __VA_ARGS__); break;                                               \
  default: function(PTO_F32, __VA_ARGS__); break;                                                  \
  }

#endif
