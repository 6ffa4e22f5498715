// Loading and storing LANES elements of other types as f32.
#ifndef PTO_TILE_VECTOR_ELEMENT_H
#define PTO_TILE_VECTOR_ELEMENT_H

#include "tile/vector/simd.h"

typedef int16_t SignedShorts __attribute__((vector_size(2 * LANES)));
typedef int8_t SignedBytes __attribute__((vector_size(LANES)));
typedef uint8_t Bytes __attribute__((vector_size(LANES)));

INLINE Words load_shorts(const void *from) {
  Shorts v;
  memcpy(&v, from, sizeof v);
  return __builtin_convertvector(v, Words);
}

INLINE void store_shorts(void *to, Words v) {
  Shorts narrow = __builtin_convertvector(v, Shorts);
  memcpy(to, &narrow, sizeof narrow);
}

INLINE Floats load_f16(const void *from) {
#if defined(X86) && LANES == 16
  return _mm512_cvtph_ps(_mm256_loadu_si256(from));
#elif defined(X86)
  return _mm256_cvtph_ps(_mm_loadu_si128(from));
#else
  Words bits = load_shorts(from), magnitude = (bits & 0x7fff) << 13;
  Words value = (Words)((Floats)magnitude * 0x1p112F); // moves the exponent, subnormals too
  Words special = (Words)(magnitude >= 0x0f800000) & 0x7f800000;
  return (Floats)(value | special | (bits & 0x8000) << 16);
#endif
}

INLINE void store_f16(void *to, Floats v) {
#if defined(X86) && LANES == 16
  _mm256_storeu_si256(to, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(X86)
  _mm_storeu_si128(to, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#else
  Words magnitude = (Words)v & INT32_MAX;
  Words normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  Words subnormal = (Words)((Floats)magnitude + 0.5F) - (Words)splat(0.5F);
  Ints bits = pick((Floats)magnitude < 0x1p-14F, (Ints)subnormal, (Ints)normal);
  bits = pick((Floats)magnitude < 0x1p16F, bits, 0x7c00 | (is_nan(v) & 0x3ff));
  store_shorts(to, (Words)bits | ((Words)v >> 16 & 0x8000));
#endif
}

INLINE void store_bf16(void *to, Floats v) {
  Words bits = (Words)v;
  store_shorts(to, (bits + 0x7fff + (bits >> 16 & 1)) >> 16 | (Words)is_nan(v) >> 17);
}

// Shifting and scaling move the exponent, subnormals too. Codes from `special` are not finite.
INLINE Floats load_float8(const void *from, int shift, float scale, uint32_t special) {
  Bytes bytes;
  memcpy(&bytes, from, sizeof bytes);
  Words bits = __builtin_convertvector(bytes, Words), code = bits & 0x7f;
  Words value = (Words)((Floats)(code << shift) * scale);
  return (Floats)(value | ((Words)(code >= special) & 0x7f800000) | (bits & 0x80) << 24);
}

// To nearest, with ties to even or away. `largest` is the last code of a finite number.
INLINE void store_float8(void *to, Floats v, int fraction, int bias, uint32_t largest,
                         PtoCast cast) {
  const int shift = 23 - fraction;
  const Words rebias = (Words){0} + ((127U - bias) << 23);
  // Adding it rounds to a multiple of the least subnormal, and leaves the count in the low bits.
  const Floats shifter = (Floats)(rebias + ((1U + shift) << 23));
  Words size = (Words)v & INT32_MAX;
  if (cast.round == PTO_ROUND_AWAY) size |= 1;
  Words normal = (size - rebias + ((1U << (shift - 1)) - 1) + (size >> shift & 1)) >> shift;
  Words subnormal = (Words)((Floats)size + shifter) - (Words)shifter;
  Ints code = pick(size < rebias + (1 << 23), (Ints)subnormal, (Ints)normal);
  Ints limit = (Ints){0} + (int32_t)largest + !cast.saturate;
  code = pick(code < limit, code, limit) | (Ints)((Words)v >> 24 & 0x80);
  Bytes bytes = __builtin_convertvector(pick(is_nan(v), (Ints){0} + 0x7f, code), Bytes);
  memcpy(to, &bytes, sizeof bytes);
}

// Sign- or zero-extended.
INLINE Ints load_integers(PtoElement element, const void *from) {
#define WIDENED(Type)                                                                              \
  {                                                                                                \
    Type v;                                                                                        \
    memcpy(&v, from, sizeof v);                                                                    \
    return __builtin_convertvector(v, Ints);                                                       \
  }
  switch (element) {
  case PTO_I16: WIDENED(SignedShorts)
  case PTO_I8: WIDENED(SignedBytes)
  case PTO_U8: WIDENED(Bytes)
  default: return (Ints)load(from);
  }
#undef WIDENED
}

// They wrap.
INLINE void store_integers(PtoElement element, void *to, Ints v) {
  Bytes bytes = __builtin_convertvector(v, Bytes);
  if (element == PTO_I32) store(to, (Floats)v);
  else if (element == PTO_I16) store_shorts(to, (Words)v);
  else memcpy(to, &bytes, sizeof bytes);
}

// U16 stands for any two bytes that are only moved.
INLINE Floats load_as(PtoElement element, const void *from) {
  switch (element) {
  case PTO_F16: return load_f16(from);
  case PTO_BF16: return (Floats)(load_shorts(from) << 16);
  case PTO_U16: return (Floats)load_shorts(from);
  case PTO_F8E5M2: return load_float8(from, 21, 0x1p112F, 0x7c);
  case PTO_F8E4M3: return load_float8(from, 20, 0x1p120F, 0x7f);
  case PTO_I32:
  case PTO_I16:
  case PTO_I8:
  case PTO_U8: return __builtin_convertvector(load_integers(element, from), Floats);
  default: return load(from);
  }
}

// Floats are rounded to nearest. What becomes an integer must be one, below 2^31; it wraps.
INLINE void store_as(PtoElement element, void *to, Floats v) {
  switch (element) {
  case PTO_F16: store_f16(to, v); break;
  case PTO_BF16: store_bf16(to, v); break;
  case PTO_U16: store_shorts(to, (Words)v); break;
  case PTO_I32:
  case PTO_I16:
  case PTO_I8:
  case PTO_U8: store_integers(element, to, __builtin_convertvector(v, Ints)); break;
  default: store(to, v); break;
  }
}

INLINE int64_t size_of(PtoElement element) {
  if (element == PTO_I8 || element == PTO_U8 || element == PTO_F8E4M3 || element == PTO_F8E5M2)
    return 1;
  return element == PTO_F32 || element == PTO_I32 ? 4 : 2;
}

#endif
