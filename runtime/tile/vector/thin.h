// Products with a few rows on the left. Their time is that of reading the right factor, so it is
// read once, where it lies: a patch of it is widened into registers, and serves every row.
#include "tile/vector/terms.h"
#include "tile/vector/transpose.h"

enum { PATCH_ROWS = 4, PATCH_VECTORS = 3, PATCH_COLS = PATCH_VECTORS * LANES };

typedef struct {
  PtoElement element;
  bool transposed;
  int64_t m;
  PtoRows a, c;
  const char *b[PATCH_ROWS];
  ptrdiff_t ahead; // from a row of b to one that is read later
  Floats (*sums)[PATCH_ROWS];
} Sweep;

// `rows` rows of b from column `col`. If `vectors` is 1, it has `count` elements.
INLINE void thin_patch(const Sweep *s, int rows, int vectors, int64_t col, int64_t count) {
  const bool pairs = s->element == PTO_AS_I8;
  const int64_t size = size_of(s->element);
  Floats b[PATCH_ROWS][PATCH_VECTORS];
  UNROLL for (int r = 0; r < rows; r++) {
    const char *from = s->b[r] + col * size;
    UNROLL for (int64_t byte = 0; byte < size * vectors * LANES; byte += CACHE_LINE)
        __builtin_prefetch(from + s->ahead + byte, 0, 2);
    UNROLL for (int j = 0; j < vectors; j++) b[r][j] =
        load_factor(s->element, from + size * j * LANES, count);
  }
  for (int64_t i = 0; i < s->m; i++) {
    const float *a = pto_row(s->a, i);
    Floats v[PATCH_VECTORS];
    if (s->transposed) {
      UNROLL for (int j = 0; j < vectors; j++) v[j] = load(a + col + j * LANES);
      UNROLL for (int r = 0; r < rows; r++) {
        Floats sum = s->sums[i][r];
        UNROLL for (int j = 0; j < vectors; j++) sum = add_term(pairs, sum, v[j], b[r][j]);
        s->sums[i][r] = sum;
      }
    } else {
      float *c = (float *)pto_row(s->c, i) + col;
      UNROLL for (int j = 0; j < vectors; j++) v[j] = load(c + j * LANES);
      UNROLL for (int r = 0; r < rows; r++) {
        Floats left = load_repeated(a + r);
        UNROLL for (int j = 0; j < vectors; j++) v[j] = add_term(pairs, v[j], left, b[r][j]);
      }
      UNROLL for (int j = 0; j < vectors; j++) store(c + j * LANES, v[j]);
    }
  }
}

INLINE void thin_sweep(const Sweep *s, int rows, int64_t cols) {
  int64_t col = 0;
  for (; col + PATCH_COLS <= cols; col += PATCH_COLS)
    thin_patch(s, rows, PATCH_VECTORS, col, LANES);
  for (; col + LANES <= cols; col += LANES) thin_patch(s, rows, 1, col, LANES);
  if (col < cols) thin_patch(s, rows, 1, col, cols - col);
}

INLINE Sweep sweep_of(PtoElement element, bool transposed, const PtoThin *t, int64_t m) {
  return (Sweep){element, transposed, m, t->a, t->c, .ahead = PATCH_ROWS * t->b.stride};
}

// Each row of b is scaled, and added to each row of c.
INLINE void thin_by_rows(PtoElement element, const PtoThin *t) {
  Sweep s = sweep_of(element, false, t, t->m);
  const int64_t n = t->n, depth = t->k;
  for (int64_t i = 0; i < s.m; i++)
    for (int64_t col = 0; col < n; col += LANES) store((float *)pto_row(s.c, i) + col, splat(0));
  int64_t k = 0;
  for (; k + PATCH_ROWS <= depth; k += PATCH_ROWS, s.a.data += PATCH_ROWS * sizeof(float)) {
    UNROLL for (int r = 0; r < PATCH_ROWS; r++) s.b[r] = pto_row(t->b, k + r);
    thin_sweep(&s, PATCH_ROWS, n);
  }
  for (; k < depth; k++, s.a.data += sizeof(float)) {
    s.b[0] = pto_row(t->b, k);
    thin_sweep(&s, 1, n);
  }
}

// Stores the totals of four vectors.
INLINE void store_totals(bool pairs, float *to, const Floats sums[PATCH_ROWS]) {
  Floats x = add_sums(pairs, ZIP(sums[0], sums[2], 0), ZIP(sums[0], sums[2], 2));
  Floats y = add_sums(pairs, ZIP(sums[1], sums[3], 0), ZIP(sums[1], sums[3], 2));
  Floats groups = add_sums(pairs, ZIP(x, y, 0), ZIP(x, y, 2)), totals = groups;
  UNROLL for (int group = 4; group < LANES; group += 4) {
    Floats other = groups;
    UNROLL for (int lane = 0; lane < 4; lane++) other[lane] = groups[group + lane];
    totals = add_sums(pairs, totals, other);
  }
  memcpy(to, &totals, PATCH_ROWS * sizeof *to);
}

// Each element of c is the product of a row of a and a row of b.
INLINE void thin_by_dots(PtoElement element, const PtoThin *t, int64_t m) {
  Floats sums[PTO_THIN_ROWS][PATCH_ROWS];
  Sweep s = sweep_of(element, true, t, m);
  s.sums = sums;
  for (int64_t i = 0; i < m; i++) UNROLL for (int r = 0; r < PATCH_ROWS; r++) sums[i][r] = splat(0);
  for (int64_t col = 0; col < t->n; col += PATCH_ROWS) {
    UNROLL for (int r = 0; r < PATCH_ROWS; r++) s.b[r] =
        pto_row(t->b, col + r < t->n ? col + r : col);
    thin_sweep(&s, PATCH_ROWS, t->k);
    for (int64_t i = 0; i < m; i++) {
      store_totals(element == PTO_AS_I8, (float *)pto_row(s.c, i) + col, sums[i]);
      UNROLL for (int r = 0; r < PATCH_ROWS; r++) sums[i][r] = splat(0);
    }
  }
}

INLINE void thin_of(PtoElement element, const PtoThin *t) {
  if (!t->transposed) thin_by_rows(element, t);
  else if (t->m == 1) thin_by_dots(element, t, 1); // whose sums stay in registers
  else thin_by_dots(element, t, t->m);
}

static void thin(const PtoThin *t) { FOR_FACTOR(t->b.element, thin_of, t) }
