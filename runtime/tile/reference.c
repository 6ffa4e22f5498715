// The plain kernels: they define the results, and serve what the vector kernels do not.
#include "tile/kernels.h"
#include "tile/view.h"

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

static void round_rows(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                       PtoRound mode) {
  for (int64_t r = 0; r < rows; r++)
    for (int64_t c = 0; c < cols; c++)
      ((float *)pto_row(*dst, r))[c] = (float)pto_round(((float *)pto_row(*src, r))[c], mode);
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
  else if (element == PTO_I32)
    ((int32_t *)dst)[i] =
        (int32_t)pto_function_integer(f, ((const int32_t *)a)[j], ((const int32_t *)b)[k], false);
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
  int8_t quad[4];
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

static Lane add_term(PtoLane lane, Lane sum, Lane a, Lane b) {
  for (int i = 0; i < pto_lane_terms(lane); i++) {
    Lane x = {.pair = {0, a.pair[i % 2]}}, y = {.pair = {0, b.pair[i % 2]}};
    switch (lane) {
    case PTO_LANE_F32: sum.real = fmaf(a.real, b.real, sum.real); break;
    case PTO_LANE_BF16: sum.real = fmaf(x.real, y.real, sum.real); break;
    case PTO_LANE_I16: sum.bits += (uint32_t)(a.pair[i] * b.pair[i]); break;
    case PTO_LANE_I8: sum.bits += (uint32_t)(a.quad[i] * b.quad[i]); break;
    }
  }
  return sum;
}

static bool multiplies(PtoLane lane) { return (void)lane, true; }

static void pack(PtoLane lane, const PtoPanels *dst, const PtoRows *src, int64_t rows,
                 int64_t cols) {
  static const PtoElement terms[] = {PTO_F32, PTO_I16, PTO_BF16, PTO_I8};
  int64_t step = pto_lane_terms(lane);
  for (int64_t r = 0; r < pto_round_up(rows, step); r++)
    for (int64_t c = 0; c < cols; c++)
      pto_bits_store(
          terms[lane], at(*dst, r / step, c), r % step,
          r < rows ? converted(&(PtoRows){.element = terms[lane]}, src, r, c, (PtoCast){0}) : 0);
}

static float unfolded(const PtoUnfold *u, int64_t row, int64_t col) {
  int32_t offset =
      u->taps[col / PTO_PANEL * u->tap_count + row % u->tap_count].offsets[col % PTO_PANEL];
  return offset < 0 ? 0 : u->planes[row / u->tap_count * u->plane_stride + offset];
}

static void unfold(const PtoUnfold *u) {
  for (int64_t row = 0; row < u->channels * u->tap_count; row++)
    for (int64_t col = 0; col < u->panels * PTO_PANEL; col++)
      *at(u->dst, row, col) = unfolded(u, row, col);
}

static void filter(const PtoUnfold *u, const float *weights, float *dst, int64_t count) {
  for (int64_t col = 0; col < count; col++) {
    dst[col] = 0;
    for (int64_t row = 0; row < u->channels * u->tap_count; row++)
      dst[col] = fmaf(weights[row], unfolded(u, row, col), dst[col]);
  }
}

static void thin(const PtoThin *t) {
  for (int64_t i = 0; i < t->m; i++) {
    for (int64_t j = 0; j < t->n; j++) {
      Lane sum = {0};
      for (int64_t k = 0; k < t->k; k++)
        sum = add_term(t->b.element == PTO_I8 ? PTO_LANE_I16 : PTO_LANE_F32, sum,
                       lane_at((float *)pto_row(t->a, i) + k),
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
        sum = add_term(g->lane, sum, lane_at(g->a + i * g->a_stride + k), lane_at(at(g->b, k, j)));
      if (g->accumulate && pto_lane_has_integers(g->lane)) sum.bits += lane_at(at(g->c, i, j)).bits;
      else if (g->accumulate) sum.real += *at(g->c, i, j);
      memcpy(at(g->c, i, j), &sum, sizeof sum);
    }
  }
}

static bool precedes(const PtoSort *s, int32_t first, int32_t second) {
  PtoElement element = s->integers ? PTO_I32 : PTO_F32;
  uint64_t a = pto_bits_load(element, s->keys, first), b = pto_bits_load(element, s->keys, second);
  return s->descending ? pto_beats(PTO_FN_MAX, element, a, b)
                       : pto_beats(PTO_FN_MAX, element, b, a);
}

// Merges runs of doubling length.
static void sort(const PtoSort *s) {
  int32_t *order = s->spare, *merged = s->spare + s->count;
  for (int32_t i = 0; i < s->count; i++) order[i] = i;
  for (int64_t run = 1; run < s->count; run *= 2) {
    for (int64_t first = 0; first < s->count; first += 2 * run) {
      int64_t middle = pto_min(first + run, s->count), end = pto_min(middle + run, s->count);
      for (int64_t i = first, j = middle, to = first; to < end; to++)
        merged[to] =
            i == middle || (j < end && precedes(s, order[j], order[i])) ? order[j++] : order[i++];
    }
    memcpy(order, merged, (size_t)s->count * sizeof *order);
  }
  memcpy(s->positions, order, (size_t)s->wanted * sizeof *order);
}

const PtoKernels pto_kernels_reference = {
    "reference",        convert, transpose, round_rows, spread, stream,     map,  fold, compare,
    select_rows,        boxes,   pack,      unfold,     filter, multiplies, thin, gemm, sort,
    pto_fused_reference};
