// Instructions that combine the active lanes of a register. The lanes after their results are 0.
#include "vf/vf.h"

#include <math.h>

static float real_at(PtoElement element, const VfRegister *source, int lane) {
  if (element == PTO_F32) return ((const float *)source)[lane];
  return (float)pto_element_decode(element, pto_bits_load(element, source, lane));
}

// Neighbours are added first, and each sum is rounded to the element type.
static void sum_reals(const VfStep *step, VfRegister *sums, int group) {
  float terms[PTO_VF_BYTES / 2] = {0};
  int count = vf_lanes(step->from), size = vf_size(step->from);
  for (int i = 0; i < count; i++)
    terms[i] = vf_bit(step->mask, i * size) ? real_at(step->from, step->a, i) : 0;
  for (; group > 1; group /= 2) {
    count /= 2;
    for (ptrdiff_t i = 0; i < count; i++) terms[i] = terms[2 * i] + terms[2 * i + 1];
    for (int i = 0; step->from != PTO_F32 && i < count; i++)
      terms[i] = (float)pto_element_decode(step->from, pto_element_encode(step->from, terms[i]));
  }
  if (step->to == PTO_F32) memcpy(sums, terms, (size_t)count * sizeof *terms);
  for (int i = 0; step->to != PTO_F32 && i < count; i++)
    pto_bits_store(step->to, sums, i, pto_element_encode(step->to, terms[i]));
}

static void sum_integers(const VfStep *step, VfRegister *sums, int group) {
  for (int i = 0; i < vf_lanes(step->from); i++) {
    if (!vf_bit(step->mask, i * vf_size(step->from))) continue;
    int64_t term = pto_bits_to_integer(step->from, pto_bits_load(step->from, step->a, i));
    pto_bits_store(step->to, sums, i / group,
                   pto_bits_load(step->to, sums, i / group) + (uint64_t)term);
  }
}

// The variant is the bytes that give one sum, or 0 for two lanes.
void vf_sum(const VfStep *step) {
  VfRegister sums = {0};
  int group = step->row->variant ? step->row->variant / vf_size(step->from) : 2;
  (pto_is_integer(step->from) ? sum_integers : sum_reals)(step, &sums, group);
  step->kernels->copy(step->result, &sums);
}

// What every number beats, or equals.
static uint64_t worst(PtoFunction f, PtoElement element) {
  return pto_bits_from_real(element, f == PTO_FN_MAX ? -INFINITY : INFINITY,
                            (PtoCast){.saturate = pto_is_integer(element)});
}

static bool beats(const VfStep *step, int lane, int other) {
  PtoFunction f = (PtoFunction)step->row->variant;
  if (step->from != PTO_F32)
    return pto_beats(f, step->from, pto_bits_load(step->from, step->a, lane),
                     pto_bits_load(step->from, step->a, other));
  float a = real_at(PTO_F32, step->a, lane), b = real_at(PTO_F32, step->a, other);
  return f == PTO_FN_MAX ? !(a <= b) && !isnan(b) : !(a >= b) && !isnan(b);
}

// The best of some lanes, and the first lane that has it.
static uint64_t best_of(const VfStep *step, int first, int count, int *out_lane) {
  int best = -1, size = vf_size(step->from);
  for (int lane = first; lane < first + count; lane++)
    if (vf_bit(step->mask, lane * size) && (best < 0 || beats(step, lane, best))) best = lane;
  *out_lane = best < 0 ? 0 : best;
  return best < 0 ? worst((PtoFunction)step->row->variant, step->from)
                  : pto_bits_load(step->from, step->a, best);
}

void vf_extreme(const VfStep *step) {
  int lane, size = vf_size(step->from);
  uint64_t best = best_of(step, 0, vf_lanes(step->from), &lane), equal[4] = {0};
  for (int i = 0; step->second && i < vf_lanes(step->from); i++)
    vf_set_bit(equal, i * size, vf_bit(step->mask, i * size) && !beats(step, lane, i));
  step->kernels->fill(step->result, 0);
  pto_bits_store(step->from, step->result, 0, best);
  if (step->second) memcpy(step->second->bits, equal, sizeof equal);
  else pto_bits_store(step->from, step->result, 1, (uint64_t)lane);
}

void vf_block_extremes(const VfStep *step) {
  VfRegister lanes = {0};
  int each = PTO_VF_BLOCK / vf_size(step->from);
  for (int block = 0; block < PTO_VF_BLOCKS; block++)
    pto_bits_store(step->from, &lanes, block, best_of(step, block * each, each, &(int){0}));
  step->kernels->copy(step->result, &lanes);
}

// With the variant, a bin also counts the bytes below it.
void vf_histogram(const VfStep *step) {
  enum { VALUES = 256, BINS = PTO_VF_BYTES / 2 };
  uint64_t counts[VALUES] = {0};
  for (int i = 0; i < PTO_VF_BYTES; i++) counts[step->a->bytes[i]] += vf_bit(step->mask, i);
  for (int value = 1; step->row->variant && value < VALUES; value++)
    counts[value] += counts[value - 1];
  for (int bin = 0, first = (vf_part(step) & 1) * BINS; bin < BINS; bin++)
    pto_bits_store(PTO_U16, step->result, bin,
                   pto_bits_load(PTO_U16, step->result, bin) + counts[first + bin]);
}
