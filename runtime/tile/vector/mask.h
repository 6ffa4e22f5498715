// Making and using masks of one bit an element, 32 elements at a time.
#include "tile/vector/simd.h"

INLINE Words lane_bits(int first) {
  static const uint32_t bits[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                    256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  return (Words)load(bits) << first;
}

static PtoRows skip(PtoRows rows, int64_t bytes) {
  if (!rows.splat) rows.data += bytes;
  return rows;
}

INLINE Ints holds(PtoComparison how, Floats a, Floats b) {
  switch (how) {
  case PTO_EQUAL: return a == b;
  case PTO_UNEQUAL: return a != b;
  case PTO_LESS: return a < b;
  case PTO_AT_MOST: return a <= b;
  case PTO_GREATER: return a > b;
  default: return a >= b;
  }
}

static void compare(PtoComparison how, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                    int64_t rows, int64_t cols) {
  int64_t done = a->element == PTO_F32 ? cols / 32 * 32 : 0;
  for (int64_t r = 0; r < rows; r++) {
    const float *x = pto_row(*a, r), *y = pto_row(*b, r);
    for (int64_t c = 0; c < done; c += 32) {
      Ints bits = {0};
      UNROLL for (int i = 0; i < 32; i += LANES) {
        bits |= holds(how, load(x + c + i), b->splat ? splat(*y) : load(y + c + i)) &
                (Ints)lane_bits(i);
      }
      memcpy((char *)pto_row(*mask, r) + c / 8, &(int32_t){merge_lanes(bits)}, 4);
    }
  }
  PtoRows rest[] = {skip(*mask, done / 8), skip(*a, 4 * done), skip(*b, 4 * done)};
  pto_kernels_reference.compare(how, &rest[0], &rest[1], &rest[2], rows, cols - done);
}

static void select_rows(const PtoRows *dst, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                        int64_t rows, int64_t cols) {
  int64_t done = pto_bits(dst->element) == 32 ? cols / 32 * 32 : 0;
  for (int64_t r = 0; done && r < rows; r++) {
    float *to = pto_row(*dst, r), *x = pto_row(*a, r), *y = pto_row(*b, r);
    Words first = (Words){0} + (uint32_t)pto_bits_load(PTO_U32, y, 0);
    for (int64_t c = 0; c < done; c += 32) {
      uint32_t word = (uint32_t)pto_bits_load(PTO_U32, pto_row(*mask, r), c / 32);
      UNROLL for (int i = 0; i < 32; i += LANES) {
        store(to + c + i, choose((lane_bits(i) & word) != 0, load(x + c + i),
                                 b->splat ? (Floats)first : load(y + c + i)));
      }
    }
  }
  PtoRows rest[] = {skip(*dst, 4 * done), skip(*mask, done / 8), skip(*a, 4 * done),
                    skip(*b, 4 * done)};
  pto_kernels_reference.select(&rest[0], &rest[1], &rest[2], &rest[3], rows, cols - done);
}
