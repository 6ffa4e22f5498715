// Intrinsics that move elements from lane to lane.
#include "cce/lanes.h"

#include <inttypes.h>

// Each of eight elements fills a block.
void pto_cce_broadcast(Cce *cce) {
  Lanes lanes = lanes_whole(cce_field(cce, 2, 8, "repeat count"), cce->to);
  PtoView src = cce_access(cce, PTO_VEC, PTO_READ,
                           pto_view_strided(cce_pointer(cce, 1, PTO_VEC, CCE_BLOCK), cce->to,
                                            lanes.repeats, CCE_BLOCKS, CCE_BLOCKS, 1));
  PtoView dst = lanes_operand(cce, &lanes, 0, cce->to, PTO_WRITE, 0, 1, 16);
  if (!cce_begin(cce)) return;
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    LaneBits bits;
    for (int lane = 0; lane < lanes.width; lane++)
      bits[lane] = pto_view_get(&src, repeat, lane / cce_per_block(cce->to));
    lanes_store(&lanes, &dst, repeat, bits);
  }
}

// Declares the read of `size` bytes at each offset from `base`, for the lanes that are on.
static bool begin_gathering(Cce *cce, const Lanes *lanes, const PtoView *offsets, char *base,
                            int size) {
  int64_t least = INT64_MAX, most = -1;
  for (int64_t repeat = 0; repeat < offsets->rows; repeat++) {
    for (int lane = 0; lane < offsets->cols; lane++) {
      if (!lanes_on(lanes, repeat, lane)) continue;
      int64_t offset = pto_view_integer(offsets, repeat, lane);
      if (((uintptr_t)base + (uint64_t)offset) % (uint64_t)size)
        return pto_step_fault(&cce->step, "offset %" PRId64 " is no multiple of %d", offset, size);
      least = pto_min(least, offset), most = pto_max(most, offset);
    }
  }
  PtoView table = pto_view_strided(base, PTO_U8, 1, most - least + size, 0, 1);
  table.start = least;
  cce_access(cce, PTO_VEC, PTO_READ | PTO_SOME, table);
  return cce_begin(cce);
}

// An earlier repeat may have overwritten the offsets that were declared.
static bool is_inside(Cce *cce, const char *base, uint64_t offset, int size) {
  PtoMemory vec = cce->step.core->spaces[PTO_VEC];
  return (uint64_t)(base - vec.data) + offset + (uint64_t)size <= vec.size ||
         pto_step_fault(&cce->step, "offset %" PRIu64 " leaves the vec space", offset);
}

void pto_cce_gather(Cce *cce) {
  Lanes lanes = lanes_masked(cce, 2, cce->to, cce->to);
  char *base = cce_locate(cce, PTO_VEC, (uint64_t)cce->call->fields[0]);
  PtoView offsets = lanes_access(cce, &lanes, cce_pointer(cce, 1, PTO_VEC, CCE_BLOCK), PTO_U32,
                                 PTO_READ, 1, lanes.width / cce_per_block(PTO_U32));
  PtoView dst = lanes_access(cce, &lanes, cce_pointer(cce, 0, PTO_VEC, CCE_BLOCK), cce->to,
                             PTO_WRITE, 1, cce_stride(cce, 1, 16, lanes.repeats, "repeat stride"));
  if (!cce_begin(cce) || !begin_gathering(cce, &lanes, &offsets, base, pto_bits(cce->to) / 8))
    return;
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    LaneBits bits;
    lanes_load(&lanes, &offsets, repeat, bits);
    for (int lane = 0; lane < lanes.width; lane++)
      if (lanes_on(&lanes, repeat, lane) && is_inside(cce, base, bits[lane], pto_bits(cce->to) / 8))
        bits[lane] = pto_bits_load(cce->to, base + bits[lane], 0);
    lanes_store(&lanes, &dst, repeat, bits);
  }
}

void pto_cce_gather_blocks(Cce *cce) {
  Lanes lanes = lanes_whole(cce_field(cce, 3, 8, "repeat count"), PTO_U32);
  char *base = cce_locate(cce, PTO_VEC, (uint64_t)cce->call->fields[0]);
  PtoView offsets = cce_access(cce, PTO_VEC, PTO_READ,
                               pto_view_strided(cce_pointer(cce, 1, PTO_VEC, CCE_BLOCK), PTO_U32,
                                                lanes.repeats, CCE_BLOCKS, CCE_BLOCKS, 1));
  PtoView dst = lanes_operand(cce, &lanes, 0, PTO_U32, PTO_WRITE, 2, 1, 16);
  if (!cce_begin(cce) || !begin_gathering(cce, &lanes, &offsets, base, CCE_BLOCK)) return;
  int size = cce_per_block(PTO_U32);
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    LaneBits bits;
    for (int lane = 0; lane < lanes.width; lane++) {
      uint64_t offset = pto_view_get(&offsets, repeat, lane / size);
      if (!is_inside(cce, base, offset, CCE_BLOCK)) return;
      bits[lane] = pto_bits_load(PTO_U32, base + offset, lane % size);
    }
    lanes_store(&lanes, &dst, repeat, bits);
  }
}

