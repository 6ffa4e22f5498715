// Copies to and from the chip's boxed layouts. A box is too small to be worth a call of its own.
#include "tile/vector/transpose.h"

enum { BOX_LINE = 32 }; // the bytes in a row of most boxes

INLINE void move_boxes(PtoBoxes b, size_t bytes) {
  bool scattered = b.src.stride > 2 * BOX_LINE; // too many streams for the processor to follow
  for (; b.count > 0; b.count--, b.dst.data += b.dst_step, b.src.data += b.src_step) {
    _Pragma("GCC unroll 4") for (int64_t r = 0; r < b.rows; r++) {
      if (scattered) __builtin_prefetch(pto_row(b.src, r + b.rows), 0, 2);
      memmove(pto_row(b.dst, r), pto_row(b.src, r), bytes);
    }
  }
}

INLINE void widen_boxes(PtoElement from, PtoBoxes b) {
  for (; b.count > 0; b.count--, b.dst.data += b.dst_step, b.src.data += b.src_step) {
    _Pragma("GCC unroll 4") for (int64_t r = 0; r < b.rows; r++) {
      UNROLL for (int c = 0; c < BOX_LINE / 2; c += LANES)
          store((float *)pto_row(b.dst, r) + c, load_as(from, (uint16_t *)pto_row(b.src, r) + c));
    }
  }
}

INLINE void transpose_boxes(PtoElement to, PtoElement from, PtoBoxes b) {
  for (; b.count > 0; b.count--, b.dst.data += b.dst_step, b.src.data += b.src_step)
    transpose_rows(to, from, b.dst, b.src, b.rows, BOX_LINE / size_of(from));
}

static bool boxes(const PtoBoxes *b) {
  if (b->transposed && b->rows < LANES) return NARROWER.boxes(b);
  PtoElement to = b->dst.element, from = b->src.element;
  int64_t bytes = b->cols * pto_bits(from) / 8;
  int moved = to == from ? pto_bits(from) : 0;
  if (moved && !b->transposed && bytes == 2 * BOX_LINE) return move_boxes(*b, 2 * BOX_LINE), true;
  if (bytes != BOX_LINE) return false;
  bool f16 = to == PTO_F32 && from == PTO_F16, bf16 = to == PTO_F32 && from == PTO_BF16;
  if (b->transposed) {
    if (moved == 32) transpose_boxes(PTO_F32, PTO_F32, *b);
    else if (moved == 16) transpose_boxes(PTO_U16, PTO_U16, *b);
    else if (f16) transpose_boxes(PTO_F32, PTO_F16, *b);
    else if (bf16) transpose_boxes(PTO_F32, PTO_BF16, *b);
    else return false;
  } else {
    if (moved) move_boxes(*b, BOX_LINE);
    else if (f16) widen_boxes(PTO_F16, *b);
    else if (bf16) widen_boxes(PTO_BF16, *b);
    else return false;
  }
  return true;
}
