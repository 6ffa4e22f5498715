// Copies, conversions and transpositions.
#include "tile/vector/simd.h"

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

// LANES elements as f32. U16 stands for any two bytes that are only moved.
INLINE Floats load_as(PtoElement element, const void *from) {
  switch (element) {
  case PTO_AS_F16: return load_f16(from);
  case PTO_AS_BF16: return (Floats)(load_shorts(from) << 16);
  case PTO_AS_U16: return (Floats)load_shorts(from);
  case PTO_AS_I32: return __builtin_convertvector((Ints)load(from), Floats);
  default: return load(from);
  }
}

INLINE void store_as(PtoElement element, void *to, Floats v) {
  switch (element) {
  case PTO_AS_F16: store_f16(to, v); break;
  case PTO_AS_BF16: store_bf16(to, v); break;
  case PTO_AS_U16: store_shorts(to, (Words)v); break;
  default: store(to, v); break;
  }
}

INLINE int64_t size_of(PtoElement element) {
  return element == PTO_AS_F32 || element == PTO_AS_I32 ? 4 : 2;
}

INLINE void convert_rows(PtoElement to, PtoElement from, PtoRows dst, PtoRows src, int64_t rows,
                         int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    char *out = pto_row(dst, r), *in = pto_row(src, r);
    int64_t c = 0;
    for (; c + LANES <= cols; c += LANES)
      store_as(to, out + c * size_of(to), load_as(from, in + c * size_of(from)));
    if (c == cols) continue;
    Floats rest = {0};
    memcpy(&rest, in + c * size_of(from), (size_t)((cols - c) * size_of(from)));
    store_as(to, &rest, load_as(from, &rest));
    memcpy(out + c * size_of(to), &rest, (size_t)((cols - c) * size_of(to)));
  }
}

INLINE void copy_rows(PtoRows dst, PtoRows src, int64_t rows, size_t bytes) {
  for (int64_t r = 0; r < rows; r++) memmove(pto_row(dst, r), pto_row(src, r), bytes);
}

static bool rounds_to_nearest(PtoCast cast) {
  return cast.round <= PTO_ROUND_EVEN && !cast.saturate;
}

