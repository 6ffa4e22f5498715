// The matmul, blocked for registers. gemm.c blocks it for the caches.
#include "tile/vector/arithmetic.h"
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

// The instruction multiplies signed bytes by unsigned ones. So those of b gain 128, and each sum
// starts from minus what that adds.
static const uint32_t BYTE_OFFSETS = 0x80808080;
INLINE uint32_t first_sum(PtoLane lane, const float *a, int64_t k) {
  if (lane != PTO_LANE_I8) return 0;
  Floats sum = {0};
  for (int64_t i = 0; i < k; i += LANES)
    sum = add_term(lane, sum, load_some(a + i, k - i < LANES ? k - i : LANES),
                   splat_bits(BYTE_OFFSETS));
  return -((Words)fold_lanes(true, PTO_FN_ADD, sum))[0];
}

// Computes `rows` rows from `row` and `vectors` vectors from `col`. Only the last may be partial.
INLINE void gemm_block(PtoGemm *g, PtoLane lane, int rows, int vectors, int64_t row, int64_t col,
                       const uint32_t *first) {
  const PtoPanels in = g->b, out = g->c;
  const ptrdiff_t a_stride = g->a_stride;
  const float *a = g->a + row * a_stride, *b = in.data + column_offset(in, col);
  float *c = out.data + row * out.row_stride + column_offset(out, col);
  Floats sum[BLOCK_ROWS][BLOCK_VECTORS];
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) sum[i][j] = splat_bits(first[i]);
    UNROLL for (int j = 0; j < vectors * LANES; j += PTO_PANEL)
        __builtin_prefetch(c + i * out.row_stride + column_offset(out, j), 1);
    __builtin_prefetch(c + i * out.row_stride + column_offset(out, vectors * LANES - 1), 1);
  }
  for (int64_t terms = g->k; terms > 0; terms -= STRETCH) {
    EACH(2) fetch_lines(&g->ahead[j]);
    _Pragma("GCC unroll 4") for (int64_t k = terms < STRETCH ? terms : STRETCH; k > 0; k--) {
      Floats right[BLOCK_VECTORS];
      EACH(vectors) right[j] = load(b + column_offset(in, j * LANES));
      EACH(lane == PTO_LANE_I8 ? vectors : 0) right[j] = (Floats)((Words)right[j] ^ BYTE_OFFSETS);
      UNROLL for (int i = 0; i < rows; i++) {
        Floats left = load_repeated(a + i * a_stride);
        UNROLL for (int j = 0; j < vectors; j++) sum[i][j] =
            add_term(lane, sum[i][j], left, right[j]);
      }
      a++, b += PTO_PANEL;
    }
  }
  bool accumulate = g->accumulate, integers = pto_lane_has_integers(lane);
  int64_t cols = g->n - col;
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int j = 0; j < vectors; j++) {
      float *to = c + i * out.row_stride + column_offset(out, j * LANES);
      Floats v = sum[i][j];
      if (vectors > 1 || cols >= LANES) store(to, accumulate ? add_sums(integers, v, load(to)) : v);
      else store_some(to, accumulate ? add_sums(integers, v, load_some(to, cols)) : v, cols);
    }
  }
}

INLINE void gemm_strip(PtoGemm *g, PtoLane lane, int rows, int64_t row) {
  uint32_t first[BLOCK_ROWS];
  EACH(rows) first[j] = first_sum(lane, g->a + (row + j) * g->a_stride, g->k);
  int64_t col = 0;
  for (; col + BLOCK_COLS <= g->n; col += BLOCK_COLS)
    gemm_block(g, lane, rows, BLOCK_VECTORS, row, col, first);
  for (; col < g->n; col += LANES) gemm_block(g, lane, rows, 1, row, col, first);
}

INLINE void gemm_rows(PtoGemm *g, PtoLane lane) {
  for (int64_t row = 0, rows; row < g->m; row += rows) {
    // Eight rows go faster as four and four than as six and two.
    int64_t left = g->m - row;
    rows = left == 8 ? 4 : left >= BLOCK_ROWS ? BLOCK_ROWS : left >= 4 ? 4 : left >= 2 ? 2 : 1;
    switch (rows) {
    case BLOCK_ROWS: gemm_strip(g, lane, BLOCK_ROWS, row); break;
    case 4: gemm_strip(g, lane, 4, row); break;
    case 2: gemm_strip(g, lane, 2, row); break;
    default: gemm_strip(g, lane, 1, row); break;
    }
  }
}

static void gemm(PtoGemm *g) {
  if (g->lane == PTO_LANE_F32) gemm_rows(g, PTO_LANE_F32);
  else if (HAS_DOTS && g->lane == PTO_LANE_BF16) gemm_rows(g, PTO_LANE_BF16);
  else if (HAS_DOTS && g->lane == PTO_LANE_I8) gemm_rows(g, PTO_LANE_I8);
  else gemm_rows(g, PTO_LANE_I16);
}
