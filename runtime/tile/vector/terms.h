// The terms of a matmul, for each kind of PtoLane.
#ifndef PTO_TILE_VECTOR_TERMS_H
#define PTO_TILE_VECTOR_TERMS_H

#include "tile/vector/element.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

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

INLINE Floats add_sums(bool integers, Floats a, Floats b) {
  return integers ? (Floats)((Words)a + (Words)b) : a + b;
}

// AVX-512's dot products are extensions of their own, which few other kernels would gain from. So
// they are written as assembly, and the set is built without them.
#if defined(X86) && LANES == 16
enum { HAS_DOTS = true };
#define DOT(instruction, sum, a, b) __asm__(instruction " %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b))
static bool multiplies(PtoLane lane) {
  return lane == PTO_LANE_BF16 ? __builtin_cpu_supports("avx512bf16")
         : lane == PTO_LANE_I8 ? __builtin_cpu_supports("avx512vnni")
                               : true;
}
#else
enum { HAS_DOTS = false };
#define DOT(...) __builtin_unreachable()
static bool multiplies(PtoLane lane) { return lane == PTO_LANE_F32 || lane == PTO_LANE_I16; }
#endif

// With PTO_LANE_I8, the bytes of b are unsigned.
INLINE Floats add_term(PtoLane lane, Floats sum, Floats a, Floats b) {
  switch (lane) {
  case PTO_LANE_F32: return multiply_add(a, b, sum);
  case PTO_LANE_I16: return as_it_is(add_sums(true, sum, (Floats)multiply_pairs((Ints)a, (Ints)b)));
  case PTO_LANE_BF16: DOT("vdpbf16ps", sum, a, b); return sum;
  default: DOT("vpdpbusd", sum, a, b); return sum;
  }
}

// The lane that load_factor fills.
INLINE PtoLane widened_lane(PtoElement element) {
  return element == PTO_I8 ? PTO_LANE_I16 : PTO_LANE_F32;
}

// Keeps the compiler from loading for later steps of an unrolled loop, which would spill the sums.
INLINE void end_step(void) { __asm__ volatile("" ::: "memory"); }

// The first `count` of LANES elements, and then zeros. Floats become f32, and bytes i32.
INLINE Floats load_factor(PtoElement element, const char *from, int64_t count) {
  Floats part;
  if (count < LANES) {
    if (element == PTO_F32) return load_some((const float *)from, count);
    part = load_bytes(from, count * size_of(element)), from = (const char *)&part;
  }
  return element == PTO_I8 ? (Floats)load_integers(element, from) : load_as(element, from);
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
