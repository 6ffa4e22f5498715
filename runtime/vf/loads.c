// From the vector space to registers.
#include "vf/vf.h"

// Aligned to its size, or to a block if it is larger.
static const uint8_t *source(const VfStep *step, int size) {
  return vf_reach(step, vf_address(step, size < PTO_VF_BLOCK ? size : PTO_VF_BLOCK), size, false);
}

static void refuse(const VfStep *step) { vf_fault(step, "does not take this distribution"); }

// A load takes elements of `size` bytes, `skip` apart, and gives each `room` bytes of the register.
// The rest of that room repeats it, or is 0.
typedef struct {
  int size, skip, room;
  bool repeats;
} Distribution;

// clang-format off
static const Distribution distributions[PTO_VF_CHOICE + 1] = {
    [PTO_VF_BRC_B8]  = {1, 1, 256, true}, [PTO_VF_BRC_B16]  = {2, 2, 256, true},
    [PTO_VF_BRC_B32] = {4, 4, 256, true}, [PTO_VF_BLK]      = {32, 32, 256, true},
    [PTO_VF_US_B8]   = {1, 1, 2, true},   [PTO_VF_US_B16]   = {2, 2, 4, true},
    [PTO_VF_E2B_B16] = {2, 2, 32, true},  [PTO_VF_E2B_B32]  = {4, 4, 32, true},
    [PTO_VF_DS_B8]   = {1, 2, 1, false},  [PTO_VF_DS_B16]   = {2, 4, 2, false},
    [PTO_VF_UNPK_B8] = {1, 1, 2, false},  [PTO_VF_UNPK_B16] = {2, 2, 4, false},
    [PTO_VF_UNPK_B32] = {4, 4, 8, false}, [PTO_VF_UNPK4_B8] = {1, 1, 4, false},
};
// clang-format on

void vf_load(const VfStep *step) {
  uint8_t *result = step->result->bytes;
  if (vf_choice(step) == PTO_VF_NORM)
    return step->kernels->copy(result, source(step, PTO_VF_BYTES));
  Distribution how = distributions[vf_choice(step)];
  if (!how.size) return refuse(step);
  int count = PTO_VF_BYTES / how.room;
  const uint8_t *from = source(step, count * how.skip);
  if (count == 1 && how.size < PTO_VF_BLOCK)
    return step->kernels->fill(
        result, vf_repeated(pto_bits_load(vf_unsigned(how.size), from, 0), how.size));
  step->kernels->fill(result, 0);
  for (int at = 0; at < (how.repeats ? how.room : 1); at += how.size)
    vf_copy(result + at, how.room, from, how.skip, count, how.size);
}

void vf_load_two(const VfStep *step) {
  int choice = vf_choice(step);
  if (choice < PTO_VF_DINTLV_B8 || choice > PTO_VF_BDINTLV) return refuse(step);
  int size = choice == PTO_VF_BDINTLV ? PTO_VF_BLOCK : 1 << (choice - PTO_VF_DINTLV_B8);
  const uint8_t *from = source(step, 2 * PTO_VF_BYTES);
  vf_copy(step->result, size, from, 2 * size, PTO_VF_BYTES / size, size);
  vf_copy(step->second, size, from + size, 2 * size, PTO_VF_BYTES / size, size);
}

void vf_load_blocks(const VfStep *step) {
  int64_t address = vf_address(step, PTO_VF_BLOCK);
  step->kernels->fill(step->result, 0);
  for (int i = 0; i < PTO_VF_BLOCKS; i++, address += step->number * PTO_VF_BLOCK)
    if (vf_block_is_active(step->mask, i))
      memcpy(step->result->bytes + (ptrdiff_t)i * PTO_VF_BLOCK,
             vf_reach(step, address, PTO_VF_BLOCK, false), PTO_VF_BLOCK);
}

// The host needs no state to load from any address.
void vf_prime(const VfStep *step) { vf_address(step, 1); }

void vf_load_on(const VfStep *step) {
  step->kernels->copy(step->result,
                      vf_reach(step, vf_address(step, vf_size(step->to)), PTO_VF_BYTES, false));
}

// The number is the size of an element in memory. The variant is the least width of a lane.
void vf_gather(const VfStep *step) {
  VfRegister lanes = {0};
  int size = (int)step->number, lane = (int)pto_max(size, pto_max(step->row->variant / 8, 2));
  int64_t base = vf_address(step, size);
  PtoElement indices = lane == 2 ? PTO_U16 : PTO_U32;
  for (int i = 0; i < PTO_VF_BYTES / lane; i++) {
    if (!vf_bit(step->mask, i * lane)) continue;
    int64_t index = (int64_t)pto_bits_load(indices, step->b, i);
    memcpy(lanes.bytes + (ptrdiff_t)i * lane, vf_reach(step, base + index * size, size, false),
           (size_t)size);
  }
  step->kernels->copy(step->result, &lanes);
}

void vf_gather_blocks(const VfStep *step) {
  VfRegister lanes = {0};
  int64_t base = vf_address(step, PTO_VF_BLOCK);
  for (int i = 0; i < PTO_VF_BLOCKS; i++) {
    if (!vf_bit(step->mask, 4 * i)) continue;
    uint32_t offset = (uint32_t)pto_bits_load(PTO_U32, step->b, i);
    if (offset % PTO_VF_BLOCK)
      return vf_fault(step, "offset %d is %u, but must be a multiple of 32", i, offset);
    memcpy(lanes.bytes + (ptrdiff_t)i * PTO_VF_BLOCK,
           vf_reach(step, base + offset, PTO_VF_BLOCK, false), PTO_VF_BLOCK);
  }
  step->kernels->copy(step->result, &lanes);
}

// US takes each bit twice, and DS every other bit.
void vf_load_mask(const VfStep *step) {
  int choice = vf_choice(step);
  if (choice != PTO_VF_NORM && choice != PTO_VF_US && choice != PTO_VF_DS) return refuse(step);
  int size = choice == PTO_VF_US ? 16 : choice == PTO_VF_DS ? 64 : 32;
  const uint8_t *from = source(step, size);
  memset(step->result->bits, 0, sizeof step->result->bits);
  for (int i = 0; i < PTO_VF_BYTES; i++) {
    int bit = i * size / 32;
    vf_set_bit(step->result->bits, i, from[bit / 8] >> bit % 8 & 1);
  }
}
