// Transposition, which may widen to f32 as it goes.
#ifndef PTO_TILE_VECTOR_TRANSPOSE_H
#define PTO_TILE_VECTOR_TRANSPOSE_H

#include "tile/vector/element.h"

// The kernels that take what is too short for these vectors, such as the eight rows of an f32 box.
#if defined(X86) && LANES == 16
#define NARROWER pto_kernels_avx2
#else
#define NARROWER pto_kernels_reference
#endif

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
  Floats v[4] = {0};
  UNROLL for (int i = 0; i < 4; i++) {
    typedef uint64_t Quads __attribute__((vector_size(2 * LANES)));
    if (size_of(from) == 1) {
      uint32_t quads[LANES / 4];
      UNROLL for (int group = 0; group < LANES / 4; group++)
          memcpy(&quads[group], in + (4 * group + i) * in_stride, sizeof *quads);
      v[i] = load_as(from, quads);
    } else if (size_of(from) == 2) {
      Quads quads = {0};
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
      v[i] = as_it_is(v[i]);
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
  NARROWER.transpose(&out, &in, rows, cols, (PtoCast){0});
}

INLINE void transpose_rows(PtoElement to, PtoElement from, PtoRows dst, PtoRows src, int64_t rows,
                           int64_t cols) {
  int64_t whole_rows = rows / LANES * LANES, whole_cols = cols / 4 * 4;
  const int64_t line = CACHE_LINE / size_of(from);
  for (int64_t r = 0; r < whole_rows; r += LANES) {
    for (int64_t c = 0; c < whole_cols; c += 4) {
      const char *in = (char *)pto_row(src, r) + c * size_of(from);
      if (cols > line && c % line == 0) {
        UNROLL for (int i = 0; i < LANES; i++)
            __builtin_prefetch(in + (LANES + i) * src.stride, 0, 2);
      }
      transpose_block(to, from, (char *)pto_row(dst, c) + r * size_of(to), dst.stride, in,
                      src.stride);
    }
  }
  if (whole_cols < cols) transpose_edge(dst, src, 0, whole_cols, whole_rows, cols - whole_cols);
  if (whole_rows < rows) transpose_edge(dst, src, whole_rows, 0, rows - whole_rows, cols);
}

static void transpose(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                      PtoCast cast) {
  int moved = dst->element == src->element ? pto_bits(src->element) : 0;
  bool widens = dst->element == PTO_F32 && !cast.saturate;
  if (moved == 32) transpose_rows(PTO_F32, PTO_F32, *dst, *src, rows, cols);
  else if (moved == 16) transpose_rows(PTO_U16, PTO_U16, *dst, *src, rows, cols);
  else if (moved == 8) transpose_rows(PTO_U8, PTO_U8, *dst, *src, rows, cols);
  else if (widens && src->element == PTO_F16)
    transpose_rows(PTO_F32, PTO_F16, *dst, *src, rows, cols);
  else if (widens && src->element == PTO_BF16)
    transpose_rows(PTO_F32, PTO_BF16, *dst, *src, rows, cols);
  else pto_kernels_reference.transpose(dst, src, rows, cols, cast);
}

#endif
