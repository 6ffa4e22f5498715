// From registers to the vector space. Nothing is written for an inactive lane or block.
#include "vf/vf.h"

static int64_t aligned_for(const VfStep *step, int size) {
  return vf_address(step, size < PTO_VF_BLOCK ? size : PTO_VF_BLOCK);
}

static void put(const VfStep *step, int64_t address, const void *bytes, int64_t size) {
  memcpy(vf_reach(step, address, size, true), bytes, (size_t)size);
}

static void refuse(const VfStep *step) { vf_fault(step, "does not take this distribution"); }

// A store keeps the low `size` bytes of each lane of `lane` bytes; a point only those of the first.
typedef struct {
  int lane, size;
  bool is_point;
} Distribution;

// clang-format off
static const Distribution distributions[PTO_VF_CHOICE + 1] = {
    [PTO_VF_NORM_B8]  = {1, 1, false}, [PTO_VF_NORM_B16]  = {2, 2, false}, [PTO_VF_NORM_B32]  = {4, 4, false},
    [PTO_VF_ONEPT_B8] = {1, 1, true},  [PTO_VF_ONEPT_B16] = {2, 2, true},  [PTO_VF_ONEPT_B32] = {4, 4, true},
    [PTO_VF_PK_B16]   = {2, 1, false}, [PTO_VF_PK_B32]    = {4, 2, false}, [PTO_VF_PK_B64]    = {8, 4, false},
    [PTO_VF_PK4_B32]  = {4, 1, false},
};
// clang-format on

void vf_store(const VfStep *step) {
  Distribution how = distributions[vf_choice(step)];
  if (!how.size) return refuse(step);
  if (how.is_point) return put(step, aligned_for(step, how.size), step->a, how.size);
  int64_t address = vf_address(step, PTO_VF_BLOCK);
  if (how.size == how.lane && vf_is_full(step->mask, how.lane))
    return step->kernels->copy(vf_reach(step, address, PTO_VF_BYTES, true), step->a);
  for (int64_t first = 0, end, lanes = PTO_VF_BYTES / how.lane; first < lanes; first = end + 1) {
    for (end = first; end < lanes && vf_bit(step->mask, (int)end * how.lane);) end++;
    if (end > first)
      vf_copy(vf_reach(step, address + first * how.size, (end - first) * how.size, true), how.size,
              step->a->bytes + first * how.lane, how.lane, (int)(end - first), how.size);
  }
}

void vf_store_two(const VfStep *step) {
  int choice = vf_choice(step);
  int size = (choice == PTO_VF_INTLV_B8) + 2 * (choice == PTO_VF_INTLV_B16) +
             4 * (choice == PTO_VF_INTLV_B32);
  if (!size) return refuse(step);
  uint8_t *to = vf_reach(step, vf_address(step, PTO_VF_BLOCK), 2L * PTO_VF_BYTES, true);
  vf_copy(to, 2 * size, step->a, size, PTO_VF_BYTES / size, size);
  vf_copy(to + size, 2 * size, step->b, size, PTO_VF_BYTES / size, size);
}

void vf_store_blocks(const VfStep *step) {
  int64_t address = vf_address(step, PTO_VF_BLOCK);
  for (int i = 0; i < PTO_VF_BLOCKS; i++, address += step->number * PTO_VF_BLOCK)
    if (vf_block_is_active(step->mask, i))
      put(step, address, step->a->bytes + (ptrdiff_t)i * PTO_VF_BLOCK, PTO_VF_BLOCK);
}

// The number is the size of an element. Of bytes, only the even lanes are stored.
void vf_scatter(const VfStep *step) {
  int size = (int)step->number, lane = size < 2 ? 2 : size;
  int64_t base = vf_address(step, size);
  for (int i = 0; i < PTO_VF_BYTES / lane; i++) {
    int64_t index = (int64_t)pto_bits_load(lane == 2 ? PTO_U16 : PTO_U32, step->b, i);
    if (vf_bit(step->mask, i * lane))
      put(step, base + index * size, step->a->bytes + (ptrdiff_t)i * lane, size);
  }
}

// Masks.

// Every `period`th bit, packed.
static void pack_bits(const VfRegister *mask, int period, uint64_t out[4]) {
  for (int i = 0; i < PTO_VF_BYTES / period; i++) vf_set_bit(out, i, vf_bit(mask, i * period));
}

void vf_store_mask(const VfStep *step) {
  if (vf_choice(step) != PTO_VF_NORM && vf_choice(step) != PTO_VF_PK) return refuse(step);
  uint64_t bits[4] = {0};
  int period = vf_choice(step) == PTO_VF_PK ? 2 : 1, size = (int)sizeof bits / period;
  pack_bits(step->a, period, bits);
  put(step, aligned_for(step, size), bits, size);
}

// Unaligned streams. Only what completes a block is written. The alignment state holds the rest,
// which the chip takes to lie directly before the next store.

static void store_on(const VfStep *step, int64_t address, const void *bytes, int64_t size) {
  if (size > PTO_VF_BYTES)
    return vf_fault(step, "stores %d bytes, but a register has %d", (int)size, PTO_VF_BYTES);
  VfRegister *state = step->second;
  uint8_t stream[PTO_VF_BLOCK + PTO_VF_BYTES];
  int64_t before = pto_min(state->held.count, address & (PTO_VF_BLOCK - 1)),
          begin = address - before, end = address + size;
  memcpy(stream, state->held.bytes, (size_t)before);
  memcpy(stream + before, bytes, (size_t)size);
  int64_t complete = pto_max((end & -PTO_VF_BLOCK) - begin, 0);
  put(step, begin, stream, complete);
  state->held.address = (uint32_t)(begin + complete);
  state->held.count = (uint32_t)(end - begin - complete);
  memcpy(state->held.bytes, stream + complete, state->held.count);
}

void vf_store_on(const VfStep *step) {
  store_on(step, vf_address(step, vf_size(step->from)), step->a, step->number);
}

void vf_store_kept(const VfStep *step) {
  struct PtoVfState *state = &step->core->vf;
  store_on(step, vf_address(step, vf_size(step->from)) + state->offset, step->a, state->kept);
  if (!step->trace && step->modes & PTO_VF_ADVANCES) state->offset += state->kept;
}

// The number is the size of a lane.
void vf_mask_on(const VfStep *step) {
  uint64_t bits[4] = {0};
  pack_bits(step->a, (int)step->number, bits);
  store_on(step, vf_address(step, 1), bits, (int64_t)sizeof bits / step->number);
}

void vf_flush(const VfStep *step) {
  VfRegister *state = step->second;
  if (state->held.count) put(step, state->held.address, state->held.bytes, state->held.count);
  state->held.count = 0;
}

void vf_clear(const VfStep *step) {
  if (!step->trace) step->core->vf.offset = 0;
}

void vf_store_offset(const VfStep *step) {
  put(step, vf_address(step, sizeof(uint32_t)), &step->core->vf.offset, sizeof(uint32_t));
}
