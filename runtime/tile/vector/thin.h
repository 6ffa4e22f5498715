// Matmuls with a few rows on the left. Their time is mostly that of reading the right factor, so
// it is read where it lies, and widened in registers. The rows of a go in groups, whose sums stay
// in registers; the first group brings each part of b into the cache for the others. This file has
// the case of a transposed b, and bands.h the other.
#include "tile/vector/bands.h"
#include "tile/vector/transpose.h"

enum {
  GROUP_ROWS = 4,
  SPAN = LANES == 16 ? 4 : 3, // vectors of sums for each row
  WIDE_SPAN = 4,              // the same if there are at most two rows
  LEAD = 768,                 // bytes by which prefetches run ahead in a stream
};

typedef struct {
  PtoElement element;
  int rows;      // a constant wherever it is used, as `element` is
  PtoRows a, c;  // from the group's first row
  int64_t first; // that row
} Group;

typedef Floats Sums[GROUP_ROWS][WIDE_SPAN];

// Calls `function` for each group of `m` rows. Five or six go faster as three and the rest.
#define FOR_GROUPS(start, m, function, ...)                                                        \
  for (Group g = (start); g.first < (m); g.first += g.rows) {                                      \
    int64_t rest = (m) - g.first;                                                                  \
    if (rest == 1) g.rows = 1, function(g, __VA_ARGS__);                                           \
    else if (rest == 2) g.rows = 2, function(g, __VA_ARGS__);                                      \
    else if (rest == GROUP_ROWS || rest > 6) g.rows = GROUP_ROWS, function(g, __VA_ARGS__);        \
    else g.rows = 3, function(g, __VA_ARGS__);                                                     \
    g.a.data = pto_row(g.a, g.rows), g.c.data = pto_row(g.c, g.rows);                              \
  }

// With so little work for each cache line, the processor runs far enough ahead by itself.
INLINE bool needs_prefetch(Group g) { return g.rows > 1 || g.element != PTO_F32; }

// There is a vector of sums for each row of a and each of `span` rows of b.

INLINE void add_dots(Group g, int span, Sums sums, const char *const *b, int64_t k, int64_t count) {
  Floats right[WIDE_SPAN];
  UNROLL for (int j = 0; j < span; j++) right[j] =
      load_factor(g.element, b[j] + k * size_of(g.element), count);
  UNROLL for (int i = 0; i < g.rows; i++) {
    Floats left = load((float *)pto_row(g.a, i) + k);
    UNROLL for (int j = 0; j < span; j++) sums[i][j] =
        add_term(widened_lane(g.element), sums[i][j], left, right[j]);
  }
  end_step();
}

// The totals of four vectors, in the first four lanes.
INLINE Floats totals_of(bool pairs, const Floats sums[WIDE_SPAN]) {
  Floats x = add_sums(pairs, ZIP(sums[0], sums[2], 0), ZIP(sums[0], sums[2], 2));
  Floats y = add_sums(pairs, ZIP(sums[1], sums[3], 0), ZIP(sums[1], sums[3], 2));
  Floats fours = add_sums(pairs, ZIP(x, y, 0), ZIP(x, y, 2)), totals = fours;
  UNROLL for (int first = 4; first < LANES; first += 4) {
    Floats other = fours;
    UNROLL for (int lane = 0; lane < 4; lane++) other[lane] = fours[first + lane];
    totals = add_sums(pairs, totals, other);
  }
  return totals;
}

// The rows of b lie `apart`, so that each continues a long stream of its own. A single group
// prefetches just ahead; several share the prefetching of the next rows.
INLINE void make_dots(Group g, const PtoThin *t, int64_t col, int64_t apart) {
  const int span = g.rows <= 2 ? WIDE_SPAN : SPAN;
  const int64_t size = size_of(g.element), depth = t->k, step = CACHE_LINE / size;
  const char *b[WIDE_SPAN];
  int64_t cols[WIDE_SPAN];
  UNROLL for (int j = 0; j < span; j++) {
    cols[j] = col + j * apart < t->n ? col + j * apart : col;
    b[j] = pto_row(t->b, cols[j]);
  }
  ptrdiff_t ahead = t->b.stride, advance = CACHE_LINE;
  if (g.rows < t->m) {
    ahead += depth * size * g.first / t->m;
    advance = (CACHE_LINE * g.rows + t->m - 1) / t->m;
  } else if (ahead == depth * size) {
    ahead = LEAD;
  }
  Sums sums = {0};
  int64_t k = 0;
  for (; k + step <= depth; k += step, ahead += advance) {
    UNROLL for (int j = 0; j < span && needs_prefetch(g); j++)
        __builtin_prefetch(b[j] + ahead, 0, 2);
    _Pragma("GCC unroll 4") for (int64_t part = 0; part < step; part += LANES)
        add_dots(g, span, sums, b, k + part, LANES);
  }
  for (; k + LANES <= depth; k += LANES) add_dots(g, span, sums, b, k, LANES);
  if (k < depth) add_dots(g, span, sums, b, k, depth - k);
  UNROLL for (int i = 0; i < g.rows; i++) {
    Words totals = (Words)totals_of(g.element == PTO_I8, sums[i]);
    UNROLL for (int j = 0; j < span; j++)((uint32_t *)pto_row(g.c, i))[cols[j]] = totals[j];
  }
}

INLINE void thin_transposed(PtoElement element, const PtoThin *t) {
  Group start = {element, .a = t->a, .c = t->c};
  const int64_t span = t->m <= 2 ? WIDE_SPAN : SPAN, apart = (t->n + span - 1) / span;
  for (int64_t col = 0; col < apart; col++) FOR_GROUPS(start, t->m, make_dots, t, col, apart)
}

static void thin(const PtoThin *t) {
  if (t->transposed) FOR_FACTOR(t->b.element, thin_transposed, t)
  else FOR_FACTOR(t->b.element, bands_of, t)
}
