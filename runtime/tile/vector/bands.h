// Matmuls of a few rows with a b whose rows run along n. A band of b's rows is read side by side,
// scaled, and added to sums that are laid out in the order of their use.
#include "tile/vector/terms.h"

enum {
  BAND_ROWS = 8,    // of b: more would evict each other, and fewer would update the sums oftener
  SUM_ROWS = 6,     // of a, whose sums fit in registers; more go as two groups
  PAIR = 2 * LANES, // columns
  BAND_LEAD = 384,  // bytes by which prefetches run ahead in a row
};

typedef struct {
  PtoElement element;
  const char *data;
  ptrdiff_t stride, ahead;
} Band;

// Two bf16 in a word widen with a shift and a mask, which deals the columns to the vectors in turn.
INLINE void load_pair(PtoElement element, const char *from, Floats pair[2]) {
  if (element == PTO_BF16) {
    Words both = (Words)load(from);
    pair[0] = (Floats)(both << 16), pair[1] = (Floats)(both & 0xffff0000);
  } else {
    UNROLL for (int j = 0; j < 2; j++) pair[j] =
        load_factor(element, from + j * LANES * size_of(element), LANES);
  }
}

// Adds BAND_ROWS terms to a pair of sums for each of `rows` rows.
INLINE void add_band(int rows, Floats *kept, const float scales[BAND_ROWS][SUM_ROWS], Band b) {
  Floats sums[SUM_ROWS][2], right[2];
  UNROLL for (int i = 0; i < 2 * rows; i++) sums[i / 2][i % 2] = kept[i];
  UNROLL for (int k = 0; k < BAND_ROWS; k++) {
    __builtin_prefetch(b.data + b.ahead, 0, 2);
    load_pair(b.element, b.data, right);
    UNROLL for (int i = 0; i < rows; i++) {
      Floats left = load_repeated(&scales[k][i]);
      UNROLL for (int j = 0; j < 2; j++) sums[i][j] =
          add_term(widened_lane(b.element), sums[i][j], left, right[j]);
    }
    b.data += b.stride;
    __asm__("" : "+r"(b.data)); // one pointer, not one for each row
    end_step();
  }
  UNROLL for (int i = 0; i < 2 * rows; i++) kept[i] = sums[i / 2][i % 2];
}

// Where a pair of columns or a band overhangs b, a copy with zeros stands in for it.
static Band padded_band(Band b, Floats spare[BAND_ROWS][2], int64_t rows, int64_t cols) {
  memset(spare, 0, sizeof(Floats[BAND_ROWS][2]));
  for (int64_t k = 0; k < rows; k++)
    memcpy(spare[k], b.data + k * b.stride, (size_t)(cols * size_of(b.element)));
  return (Band){b.element, (const char *)spare, sizeof *spare, 0};
}

INLINE void add_bands(PtoElement element, int rows, const PtoThin *t) {
  const int64_t n = t->n, size = size_of(element), groups = t->m > rows ? 2 : 1;
  float scales[2][BAND_ROWS][SUM_ROWS];
  Floats spare[BAND_ROWS][2];
  for (int64_t first = 0; first < t->k; first += BAND_ROWS) {
    int64_t terms = t->k - first < BAND_ROWS ? t->k - first : BAND_ROWS;
    for (int64_t i = 0; i < groups * rows; i++) {
      const float *a = (float *)pto_row(t->a, i < t->m ? i : 0) + first;
      UNROLL for (int k = 0; k < BAND_ROWS; k++) memcpy(&scales[i / rows][k][i % rows], a + k, 4);
    }
    const ptrdiff_t stride = t->b.stride;
    const ptrdiff_t next = BAND_ROWS * stride + (n * size > BAND_LEAD ? BAND_LEAD - n * size : 0);
    const char *data = pto_row(t->b, first);
    Floats *sums = t->spare;
    for (int64_t col = 0; col < n; col += PAIR) {
      Band b = {element, data + col * size, stride,
                (n - col) * size > BAND_LEAD ? BAND_LEAD : next};
      if (__builtin_expect(terms < BAND_ROWS || n - col < PAIR, 0))
        b = padded_band(b, spare, terms, n - col < PAIR ? n - col : PAIR), b.element = element;
      for (int64_t group = 0; group < groups; group++, sums += 2 * rows)
        add_band(rows, sums, scales[group], b);
    }
  }
}

INLINE void bands_of(PtoElement element, const PtoThin *t) {
  const int64_t rows = t->m > SUM_ROWS ? (t->m + 1) / 2 : t->m;
  const int64_t all_rows = t->m > SUM_ROWS ? 2 * rows : rows;
  memset(t->spare, 0, (size_t)((t->n + PAIR - 1) / PAIR * all_rows) * sizeof(Floats[2]));
  switch (rows) {
  case 1: add_bands(element, 1, t); break;
  case 2: add_bands(element, 2, t); break;
  case 3: add_bands(element, 3, t); break;
  case 4: add_bands(element, 4, t); break;
  case 5: add_bands(element, 5, t); break;
  default: add_bands(element, SUM_ROWS, t); break;
  }
  for (int64_t i = 0; i < t->m; i++) {
    for (int64_t col = 0; col < t->n; col += PAIR) {
      const uint32_t *restrict from = (uint32_t *)t->spare + col * all_rows + i * PAIR;
      uint32_t *restrict to = (uint32_t *)pto_row(t->c, i) + col;
      UNROLL for (int j = 0; j < PAIR; j++) to[j] =
          from[element == PTO_BF16 ? j / 2 + j % 2 * LANES : j];
    }
  }
}
