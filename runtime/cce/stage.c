// Intrinsics that bring the cube's operands from the mat space. Strides and gaps count boxes.
#include "cce/intrinsic.h"

#include <inttypes.h>

// Moves squares of `side` elements, each of one box or two, and may transpose them. In the result,
// the second box of a square starts `second` boxes after the first.
static void stage(Cce *cce, int64_t side, bool transposes, int64_t second) {
  cce->step.pipe = PTO_PIPE_MTE1;
  cce_refuse(cce, cce->call->fields[4], "a descending order");
  int64_t size = cce_per_block(cce->to), box = CCE_BOX_ROWS * size;
  int64_t cols = transposes ? side : size, square = side * cols;
  int64_t repeats = cce_field(cce, 1, 8, "repeat count"), first = cce_field(cce, 0, 16, "index");
  int64_t src_step = square * cce_stride(cce, 2, 16, repeats, "source stride");
  int64_t dst_step = box * (1 + cce_stride(cce, 3, 16, repeats, "gap"));
  PtoView src = cce_view(cce_pointer(cce, 1, PTO_MAT, CCE_BLOCK), cce->to, repeats * side, cols,
                         cce_axis(side, size, src_step), cce_axis(size, 1, box));
  src.start = first * square;
  PtoAxis down = {.depth = 2,
                  .size = {CCE_BOX_ROWS, side / CCE_BOX_ROWS},
                  .stride = {size, second * box, dst_step}};
  PtoView dst = cce_view(cce_pointer(cce, 0, cce->step.variant, CCE_BOX), cce->to, src.rows, cols,
                         down, cce_axis(size, 1, second * box));
  cce_access(cce, PTO_MAT, PTO_READ, src);
  cce_access(cce, cce->step.variant, PTO_WRITE, dst);
  if (!cce_begin(cce)) return;
  for (int64_t row = 0; row < src.rows; row += side) {
    PtoView from = pto_view_window(&src, row, 0, side, cols);
    PtoView to = pto_view_window(&dst, row, 0, side, cols);
    if (transposes) from = pto_view_transposed(&from);
    cce_move(&to, &from);
  }
}

void pto_cce_stage(Cce *cce) {
  bool transposes = cce->call->fields[5];
  cce_refuse(cce, transposes && pto_bits(cce->to) != 16, "transposing elements not of 16 bits");
  stage(cce, CCE_BOX_ROWS, transposes, 0);
}

void pto_cce_stage_transposed(Cce *cce) {
  cce_refuse(cce, pto_bits(cce->to) > 32, "transposing elements of 64 bits");
  stage(cce, pto_max(CCE_BOX_ROWS, cce_per_block(cce->to)), true,
        1 + cce_field(cce, 5, 16, "gap between boxes"));
}

// One direction of an image, and of the filter that slides over it.
typedef struct {
  int64_t size, before, stride, taps, dilation, places;
} Slide;

// Direction 0 is the width. The register has both sizes, then the four paddings.
static Slide slide_of(Cce *cce, int direction) {
  uint64_t image = cce->registers->image[cce->call->fields[11] != 0];
  Slide slide = {.places = 1,
                 .size = image >> 16 * direction & 0xffff,
                 .before = image >> (32 + 16 * direction) & 255,
                 .stride = cce_field(cce, 4 + direction, 8, "stride"),
                 .taps = cce_field(cce, 6 + direction, 9, "filter size"),
                 .dilation = cce_field(cce, 8 + direction, 8, "dilation")};
  int64_t padded = slide.before + slide.size + (int64_t)(image >> (40 + 16 * direction) & 255);
  int64_t reach = (slide.taps - 1) * slide.dilation + 1;
  if (slide.stride && slide.taps && reach <= padded)
    slide.places = (padded - reach) / slide.stride + 1;
  else
    pto_step_fault(&cce->step,
                   "a filter of %" PRId64 " elements cannot slide over %" PRId64
                   " in steps of %" PRId64,
                   reach, padded, slide.stride);
  return slide;
}

