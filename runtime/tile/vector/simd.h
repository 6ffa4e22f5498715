// Vectors of LANES 32-bit lanes, in the compiler's generic notation. Intrinsics appear only where
// that notation cannot ask for an instruction.
#ifndef PTO_TILE_VECTOR_SIMD_H
#define PTO_TILE_VECTOR_SIMD_H

#include "tile/kernels.h"

#include <math.h>
#include <string.h>

#if defined(__AVX512F__) && LANES == 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__) && LANES == 8
#define X86(name) _mm256_##name
#endif
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t Words __attribute__((vector_size(4 * LANES)));
typedef uint16_t Shorts __attribute__((vector_size(2 * LANES)));

#define EACH(count) UNROLL for (int j = 0; j < (count); j++)

enum { CACHE_LINE = 64 };

// Keeps the compiler from merging the work before and after, where it would make that slower.
INLINE Floats as_it_is(Floats v) {
#ifdef X86
  __asm__("" : "+v"(v));
#endif
  return v;
}

INLINE Floats splat(float x) { return x - (Floats){0}; }

INLINE Floats load(const void *from) {
  Floats v;
  memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store(void *to, Floats v) { memcpy(to, &v, sizeof v); }

INLINE Floats splat_bits(uint32_t bits) { return (Floats)((Words){0} + bits); }

INLINE Floats load_repeated(const float *from) {
  uint32_t bits;
  memcpy(&bits, from, sizeof bits);
  return splat_bits(bits);
}

INLINE Ints lane_numbers(void) {
  static const int32_t index[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (Ints)load(index);
}

// All ones in the first `count` lanes.
INLINE Ints first_lanes(int64_t count) { return lane_numbers() < (int32_t)count; }

// `count` is at most LANES. The other lanes are zero, and their memory is not touched.
INLINE Floats load_some(const float *from, int64_t count) {
#if defined(X86) && LANES == 16
  return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif defined(X86)
  return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
#else
  Floats v = {0};
  memcpy(&v, from, (size_t)count * sizeof *from);
  return v;
#endif
}

INLINE void store_some(float *to, Floats v, int64_t count) {
#if defined(X86) && LANES == 16
  _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
#elif defined(X86)
  _mm256_maskstore_ps(to, (__m256i)first_lanes(count), v);
#else
  memcpy(to, &v, (size_t)count * sizeof *to);
#endif
}

// The same for a number of bytes.
INLINE Floats load_bytes(const void *from, int64_t count) {
#if defined(X86) && LANES == 16
  return (Floats)_mm512_maskz_loadu_epi8(count ? UINT64_MAX >> (64 - count) : 0, from);
#else
  Floats v = {0};
  memcpy(&v, from, (size_t)count);
  return v;
#endif
}

INLINE void store_bytes(void *to, Floats v, int64_t count) {
#if defined(X86) && LANES == 16
  _mm512_mask_storeu_epi8(to, count ? UINT64_MAX >> (64 - count) : 0, (__m512i)v);
#else
  memcpy(to, &v, (size_t)count);
#endif
}

// `to` is aligned to the vector's size.
INLINE void store_around_cache(void *to, Floats v) {
#ifdef X86
  X86(stream_ps)(to, v);
#else
  store(to, v);
#endif
}

INLINE Ints pick(Ints mask, Ints yes, Ints no) { return (mask & yes) | (~mask & no); }
INLINE Floats choose(Ints mask, Floats yes, Floats no) {
  return (Floats)pick(mask, (Ints)yes, (Ints)no);
}

INLINE Floats absolute(Floats v) { return (Floats)((Ints)v & INT32_MAX); }

// `size` has no sign of its own.
INLINE Floats with_sign(Floats size, Floats of) {
  return (Floats)((Ints)size | ((Ints)of & INT32_MIN));
}

// The bits that are set in any lane.
INLINE int32_t merge_lanes(Ints v) {
  int32_t all = 0;
  UNROLL for (int lane = 0; lane < LANES; lane++) all |= v[lane];
  return all;
}

// A bit for each lane, which is all ones or all zeros.
INLINE uint32_t lanes_set(Ints mask) {
#if defined(X86) && LANES == 16
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
  return (uint32_t)_mm256_movemask_ps((Floats)mask);
#else
  return (uint32_t)merge_lanes(mask & (((Ints){0} + 1) << lane_numbers()));
#endif
}

INLINE bool any_lane(Ints mask) { return lanes_set(mask); }

INLINE Ints greater_integer(Ints a, Ints b) { return pick(a > b, a, b); }

// b if either is NaN.
INLINE Floats greater(Floats a, Floats b) {
#ifdef X86
  return X86(max_ps)(a, b);
#else
  return choose(a > b, a, b);
#endif
}

INLINE Floats lesser(Floats a, Floats b) {
#ifdef X86
  return X86(min_ps)(a, b);
#else
  return choose(a < b, a, b);
#endif
}

// Results that pass through this are computed in the order written. Otherwise the compiler finishes
// one long chain of them before it starts the next, and the processor cannot look far enough ahead.
INLINE Floats in_turn(Floats v) {
#ifdef X86
  __asm__ volatile("" : "+v"(v));
#endif
  return v;
}

#define HOLDS(how, a, b)                                                                           \
  ((how) == PTO_EQUAL     ? (a) == (b)                                                             \
   : (how) == PTO_UNEQUAL ? (a) != (b)                                                             \
   : (how) == PTO_LESS    ? (a) < (b)                                                              \
   : (how) == PTO_AT_MOST ? (a) <= (b)                                                             \
   : (how) == PTO_GREATER ? (a) > (b)                                                              \
                          : (a) >= (b))

INLINE Ints is_nan(Floats v) { return v != v; } // NOLINT(misc-redundant-expression)

// Fused wherever the processor can.
INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
#ifdef X86
  return X86(fmadd_ps)(a, b, c);
#else
  return a * b + c;
#endif
}

INLINE Floats square_root(Floats v) {
#ifdef X86
  return X86(sqrt_ps)(v);
#else
  for (int i = 0; i < LANES; i++) v[i] = sqrtf(v[i]);
  return v;
#endif
}

#endif
