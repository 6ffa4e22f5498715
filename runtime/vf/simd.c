// One set of VfKernels. The build compiles this file once for each set of tile kernels, whose
// arithmetic it shares, so that a register instruction gives the same bits as a tile's.
#include "tile/vector/arithmetic.h"
#include "vf/vf.h"

enum { STEP = 4 * LANES, FLOATS = PTO_VF_BYTES / 4 };

#define EACH_VECTOR(i) UNROLL for (int i = 0; i < PTO_VF_BYTES; i += STEP)

static void vf_copy_all(void *dst, const void *src) {
  EACH_VECTOR(i) store((char *)dst + i, as_it_is(load((const char *)src + i)));
}

static void vf_fill(void *dst, uint64_t word) {
  typedef uint64_t Longs __attribute__((vector_size(STEP)));
  EACH_VECTOR(i) store((char *)dst + i, (Floats)(word + (Longs){0}));
}

// All ones in the bytes whose bits are set.
INLINE Ints bytes_of(uint64_t bits) {
#if defined(X86) && LANES == 16
  return (Ints)_mm512_movm_epi8(bits);
#else
  Words nibbles;
  UNROLL for (int lane = 0; lane < LANES; lane++) nibbles[lane] = (uint32_t)bits >> 4 * lane % 32;
  return (Ints)(((nibbles & 15) * 0x204081 & 0x1010101) * 255);
#endif
}

static void vf_blend(void *dst, const uint64_t bits[4], const void *a, const void *b) {
  EACH_VECTOR(i) {
    Floats other = b ? load((const char *)b + i) : splat(0);
    store((char *)dst + i,
          choose(bytes_of(bits[i / 64] >> i % 64), load((const char *)a + i), other));
  }
}

INLINE void reals_of(PtoFunction f, float *dst, const float *a, const float *b, float scalar) {
  for (int i = 0; i < FLOATS; i += CHAINS * LANES) {
    Floats v[CHAINS];
    if (b) EACH(CHAINS) v[j] = apply(f, load(a + i + j * LANES), load(b + i + j * LANES));
    else EACH(CHAINS) v[j] = apply(f, load(a + i + j * LANES), splat(scalar));
    if (pto_function_is_exponential(f)) exponentials(v, CHAINS);
    EACH(CHAINS) store(dst + i + j * LANES, v[j]);
  }
}

// clang-format off
static bool vf_reals(PtoFunction f, float *dst, const float *a, const float *b, float scalar) {
  switch (f) {
#define CASE(name) case PTO_FN_##name: return reals_of(PTO_FN_##name, dst, a, b, scalar), true;
  CASE(ADD) CASE(SUB) CASE(MUL) CASE(DIV) CASE(MAX) CASE(MIN) CASE(LEAK) CASE(EXPDIF)
  CASE(NEG) CASE(ABS) CASE(RELU) CASE(EXP) CASE(SQRT)
#undef CASE
  default: return false;
  }
}

// The arithmetic is unsigned, so that it wraps. T decides only the order, and how bits shift in.
#define INTEGERS(name, T, U)                                                                       \
  static bool name(PtoFunction f, void *dst, const void *a, const void *b) {                       \
    typedef T Ordered __attribute__((vector_size(STEP)));                                          \
    typedef U Bits __attribute__((vector_size(STEP)));                                             \
    const U last = 8 * sizeof(U) - 1;                                                              \
    for (int i = 0; i < PTO_VF_BYTES; i += STEP) {                                                 \
      Bits x = (Bits)load((const char *)a + i), y = (Bits)load((const char *)b + i), z;            \
      Bits less = (Bits)((Ordered)x < (Ordered)y), fits = (Bits)(y <= last);                       \
      switch (f) {                                                                                 \
      case PTO_FN_ADD: z = x + y; break;                                                           \
      case PTO_FN_SUB: z = x - y; break;                                                           \
      case PTO_FN_MUL: z = x * y; break;                                                           \
      case PTO_FN_MAX: z = (less & y) | (~less & x); break;                                        \
      case PTO_FN_MIN: z = (less & x) | (~less & y); break;                                        \
      case PTO_FN_AND: z = x & y; break;                                                           \
      case PTO_FN_OR: z = x | y; break;                                                            \
      case PTO_FN_XOR: z = x ^ y; break;                                                           \
      case PTO_FN_NOT: z = ~x; break;                                                              \
      case PTO_FN_SHL: z = x << (y & last) & fits; break;                                          \
      case PTO_FN_SHR:                                                                             \
        z = ((Bits)((Ordered)x >> (Ordered)(y & last)) & fits) | ((Bits)((Ordered)x < 0) & ~fits); \
        break;                                                                                     \
      default: return false;                                                                       \
      }                                                                                            \
      store((char *)dst + i, (Floats)z);                                                           \
    }                                                                                              \
    return true;                                                                                   \
  }
INTEGERS(of_i8, int8_t, uint8_t) INTEGERS(of_i16, int16_t, uint16_t) INTEGERS(of_i32, int32_t, uint32_t)
INTEGERS(of_u8, uint8_t, uint8_t) INTEGERS(of_u16, uint16_t, uint16_t) INTEGERS(of_u32, uint32_t, uint32_t)

static bool vf_integers(PtoFunction f, PtoElement element, void *dst, const void *a, const void *b) {
  switch (element) {
  case PTO_I8: return of_i8(f, dst, a, b);
  case PTO_U8: return of_u8(f, dst, a, b);
  case PTO_I16: return of_i16(f, dst, a, b);
  case PTO_U16: return of_u16(f, dst, a, b);
  case PTO_I32: return of_i32(f, dst, a, b);
  case PTO_U32: return of_u32(f, dst, a, b);
  default: return false;
  }
}
// clang-format on

static void vf_fused(float *dst, const float *a, const float *b, const float *c) {
#ifdef X86
  for (int i = 0; i < FLOATS; i += LANES)
    store(dst + i, multiply_add(load(a + i), load(b + i), load(c + i)));
#else
  for (int i = 0; i < FLOATS; i++) dst[i] = fmaf(a[i], b[i], c[i]);
#endif
}

#define DEFINE_AS(name)                                                                            \
  const VfKernels vf_kernels_##name = {vf_copy_all, vf_fill,     vf_blend,                         \
                                       vf_reals,    vf_integers, vf_fused}
#define DEFINE(name) DEFINE_AS(name)

DEFINE(VARIANT);
