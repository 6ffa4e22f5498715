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
  if (element == PTO_AS_F32)
    ((float *)dst)[i] = pto_function_real(f, ((const float *)a)[j], ((const float *)b)[k]);
  else
    ((int64_t *)dst)[i] = pto_function_integer(f, ((const int64_t *)a)[j], ((const int64_t *)b)[k],
                                               element == PTO_AS_U64);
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

static void gemm(const PtoGemm *g) {
  for (int64_t i = 0; i < g->m; i++) {
    for (int64_t j = 0; j < g->n; j++) {
      float sum = 0;
      for (int64_t k = 0; k < g->k; k++)
        sum = fmaf(g->a[i * g->a_stride + k], *at(g->b, k, j), sum);
      *at(g->c, i, j) = g->accumulate ? sum + *at(g->c, i, j) : sum;
    }
  }
}

const PtoKernels pto_kernels_reference = {"reference", convert, transpose, spread,      stream,
                                          map,         fold,    compare,   select_rows, gemm};
