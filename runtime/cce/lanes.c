#include "cce/lanes.h"

#include <inttypes.h>

Lanes lanes_whole(int64_t repeats, PtoElement element) {
  int width = CCE_BLOCKS * cce_per_block(element);
  return (Lanes){repeats, width, width, {UINT64_MAX, UINT64_MAX}};
}

int64_t lanes_count(Cce *cce) {
  uint64_t count = cce->registers->mask[0];
  if (count <= PTO_SPACE_ALIGNMENT) return (int64_t)count;
  return pto_step_fault(&cce->step, "the mask counts %" PRIu64 " elements, which no space holds",
                        count);
}

Lanes lanes_masked(Cce *cce, int index, PtoElement a, PtoElement b) {
  Lanes lanes = lanes_whole(0, pto_bits(a) > pto_bits(b) ? a : b);
  if (lanes_counting(cce)) {
    int64_t count = lanes_count(cce);
    lanes.repeats = cce_divide_up(count, lanes.width);
    lanes.last = (int)(count - (lanes.repeats - 1) * lanes.width);
  } else {
    lanes.repeats = cce_field(cce, index, 8, "repeat count");
    memcpy(lanes.mask, cce->registers->mask, sizeof lanes.mask);
  }
  return lanes;
}

bool lanes_next(const Lanes *lanes, PtoWindow *patch) {
  int64_t whole = lanes->repeats - (lanes->last < lanes->width);
  if (patch->row + patch->rows > whole || !lanes->repeats) return false;
  int first = (int)(patch->col + patch->cols), end;
  while (first < lanes->width && !lanes_on(lanes, 0, first)) first++;
  for (end = first; end < lanes->width && lanes_on(lanes, 0, end);) end++;
  if (whole && end > first) *patch = (PtoWindow){0, first, whole, end - first};
  else if (whole < lanes->repeats) *patch = (PtoWindow){whole, 0, 1, lanes->last};
  else return false;
  return true;
}

PtoView lanes_access(Cce *cce, const Lanes *lanes, char *data, PtoElement element, int role,
                     int64_t block_stride, int64_t repeat_stride) {
  int64_t size = cce_per_block(element);
  PtoView view = cce_view(data, element, lanes->repeats, lanes->width,
                          cce_even(repeat_stride * size), cce_axis(size, 1, block_stride * size));
  for (PtoWindow patch = {0}; lanes_next(lanes, &patch);)
    cce_access(cce, PTO_VEC, role,
               pto_view_window(&view, patch.row, patch.col, patch.rows, patch.cols));
  return view;
}

PtoView lanes_operand(Cce *cce, const Lanes *lanes, int index, PtoElement element, int role,
                      int block, int repeat, int bits) {
  return lanes_access(cce, lanes, cce_pointer(cce, index, PTO_VEC, lanes->repeats ? CCE_BLOCK : 1),
                      element, role, cce_field(cce, block, bits, "block stride"),
                      cce_stride(cce, repeat, bits, lanes->repeats, "repeat stride"));
}

// The offset of each lane in turn. This is the inner loop of every intrinsic, so it does not
// divide.
#define FOR_LANES(lane, at, lanes, operand, repeat)                                                \
  for (int64_t lane = 0, size = (operand)->across.size[0],                                         \
               at = (repeat) * (operand)->down.stride[0];                                          \
       lane < (lanes)->width;                                                                      \
       at += ++lane & (size - 1) ? 1 : (operand)->across.stride[1] - size + 1)

void lanes_load(const Lanes *lanes, const PtoView *operand, int64_t repeat, LaneBits out_bits) {
  FOR_LANES(lane, at, lanes, operand, repeat)
    out_bits[lane] =
        lanes_on(lanes, repeat, (int)lane) ? pto_bits_load(operand->element, operand->data, at) : 0;
}

void lanes_store(const Lanes *lanes, const PtoView *operand, int64_t repeat, const LaneBits bits) {
  FOR_LANES(lane, at, lanes, operand, repeat)
    if (lanes_on(lanes, repeat, (int)lane))
      pto_bits_store(operand->element, operand->data, at, bits[lane]);
}

void lanes_fill(LaneBits out_bits, uint64_t bits) {
  for (int lane = 0; lane < CCE_MAX_LANES; lane++) out_bits[lane] = bits;
}