static void convert(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast) {
  if (dst->element == src->element) {
    // The width of a box or panel is worth a loop of its own.
    size_t bytes = (size_t)(cols * pto_bits(src->element) / 8);
    if (bytes == 32) copy_rows(*dst, *src, rows, 32);
    else if (bytes == 64) copy_rows(*dst, *src, rows, 64);
    else if (bytes == 4) copy_rows(*dst, *src, rows, 4);
    else copy_rows(*dst, *src, rows, bytes);
    return;
  }
#define CASE(to, from, condition)                                                                  \
  if (dst->element == PTO_AS_##to && src->element == PTO_AS_##from && (condition))                 \
  return convert_rows(PTO_AS_##to, PTO_AS_##from, *dst, *src, rows, cols)
  CASE(F32, F16, !cast.saturate);
  CASE(F32, BF16, !cast.saturate);
  CASE(F32, I32, cast.round <= PTO_ROUND_EVEN);
  CASE(F16, F32, rounds_to_nearest(cast));
  CASE(BF16, F32, rounds_to_nearest(cast));
#undef CASE
  pto_kernels_reference.convert(dst, src, rows, cols, cast);
}

static void stream(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t bytes) {
  enum { LINE = 64 }; // only whole cache lines go around the cache
  for (int64_t r = 0; r < rows; r++) {
    char *out = pto_row(*dst, r), *in = pto_row(*src, r);
    int64_t i = (int64_t)(-(uintptr_t)out % LINE);
    if (i > bytes) i = bytes;
    memcpy(out, in, (size_t)i);
    for (; i + LINE <= bytes; i += LINE) {
      UNROLL for (int j = 0; j < LINE; j += 4 * LANES)
          store_around_cache(out + i + j, load(in + i + j));
    }
    memcpy(out + i, in + i, (size_t)(bytes - i));
  }
}

// Zips the lanes of a and b within each group of four.
#define ZIP4(at, half) at + half, LANES + at + half, at + half + 1, LANES + at + half + 1
#if LANES == 4
#define ZIP(a, b, half) __builtin_shufflevector(a, b, ZIP4(0, half))
#elif LANES == 8
#define ZIP(a, b, half) __builtin_shufflevector(a, b, ZIP4(0, half), ZIP4(4, half))
#else
#define ZIP(a, b, half)                                                                            \
  __builtin_shufflevector(a, b, ZIP4(0, half), ZIP4(4, half), ZIP4(8, half), ZIP4(12, half))
#endif

// Four columns of LANES rows become four rows. Gathering each vector from LANES / 4 rows first
// leaves only shuffles within groups of four lanes, which are cheap at any width.
INLINE void transpose_block(PtoElement to, PtoElement from, char *out, ptrdiff_t out_stride,
                            const char *in, ptrdiff_t in_stride) {
  Floats v[4];
  UNROLL for (int i = 0; i < 4; i++) {
    typedef uint64_t Quads __attribute__((vector_size(2 * LANES)));
    if (size_of(from) == 2) {
      Quads quads;
      UNROLL for (int group = 0; group < LANES / 4; group++) {
        uint64_t quad;
        memcpy(&quad, in + (4 * group + i) * in_stride, sizeof quad);
        quads[group] = quad;
      }
      v[i] = load_as(from, &quads);
    } else {
      UNROLL for (int lane = 0; lane < LANES; lane++) {
        float value;
        memcpy(&value, in + (lane / 4 * 4 + i) * in_stride + lane % 4 * 4, sizeof value);
        v[i][lane] = value;
      }
    }
  }
  Floats a = ZIP(v[0], v[2], 0), b = ZIP(v[1], v[3], 0), c = ZIP(v[0], v[2], 2),
         d = ZIP(v[1], v[3], 2);
  store_as(to, out, ZIP(a, b, 0));
  store_as(to, out + out_stride, ZIP(a, b, 2));
  store_as(to, out + 2 * out_stride, ZIP(c, d, 0));
  store_as(to, out + 3 * out_stride, ZIP(c, d, 2));
}

static PtoRows from_cell(PtoRows rows, int64_t row, int64_t col) {
  rows.data += row * rows.stride + col * pto_bits(rows.element) / 8;
  return rows;
}

static void transpose_edge(PtoRows dst, PtoRows src, int64_t row, int64_t col, int64_t rows,
                           int64_t cols) {
  PtoRows out = from_cell(dst, col, row), in = from_cell(src, row, col);
  pto_kernels_reference.transpose(&out, &in, rows, cols, (PtoCast){0});
}

INLINE void transpose_rows(PtoElement to, PtoElement from, PtoRows dst, PtoRows src, int64_t rows,
                           int64_t cols) {
  int64_t whole_rows = rows / LANES * LANES, whole_cols = cols / 4 * 4;
  for (int64_t r = 0; r < whole_rows; r += LANES)
    for (int64_t c = 0; c < whole_cols; c += 4)
      transpose_block(to, from, (char *)pto_row(dst, c) + r * size_of(to), dst.stride,
                      (char *)pto_row(src, r) + c * size_of(from), src.stride);
  if (whole_cols < cols) transpose_edge(dst, src, 0, whole_cols, whole_rows, cols - whole_cols);
  if (whole_rows < rows) transpose_edge(dst, src, whole_rows, 0, rows - whole_rows, cols);
}

static void transpose(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                      PtoCast cast) {
  int moved = dst->element == src->element ? pto_bits(src->element) : 0;
  bool widens = dst->element == PTO_AS_F32 && !cast.saturate;
  if (moved == 32) transpose_rows(PTO_AS_F32, PTO_AS_F32, *dst, *src, rows, cols);
  else if (moved == 16) transpose_rows(PTO_AS_U16, PTO_AS_U16, *dst, *src, rows, cols);
  else if (widens && src->element == PTO_AS_F16)
    transpose_rows(PTO_AS_F32, PTO_AS_F16, *dst, *src, rows, cols);
  else if (widens && src->element == PTO_AS_BF16)
    transpose_rows(PTO_AS_F32, PTO_AS_BF16, *dst, *src, rows, cols);
  else pto_kernels_reference.transpose(dst, src, rows, cols, cast);
}
