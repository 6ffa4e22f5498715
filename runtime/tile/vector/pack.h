// Packing the right factor of a matmul into panels.
#include "tile/vector/terms.h"

// A few rows at a time: enough to keep several misses in flight, and few enough for the processor's
// prefetcher to follow each.
enum { PACKED_ROWS = 8 };

INLINE void pack_vector(PtoElement element, PtoLane lane, float *to, PtoRows src, int64_t row,
                        int64_t rows, int64_t col, int64_t count) {
  const char *from = (char *)pto_row(src, row) + col * size_of(element);
  const int terms = pto_lane_terms(lane), bits = 32 / terms;
  Words all = {0};
  EACH(terms) {
    if (j && row + j >= rows) break;
    Words term = (Words)load_factor(element, from + j * src.stride, count);
    term = lane == PTO_LANE_BF16 ? term >> bits : term & (UINT32_MAX >> (32 - bits));
    all |= term << j * bits;
  }
  Floats v = (Floats)all;
  if (count == LANES) store(to, v);
  else store_some(to, v, count);
}

INLINE void pack_rows(PtoElement element, PtoLane lane, PtoPanels dst, PtoRows src, int64_t rows,
                      int64_t cols) {
  const int64_t step = pto_lane_terms(lane);
  for (int64_t first = 0; first < rows; first += PACKED_ROWS) {
    int64_t end = first + PACKED_ROWS < rows ? first + PACKED_ROWS : rows;
    float *panel = dst.data + first / step * dst.row_stride;
    for (int64_t col = 0; col < cols; col += PTO_PANEL, panel += dst.panel_stride) {
      float *to = panel;
      for (int64_t row = first; row < end; row += step, to += dst.row_stride) {
        EACH(step)
        __builtin_prefetch((char *)pto_row(src, row + j + PACKED_ROWS) + col * size_of(element));
        if (col + PTO_PANEL <= cols) {
          UNROLL for (int j = 0; j < PTO_PANEL; j += LANES)
              pack_vector(element, lane, to + j, src, row, rows, col + j, LANES);
        } else {
          for (int64_t j = 0, left = cols - col; left > 0; j += LANES, left -= LANES)
            pack_vector(element, lane, to + j, src, row, rows, col + j,
                        left < LANES ? left : LANES);
        }
      }
    }
  }
}

static void pack(PtoLane lane, const PtoPanels *dst, const PtoRows *src, int64_t rows,
                 int64_t cols) {
#define PACK(element, lane) pack_rows(element, lane, *dst, *src, rows, cols)
  if (HAS_DOTS && lane == PTO_LANE_BF16) PACK(PTO_BF16, PTO_LANE_BF16);
  else if (HAS_DOTS && lane == PTO_LANE_I8) PACK(PTO_I8, PTO_LANE_I8);
  else if (lane == PTO_LANE_I16) PACK(PTO_I8, PTO_LANE_I16);
  else if (src->element == PTO_BF16) PACK(PTO_BF16, PTO_LANE_F32);
  else if (src->element == PTO_F16) PACK(PTO_F16, PTO_LANE_F32);
  else PACK(PTO_F32, PTO_LANE_F32);
#undef PACK
}
