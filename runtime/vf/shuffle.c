// Instructions that make lanes, or move them.
#include "vf/vf.h"

void vf_spread(const VfStep *step) {
  VfRegister lanes;
  int size = vf_size(step->to);
  uint64_t bits = step->a ? pto_bits_load(vf_unsigned(size), step->a,
                                          vf_part(step) ? vf_lanes(step->to) - 1 : 0)
                          : vf_scalar(step, step->to);
  if (!step->a && pto_bits(step->to) == 4) bits = (bits & 15) * 17;
  step->kernels->fill(&lanes, vf_repeated(bits, size));
  vf_finish(step, &lanes, size);
}

void vf_count(const VfStep *step) {
  uint64_t first = vf_scalar(step, step->to);
  for (int i = 0; i < vf_lanes(step->to); i++) {
    int64_t distance = vf_part(step) ? -i : i;
    pto_bits_store(
        step->to, step->result, i,
        pto_is_integer(step->to)
            ? first + (uint64_t)distance
            : pto_element_encode(step->to, pto_element_decode(step->to, first) + (double)distance));
  }
}

void vf_move(const VfStep *step) { vf_finish(step, step->a, vf_size(step->to)); }

// An index counts round the register.
void vf_permute(const VfStep *step) {
  VfRegister lanes = {0};
  PtoElement bits = vf_unsigned(vf_size(step->to));
  for (int i = 0, count = vf_lanes(bits); i < count; i++) {
    uint64_t index = pto_bits_load(bits, step->b, i) & (uint64_t)(count - 1);
    pto_bits_store(bits, &lanes, i, pto_bits_load(bits, step->a, (int64_t)index));
  }
  step->kernels->copy(step->result, &lanes);
}

// The variant undoes it.
void vf_interleave(const VfStep *step) {
  uint8_t both[2 * PTO_VF_BYTES];
  int size = vf_size(step->from), count = vf_lanes(step->from);
  if (step->row->variant) {
    step->kernels->copy(both, step->a);
    step->kernels->copy(both + PTO_VF_BYTES, step->b);
    vf_copy(step->result, size, both, 2 * size, count, size);
    vf_copy(step->second, size, both + size, 2 * size, count, size);
  } else {
    vf_copy(both, 2 * size, step->a, size, count, size);
    vf_copy(both + size, 2 * size, step->b, size, count, size);
    step->kernels->copy(step->result, both);
    step->kernels->copy(step->second, both + PTO_VF_BYTES);
  }
}

static int half_of(const VfStep *step) { return (vf_part(step) & 1) * PTO_VF_BYTES / 2; }

void vf_pack(const VfStep *step) {
  VfRegister lanes = {0};
  int size = vf_size(step->from);
  vf_copy(lanes.bytes + half_of(step), size / 2, step->a, size, vf_lanes(step->from), size / 2);
  step->kernels->copy(step->result, &lanes);
}

void vf_unpack(const VfStep *step) {
  VfRegister lanes = {0};
  PtoElement wide = vf_unsigned(2 * vf_size(step->from));
  for (int i = 0; i < vf_lanes(wide); i++) {
    uint64_t bits = pto_bits_load(step->from, step->a->bytes + half_of(step), i);
    pto_bits_store(wide, &lanes, i, (uint64_t)pto_bits_to_integer(step->from, bits));
  }
  step->kernels->copy(step->result, &lanes);
}

void vf_squeeze(const VfStep *step) {
  VfRegister lanes = {0};
  int size = vf_size(step->from), kept = 0;
  for (int at = 0; at < PTO_VF_BYTES; at += size) {
    if (!vf_bit(step->mask, at)) continue;
    memcpy(lanes.bytes + kept, step->a->bytes + at, (size_t)size);
    kept += size;
  }
  step->kernels->copy(step->result, &lanes);
  if (!step->trace && !(step->modes & PTO_VF_UNCOUNTED)) step->core->vf.kept = (uint32_t)kept;
}

void vf_rank(const VfStep *step) {
  uint64_t before = 0;
  for (int i = 0; i < vf_lanes(step->to); i++) {
    pto_bits_store(step->to, step->result, i, before);
    before += vf_bit(step->mask, i * vf_size(step->to));
  }
}
