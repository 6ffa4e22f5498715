// The matrix product, blocked for registers and caches.
#include "tile/vector/simd.h"

// A block of results stays in registers: 12 of x86's 16, or 24 of the 32 of NEON and AVX-512.
#if LANES == 16 || defined(__aarch64__)
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = 4 };
#else
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = 2 };
#endif
enum { BLOCK_COLS = BLOCK_VECTORS * LANES };

// How much of b is used for every row of a before moving on: it should stay in the L2 cache.
enum { B_BYTES = 256 << 10 };

INLINE ptrdiff_t column_offset(PtoPanels matrix, uint64_t col) {
  return (ptrdiff_t)(col / PTO_PANEL) * matrix.panel_stride + (ptrdiff_t)(col % PTO_PANEL);
}

// Computes `rows` rows from `row` and `vectors` vectors from `col`. Only the last may be partial.
INLINE void gemm_block(const PtoGemm *g, int rows, int vectors, int64_t row, int64_t col) {
  const float *a = g->a + row * g->a_stride, *b = g->b.data + column_offset(g->b, col);
  float *c = g->c.data + row * g->c.row_stride + column_offset(g->c, col);
  Floats sum[BLOCK_ROWS][BLOCK_VECTORS];
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) sum[i][j] = splat(0);
    __builtin_prefetch(c + i * g->c.row_stride, 1);
  }
  _Pragma("GCC unroll 4") for (int64_t k = 0; k < g->k; k++, b += g->b.row_stride) {
    Floats right[BLOCK_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) right[j] = load(b + column_offset(g->b, j * LANES));
    UNROLL for (int i = 0; i < rows; i++) {
      Floats left = splat(a[i * g->a_stride + k]);
      UNROLL for (int j = 0; j < vectors; j++) sum[i][j] = multiply_add(left, right[j], sum[i][j]);
    }
  }
  bool accumulate = g->accumulate;
  PtoPanels out = g->c;
  int64_t cols = g->n - col;
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) {
      float *to = c + i * out.row_stride + column_offset(out, j * LANES);
      Floats v = sum[i][j];
      if (vectors > 1 || cols >= LANES) store(to, accumulate ? v + load(to) : v);
      else store_some(to, accumulate ? v + load_some(to, cols) : v, cols);
    }
  }
}

INLINE void gemm_strip(const PtoGemm *g, int rows, int64_t row, int64_t col, int64_t end) {
  for (; col + BLOCK_COLS <= end; col += BLOCK_COLS) gemm_block(g, rows, BLOCK_VECTORS, row, col);
  for (; col < end; col += LANES) gemm_block(g, rows, 1, row, col);
}

static void gemm(const PtoGemm *g) {
  int64_t width = B_BYTES / (4 * (g->k + 1) * 64) * 64 + 64;
  for (int64_t col = 0; col < g->n; col += width) {
    int64_t end = col + width < g->n ? col + width : g->n;
    for (int64_t row = 0, rows; row < g->m; row += rows) {
      // Eight rows go faster as four and four than as six and two.
      int64_t left = g->m - row;
      rows = left == 8 ? 4 : left >= BLOCK_ROWS ? BLOCK_ROWS : left >= 4 ? 4 : left >= 2 ? 2 : 1;
      switch (rows) {
      case BLOCK_ROWS: gemm_strip(g, BLOCK_ROWS, row, col, end); break;
      case 4: gemm_strip(g, 4, row, col, end); break;
      case 2: gemm_strip(g, 2, row, col, end); break;
      default: gemm_strip(g, 1, row, col, end); break;
      }
    }
  }
}
