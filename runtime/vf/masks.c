// Instructions that make masks.
#include "vf/vf.h"

enum { BITS = PTO_VF_BYTES, WORDS = BITS / 64 };

static void set_first(const VfStep *step, int64_t lanes) {
  int size = vf_size(step->to);
  int64_t bits = pto_min(pto_max(lanes, 0), BITS) * size;
  for (int i = 0; i < WORDS; i++, bits -= 64)
    step->result->bits[i] = vf_lane_bits(size) & (bits >= 64 ? UINT64_MAX
                                                  : bits > 0 ? (UINT64_C(1) << bits) - 1
                                                             : 0);
}

static void set_result(VfRegister *result, const uint64_t bits[WORDS]) {
  memcpy(result->bits, bits, sizeof result->bits);
}

void vf_pattern(const VfStep *step) {
  static const int counts[] = {1, 2, 3, 4, 8, 16, 32, 64, 128};
  int pattern = vf_choice(step), lanes = vf_lanes(step->to);
  uint64_t bits[WORDS] = {0};
  switch (pattern) {
  case PTO_VF_PAT_ALL: return set_first(step, lanes);
  case PTO_VF_PAT_ALLF: return set_first(step, 0);
  case PTO_VF_PAT_H: return set_first(step, lanes / 2);
  case PTO_VF_PAT_Q: return set_first(step, lanes / 4);
  case PTO_VF_PAT_M3:
  case PTO_VF_PAT_M4:
    for (int i = 0; i < lanes; i += pattern == PTO_VF_PAT_M3 ? 3 : 4)
      vf_set_bit(bits, i * vf_size(step->to), true);
    return set_result(step->result, bits);
  default:
    if (pattern > PTO_VF_PAT_VL128) return vf_fault(step, "needs a pattern, such as PAT_ALL");
    set_first(step, counts[pattern - PTO_VF_PAT_VL1]);
  }
}

void vf_tail(const VfStep *step) { set_first(step, step->number); }

void vf_logic(const VfStep *step) {
  for (int i = 0; i < WORDS; i++)
    step->result->bits[i] =
        (step->mask ? step->mask->bits[i] : UINT64_MAX) &
        (uint64_t)pto_function_integer((PtoFunction)step->row->variant, (int64_t)step->a->bits[i],
                                       (int64_t)step->b->bits[i], true);
}

void vf_select_mask(const VfStep *step) {
  for (int i = 0; i < WORDS; i++)
    step->result->bits[i] =
        (step->mask->bits[i] & step->a->bits[i]) | (~step->mask->bits[i] & step->b->bits[i]);
}

void vf_pack_mask(const VfStep *step) {
  uint64_t bits[WORDS] = {0};
  for (int i = 0, first = (vf_part(step) & 1) * BITS / 2; i < BITS / 2; i++)
    vf_set_bit(bits, first + i, vf_bit(step->a, 2 * i));
  set_result(step->result, bits);
}

void vf_unpack_mask(const VfStep *step) {
  uint64_t bits[WORDS] = {0};
  for (int i = 0, first = (vf_part(step) & 1) * BITS / 2; i < BITS / 2; i++)
    vf_set_bit(bits, 2 * i, vf_bit(step->a, first + i));
  set_result(step->result, bits);
}

// All the bits of a lane go with it. The variant undoes it.
void vf_interleave_masks(const VfStep *step) {
  uint64_t bits[2 * WORDS] = {0};
  int size = vf_size(step->to);
  for (int apart = 0; apart < 2 * BITS; apart++) {
    int within = apart % size, mixed = 2 * (apart % BITS - within) + apart / BITS * size + within;
    int from = step->row->variant ? mixed : apart, to = step->row->variant ? apart : mixed;
    vf_set_bit(bits, to, vf_bit(from < BITS ? step->a : step->b, from % BITS));
  }
  set_result(step->result, bits);
  set_result(step->second, bits + WORDS);
}

// From a bit for each lane, in a register or else in the core's vector mask.
void vf_widen_bits(const VfStep *step) {
  int size = vf_size(step->from), lanes = vf_lanes(step->from);
  if ((uint64_t)step->number >= 8 * (uint64_t)size)
    return vf_fault(step, "the group is %d, but must be 0 to %d", (int)step->number, 8 * size - 1);
  const uint8_t *source = step->a ? step->a->bytes + step->number * lanes / 8
                                  : (const uint8_t *)step->core->registers.mask;
  uint64_t bits[WORDS] = {0};
  for (int i = 0; i < BITS; i++) vf_set_bit(bits, i, source[i / size / 8] >> i / size % 8 & 1);
  set_result(step->result, bits);
}