// The pixel under a tap of the filter at one of its places, or -1 in the padding.
static int64_t pixel_at(const Slide slides[2], int64_t place, int64_t tap) {
  const Slide *w = &slides[0], *h = &slides[1];
  int64_t x = place % w->places * w->stride + tap % w->taps * w->dilation - w->before;
  int64_t y = place / w->places * h->stride + tap / w->taps * h->dilation - h->before;
  return x < 0 || x >= w->size || y < 0 || y >= h->size ? -1 : y * w->size + x;
}

// The result's layout is the cube's. For the right space, m is the depth of the matmul.
static PtoView image_result(Cce *cce, int64_t m, int64_t k) {
  char *data = cce_pointer(cce, 0, cce->step.variant, CCE_BOX);
  bool transposes = cce->call->fields[10];
  cce_refuse(cce, transposes && pto_bits(cce->to) < 16, "transposing elements of 8 bits");
  int64_t depth = pto_round_up(m, pto_bits(cce->to) == 32 && !transposes ? 8 : CCE_BOX_ROWS);
  PtoView view = cce->step.variant == PTO_RIGHT ? cce_right(data, cce->to, depth, k)
                 : transposes                   ? cce_left(data, cce->to, k, depth)
                                                : cce_left(data, cce->to, m, k);
  if (cce->step.variant == PTO_LEFT && transposes) view = pto_view_transposed(&view);
  view.rows = m;
  return view;
}

// The image is planes of pixels, each pixel a block of channels. Row m of the result is a place of
// the filter, and its blocks go through the taps of each plane.
void pto_cce_stage_image(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE1;
  int64_t size = cce_per_block(cce->to), k = cce_field(cce, 0, 16, "number of columns");
  int64_t m = cce_field(cce, 1, 16, "number of rows");
  int64_t first_k = cce_field(cce, 2, 16, "first column");
  int64_t first_m = cce_field(cce, 3, 16, "first row");
  Slide slides[] = {slide_of(cce, 0), slide_of(cce, 1)};
  cce_refuse(cce, (cce->registers->image_repeat >> 16 & 255) > 1, "repeating");
  cce_refuse(cce, (k | first_k | cce->call->fields[12]) % size, "a part of a block of channels");
  char *image = cce_pointer(cce, 1, PTO_MAT, CCE_BLOCK);
  PtoView dst = image_result(cce, m, k);
  if (pto_core_failed(cce->step.core) || !m || !k) return;

  int64_t taps = slides[0].taps * slides[1].taps, plane = slides[0].size * slides[1].size;
  int64_t first = first_k / size, last = first + k / size - 1, least = plane, most = -1;
  for (int64_t row = first_m; row < first_m + m; row++) {
    for (int64_t block = first; block <= pto_min(last, first + taps - 1); block++) {
      int64_t pixel = pixel_at(slides, row, block % taps);
      if (pixel >= 0) least = pto_min(least, pixel), most = pto_max(most, pixel);
    }
  }
  cce_runs(cce, PTO_MAT, PTO_READ, image + (first / taps * plane + least) * CCE_BLOCK,
           last / taps - first / taps + 1, pto_max(most + 1 - least, 0) * CCE_BLOCK,
           plane * CCE_BLOCK);
  cce_access(cce, cce->step.variant, PTO_WRITE, dst);
  if (!cce_begin(cce)) return;
  for (int64_t row = 0; row < m; row++) {
    for (int64_t block = first; block <= last; block++) {
      int64_t pixel = pixel_at(slides, first_m + row, block % taps);
      char *from = pixel < 0 ? (char *)&cce->registers->image_padding
                             : image + (block / taps * plane + pixel) * CCE_BLOCK;
      char *to = pto_view_address(&dst, pto_view_offset(&dst, row, (block - first) * size));
      for (int64_t i = 0; i < size; i++)
        pto_bits_store(cce->to, to, i * dst.across.stride[0],
                       pto_bits_load(cce->to, from, pixel < 0 ? 0 : i));
    }
  }
}
