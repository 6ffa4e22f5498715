// The matrix product, blocked for registers. product.c blocks it for the caches.
#include "tile/vector/terms.h"

// A block of results stays in registers: 12 of x86's 16, or 24 of the 32 of NEON and AVX-512.
#if LANES == 16 || defined(__aarch64__)
enum { BLOCK_ROWS = PTO_STRIP, BLOCK_VECTORS = 4 };
#else
enum { BLOCK_ROWS = PTO_STRIP, BLOCK_VECTORS = 2 };
#endif
enum { BLOCK_COLS = BLOCK_VECTORS * LANES };

// After so many steps of k, so many bytes are prefetched: too few to fill the queue of misses.
enum { STRETCH = 64, BURST = 12 * CACHE_LINE };

INLINE ptrdiff_t column_offset(PtoPanels matrix, uint64_t col) {
  return (ptrdiff_t)(col / PTO_PANEL) * matrix.panel_stride + (ptrdiff_t)(col % PTO_PANEL);
}

INLINE void fetch_lines(PtoAhead *ahead) {
  if (ahead->rows <= 0) return;
  int64_t done = ahead->done, end = done + BURST < ahead->bytes ? done + BURST : ahead->bytes;
  for (; done < end; done += CACHE_LINE) __builtin_prefetch(ahead->row + done, 0, 2);
  if (end == ahead->bytes) ahead->row += ahead->stride, ahead->rows--, done = 0;
  ahead->done = done;
}

// Computes `rows` rows from `row` and `vectors` vectors from `col`. Only the last may be partial.
INLINE void gemm_block(PtoGemm *g, bool pairs, int rows, int vectors, int64_t row, int64_t col) {
  const PtoPanels in = g->b, out = g->c;
  const ptrdiff_t a_stride = g->a_stride;
  const float *a = g->a + row * a_stride, *b = in.data + column_offset(in, col);
  float *c = out.data + row * out.row_stride + column_offset(out, col);
  Floats sum[BLOCK_ROWS][BLOCK_VECTORS];
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) sum[i][j] = splat(0);
    UNROLL for (int j = 0; j < vectors * LANES; j += PTO_PANEL)
        __builtin_prefetch(c + i * out.row_stride + column_offset(out, j), 1);
    __builtin_prefetch(c + i * out.row_stride + column_offset(out, vectors * LANES - 1), 1);
  }
  for (int64_t terms = g->k; terms > 0; terms -= STRETCH) {
    fetch_lines(&g->ahead[g->ahead[0].rows <= 0]);
    _Pragma("GCC unroll 4") for (int64_t k = terms < STRETCH ? terms : STRETCH; k > 0; k--) {
      Floats right[BLOCK_VECTORS];
      UNROLL for (int j = 0; j < vectors; j++) right[j] = load(b + column_offset(in, j * LANES));
      UNROLL for (int i = 0; i < rows; i++) {
        Floats left = load_repeated(a + i * a_stride);
        UNROLL for (int j = 0; j < vectors; j++) sum[i][j] =
            add_term(pairs, sum[i][j], left, right[j]);
      }
      a++, b += PTO_PANEL;
    }
  }
  bool accumulate = g->accumulate;
  int64_t cols = g->n - col;
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) {
      float *to = c + i * out.row_stride + column_offset(out, j * LANES);
      Floats v = sum[i][j];
      if (vectors > 1 || cols >= LANES) store(to, accumulate ? add_sums(pairs, v, load(to)) : v);
      else store_some(to, accumulate ? add_sums(pairs, v, load_some(to, cols)) : v, cols);
    }
  }
}

INLINE void gemm_strip(PtoGemm *g, bool pairs, int rows, int64_t row) {
  int64_t col = 0;
  for (; col + BLOCK_COLS <= g->n; col += BLOCK_COLS)
    gemm_block(g, pairs, rows, BLOCK_VECTORS, row, col);
  for (; col < g->n; col += LANES) gemm_block(g, pairs, rows, 1, row, col);
}

INLINE void gemm_rows(PtoGemm *g, bool pairs) {
  for (int64_t row = 0, rows; row < g->m; row += rows) {
    // Eight rows go faster as four and four than as six and two.
    int64_t left = g->m - row;
    rows = left == 8 ? 4 : left >= BLOCK_ROWS ? BLOCK_ROWS : left >= 4 ? 4 : left >= 2 ? 2 : 1;
    switch (rows) {
    case BLOCK_ROWS: gemm_strip(g, pairs, BLOCK_ROWS, row); break;
    case 4: gemm_strip(g, pairs, 4, row); break;
    case 2: gemm_strip(g, pairs, 2, row); break;
    default: gemm_strip(g, pairs, 1, row); break;
    }
  }
}

static void gemm(PtoGemm *g) {
  if (g->pairs) gemm_rows(g, true);
  else gemm_rows(g, false);
}
