// Making and using masks of one bit an element, 32 elements at a time.
#include "tile/vector/element.h"

static PtoRows skip(PtoRows rows, int64_t bytes) {
  if (!rows.splat) rows.data += bytes;
  return rows;
}

// `cols` is a multiple of 32.
INLINE void compare_rows(bool integers, PtoComparison how, PtoRows mask, PtoRows a, PtoRows b,
                         int64_t rows, int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    const float *left = pto_row(a, r), *right = pto_row(b, r);
    for (int64_t c = 0; c < cols; c += 32) {
      uint32_t bits = 0;
      UNROLL for (int i = 0; i < 32; i += LANES) {
        Floats x = load(left + c + i), y = b.splat ? load_repeated(right) : load(right + c + i);
        bits |= lanes_set(integers ? HOLDS(how, (Ints)x, (Ints)y) : HOLDS(how, x, y)) << i;
      }
      memcpy((char *)pto_row(mask, r) + c / 8, &bits, sizeof bits);
    }
  }
}

static void compare(PtoComparison how, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                    int64_t rows, int64_t cols) {
  int64_t done = a->element == PTO_F32 || a->element == PTO_I32 ? cols / 32 * 32 : 0;
  UNROLL for (PtoComparison each = PTO_EQUAL; each <= PTO_AT_LEAST; each++) {
    if (each == how && a->element == PTO_F32) compare_rows(false, each, *mask, *a, *b, rows, done);
    if (each == how && a->element == PTO_I32) compare_rows(true, each, *mask, *a, *b, rows, done);
  }
  PtoRows rest[] = {skip(*mask, done / 8), skip(*a, 4 * done), skip(*b, 4 * done)};
  pto_kernels_reference.compare(how, &rest[0], &rest[1], &rest[2], rows, cols - done);
}

// Elements only move, so those of two bytes count as U16, and those of four as F32.
INLINE void select_words(PtoElement element, PtoRows dst, PtoRows mask, PtoRows a, PtoRows b,
                         int64_t rows, int64_t cols) {
  const int64_t size = size_of(element);
  for (int64_t r = 0; cols && r < rows; r++) {
    char *to = pto_row(dst, r), *x = pto_row(a, r), *y = pto_row(b, r);
    Floats first = splat_bits((uint32_t)pto_bits_load(element, y, 0));
    for (int64_t c = 0; c < cols; c += 32) {
      uint32_t word;
      memcpy(&word, (char *)pto_row(mask, r) + c / 8, sizeof word);
      UNROLL for (int i = 0; i < 32; i += LANES) {
        int64_t at = (c + i) * size;
        Ints chosen = (((Words){0} + 1) << (Words)(lane_numbers() + i) & word) != 0;
        Floats other = b.splat ? first : load_as(element, y + at);
        store_as(element, to + at, choose(chosen, load_as(element, x + at), other));
      }
    }
  }
}

static void select_rows(const PtoRows *dst, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                        int64_t rows, int64_t cols) {
  int64_t size = pto_bits(dst->element) / 8, done = size == 4 || size == 2 ? cols / 32 * 32 : 0;
  if (size == 4) select_words(PTO_F32, *dst, *mask, *a, *b, rows, done);
  else select_words(PTO_U16, *dst, *mask, *a, *b, rows, done);
  PtoRows rest[] = {skip(*dst, size * done), skip(*mask, done / 8), skip(*a, size * done),
                    skip(*b, size * done)};
  pto_kernels_reference.select(&rest[0], &rest[1], &rest[2], &rest[3], rows, cols - done);
}
