// The plain kernels: they define the results, and serve what the vector kernels do not.
#include "tile/kernels.h"

#include <math.h>
#include <string.h>

static void stream(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t bytes) {
  for (int64_t r = 0; r < rows; r++) memmove(pto_row(*dst, r), pto_row(*src, r), (size_t)bytes);
}

static uint64_t converted(const PtoRows *dst, const PtoRows *src, int64_t r, int64_t c,
                          PtoCast cast) {
  uint64_t bits = pto_bits_load(src->element, pto_row(*src, r), c);
  return pto_bits_convert(dst->element, src->element, bits, cast);
}

static void convert(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast) {
  for (int64_t r = 0; r < rows; r++)
    for (int64_t c = 0; c < cols; c++)
      pto_bits_store(dst->element, pto_row(*dst, r), c, converted(dst, src, r, c, cast));
}

static void transpose(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                      PtoCast cast) {
  for (int64_t r = 0; r < rows; r++)
    for (int64_t c = 0; c < cols; c++)
      pto_bits_store(dst->element, pto_row(*dst, c), r, converted(dst, src, r, c, cast));
}

static void spread(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    uint64_t bits = pto_bits_load(src->element, pto_row(*src, r), 0);
    for (int64_t c = 0; c < cols; c++) pto_bits_store(dst->element, pto_row(*dst, r), c, bits);
  }
}

// dst[i] = f(a[j], b[k])
static void apply(PtoFunction f, PtoElement element, void *dst, int64_t i, const void *a, int64_t j,
                  const void *b, int64_t k) {
  if (element == PTO_F32)
    ((float *)dst)[i] = pto_function_real(f, ((const float *)a)[j], ((const float *)b)[k]);
  else
    ((int64_t *)dst)[i] = pto_function_integer(f, ((const int64_t *)a)[j], ((const int64_t *)b)[k],
                                               element == PTO_U64);
}

static void map(PtoFunction f, const PtoRows *dst, const PtoRows *a, const PtoRows *b, int64_t rows,
                int64_t cols) {
  // Backwards, in case a repeated element is the first of dst's row.
  for (int64_t r = 0; r < rows; r++)
    for (int64_t c = cols; c--;)
      apply(f, dst->element, pto_row(*dst, r), c, pto_row(*a, r), a->splat ? 0 : c, pto_row(*b, r),
            b->splat ? 0 : c);
}

static void fold(PtoFunction f, const PtoRows *dst, const PtoRows *src, int64_t rows,
                 int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    union {
      float real;
      int64_t integer;
    } result;
    size_t size = (size_t)pto_bits(src->element) / 8;
    memcpy(&result, pto_row(*src, r), size);
    for (int64_t c = 1; c < cols; c++)
      apply(f, src->element, &result, 0, &result, 0, pto_row(*src, r), c);
    memcpy(pto_row(*dst, r), &result, size);
  }
}

static void compare(PtoComparison how, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                    int64_t rows, int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    uint8_t *bits = pto_row(*mask, r), byte = 0;
    for (int64_t c = 0; c < cols; c++) {
      uint64_t x = pto_bits_load(a->element, pto_row(*a, r), c);
      uint64_t y = pto_bits_load(b->element, pto_row(*b, r), b->splat ? 0 : c);
      byte |= pto_compare(how, a->element, x, y) << c % 8;
      if (c % 8 == 7 || c == cols - 1) bits[c / 8] = byte, byte = 0;
    }
  }
}

static void select_rows(const PtoRows *dst, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                        int64_t rows, int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    const uint8_t *bits = pto_row(*mask, r);
    for (int64_t c = 0; c < cols; c++) {
      const PtoRows *from = bits[c / 8] >> c % 8 & 1 ? a : b;
      pto_bits_store(dst->element, pto_row(*dst, r), c,
                     pto_bits_load(dst->element, pto_row(*from, r), from->splat ? 0 : c));
    }
  }
}

static float *at(PtoPanels matrix, int64_t row, int64_t col) {
  return matrix.data + row * matrix.row_stride + col / PTO_PANEL * matrix.panel_stride +
         col % PTO_PANEL;
}

static bool boxes(const PtoBoxes *each) {
  (void)each;
  return false;
}

// An element of a factor, or a sum of products.
typedef union {
  float real;
  int16_t pair[2];
  uint32_t bits;
} Lane;

static Lane lane_at(const float *from) {
  Lane lane;
  memcpy(&lane, from, sizeof lane);
  return lane;
}

static Lane widened(PtoRows rows, int64_t row, int64_t col) {
  uint64_t bits = pto_bits_load(rows.element, pto_row(rows, row), col);
  if (rows.element == PTO_I8) return (Lane){.pair = {(int16_t)pto_bits_to_integer(PTO_I8, bits)}};
  return (Lane){.bits = (uint32_t)pto_bits_convert(PTO_F32, rows.element, bits, (PtoCast){0})};
}

static Lane add_term(bool pairs, Lane sum, Lane a, Lane b) {
  if (!pairs) return (Lane){fmaf(a.real, b.real, sum.real)};
  return (Lane){.bits = sum.bits + (uint32_t)(a.pair[0] * b.pair[0] + a.pair[1] * b.pair[1])};
}

static void pack(const PtoPanels *dst, const PtoRows *src, int64_t rows, int64_t cols) {
  int64_t step = src->element == PTO_I8 ? 2 : 1;
  for (int64_t r = 0; r < rows; r += step) {
    for (int64_t c = 0; c < cols; c++) {
      Lane lane = widened(*src, r, c);
      if (step == 2 && r + 1 < rows) lane.pair[1] = widened(*src, r + 1, c).pair[0];
      memcpy(at(*dst, r / step, c), &lane, sizeof lane);
    }
  }
}

static void thin(const PtoThin *t) {
  for (int64_t i = 0; i < t->m; i++) {
    for (int64_t j = 0; j < t->n; j++) {
      Lane sum = {0};
      for (int64_t k = 0; k < t->k; k++)
        sum = add_term(t->b.element == PTO_I8, sum, lane_at((float *)pto_row(t->a, i) + k),
                       t->transposed ? widened(t->b, j, k) : widened(t->b, k, j));
      memcpy((float *)pto_row(t->c, i) + j, &sum, sizeof sum);
    }
  }
}

static void gemm(PtoGemm *g) {
  for (int64_t i = 0; i < g->m; i++) {
    for (int64_t j = 0; j < g->n; j++) {
      Lane sum = {0};
      for (int64_t k = 0; k < g->k; k++)
        sum = add_term(g->pairs, sum, lane_at(g->a + i * g->a_stride + k), lane_at(at(g->b, k, j)));
      if (g->accumulate && g->pairs) sum.bits += lane_at(at(g->c, i, j)).bits;
      else if (g->accumulate) sum.real += *at(g->c, i, j);
      memcpy(at(g->c, i, j), &sum, sizeof sum);
    }
  }
}

const PtoKernels pto_kernels_reference = {
    "reference", convert,     transpose, spread, stream, map,  fold,
    compare,     select_rows, boxes,     pack,   thin,   gemm, pto_fused_reference};