// Pattern 0 goes by bits in memory; 1 and 2 keep one of two, 3 to 6 one of four, and 7 all.
static bool is_kept(int64_t pattern, const PtoView *bits, int64_t repeat, int64_t lane) {
  if (pattern == 0) return pto_view_get(bits, repeat, lane / 8) >> lane % 8 & 1;
  return pattern < 3 ? lane % 2 == pattern - 1 : pattern == 7 || lane % 4 == pattern - 3;
}

// Packs the elements that are kept. When the mask counts, it gives the length of each repeat.
void pto_cce_compact(Cce *cce) {
  int64_t repeats = cce_field(cce, 0, 16, "repeat count"), size = cce_per_block(cce->to);
  int64_t width = lanes_counting(cce) ? lanes_count(cce) : CCE_BLOCKS * size;
  int64_t pattern = cce_field(cce, 2, 3, "pattern"), kept = 0;
  PtoView src = cce_view(cce_pointer(cce, 1, PTO_VEC, CCE_BLOCK), cce->to, repeats, width,
                         cce_even(size * cce_stride(cce, 3, 16, repeats, "repeat stride")),
                         cce_axis(size, 1, size * cce_field(cce, 1, 8, "block stride")));
  cce_access(cce, PTO_VEC, PTO_READ | PTO_SOME, src);
  PtoView bits = {0};
  if (pattern == 0)
    bits = cce_runs(cce, PTO_VEC, PTO_READ, cce_pointer(cce, 2, PTO_VEC, CCE_BLOCK), repeats,
                    cce_divide_up(width, 8),
                    CCE_BLOCK * cce_stride(cce, 4, 8, repeats, "repeat stride"));
  if (pto_core_failed(cce->step.core)) return;
  for (int64_t repeat = 0; repeat < repeats; repeat++)
    for (int64_t lane = 0; lane < width; lane++) kept += is_kept(pattern, &bits, repeat, lane);
  PtoView dst =
      cce_access(cce, PTO_VEC, PTO_WRITE,
                 pto_view_strided(cce_pointer(cce, 0, PTO_VEC, CCE_BLOCK), cce->to, 1, kept, 0, 1));
  cce->registers->kept = (uint64_t)kept;
  if (!cce_begin(cce)) return;
  for (int64_t repeat = 0, at = 0; repeat < repeats; repeat++)
    for (int64_t lane = 0; lane < width && at < kept; lane++)
      if (is_kept(pattern, &bits, repeat, lane))
        pto_view_set(&dst, 0, at++, pto_view_get(&src, repeat, lane));
}

enum { LINES = 16 };

// The 16 blocks that two address registers name, as `bytes` of each with a row for each repeat. A
// single repeat starts one stride on.
static void find_lines(Cce *cce, int side, int role, int bytes, PtoView out_lines[LINES]) {
  int64_t repeats = cce_field(cce, 2, 8, "repeat count"),
          first = cce_field(cce, side, 3, "register");
  int64_t stride = CCE_BLOCK * cce_field(cce, 3 + side, 16, "repeat stride");
  int64_t start = (repeats == 1) * stride + cce->call->fields[5 + side] * (CCE_BLOCK - bytes);
  for (int i = 0; i < LINES; i++) {
    char *line = cce_locate(cce, PTO_VEC, cce->registers->lines[(first + i / 8) % 8][i % 8]);
    if ((uintptr_t)line % CCE_BLOCK)
      pto_step_fault(&cce->step, "the address of line %d is no multiple of %d", i, CCE_BLOCK);
    out_lines[i] = cce_runs(cce, PTO_VEC, role, line + start, repeats, bytes, stride);
  }
}

// The source is 16 lines of up to 16 elements. Its columns, one after another, fill the result's.
void pto_cce_transpose(Cce *cce) {
  int size = pto_bits(cce->step.variant) / 8, bytes = size == 1 ? LINES : CCE_BLOCK;
  PtoView src[LINES], dst[LINES];
  find_lines(cce, 1, PTO_READ, bytes, src);
  find_lines(cce, 0, PTO_WRITE, bytes, dst);
  if (!cce_begin(cce)) return;
  for (int64_t repeat = 0; repeat < src->rows; repeat++) {
    char turned[LINES * CCE_BLOCK];
    for (int line = 0; line < LINES; line++)
      for (int at = 0; at < bytes; at += size)
        memcpy(turned + at * LINES + line * size,
               src[line].data + pto_view_offset(&src[line], repeat, at), (size_t)size);
    for (int line = 0; line < LINES; line++)
      memcpy(dst[line].data + pto_view_offset(&dst[line], repeat, 0), turned + line * bytes,
             (size_t)bytes);
  }
}
