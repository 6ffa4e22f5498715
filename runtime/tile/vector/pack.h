// Packing the right factor of a product into panels.
#include "tile/vector/terms.h"

// A few rows at a time: enough to keep several misses in flight, and few enough for the processor's
// prefetcher to follow each.
enum { PACKED_ROWS = 8 };

INLINE void pack_vector(PtoElement element, float *to, PtoRows src, int64_t row, int64_t rows,
                        int64_t col, int64_t count) {
  const char *from = (char *)pto_row(src, row) + col * size_of(element);
  Floats v = load_factor(element, from, count);
  if (element == PTO_I8) {
    Floats next = row + 1 < rows ? load_factor(element, from + src.stride, count) : splat(0);
    v = (Floats)(((Words)v & 0xffff) | (Words)next << 16);
  }
  if (count == LANES) store(to, v);
  else store_some(to, v, count);
}

INLINE void pack_rows(PtoElement element, PtoPanels dst, PtoRows src, int64_t rows, int64_t cols) {
  const int64_t step = element == PTO_I8 ? 2 : 1;
  for (int64_t first = 0; first < rows; first += PACKED_ROWS) {
    int64_t end = first + PACKED_ROWS < rows ? first + PACKED_ROWS : rows;
    float *panel = dst.data + first / step * dst.row_stride;
    for (int64_t col = 0; col < cols; col += PTO_PANEL, panel += dst.panel_stride) {
      float *to = panel;
      for (int64_t row = first; row < end; row += step, to += dst.row_stride) {
        __builtin_prefetch((char *)pto_row(src, row + PACKED_ROWS) + col * size_of(element));
        if (col + PTO_PANEL <= cols) {
          UNROLL for (int j = 0; j < PTO_PANEL; j += LANES)
              pack_vector(element, to + j, src, row, rows, col + j, LANES);
        } else {
          for (int64_t j = 0, left = cols - col; left > 0; j += LANES, left -= LANES)
            pack_vector(element, to + j, src, row, rows, col + j, left < LANES ? left : LANES);
        }
      }
    }
  }
}

static void pack(const PtoPanels *dst, const PtoRows *src, int64_t rows, int64_t cols) {
  FOR_FACTOR(src->element, pack_rows, *dst, *src, rows, cols)
}
