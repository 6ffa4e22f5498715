// Conversions. Where the types differ in width, each lane of the wider has two or four places for
// the narrower, and the part chooses one. 4-bit elements go in pairs. The mask is the source's.
#include "vf/vf.h"

#include <math.h>

enum { CONTROL_DECIDES = 60 }; // whether to saturate, by PTO_CONTROL_WRAPS

static PtoCast cast_of(const VfStep *step) {
  int round = step->modes >> 8 & 7;
  if (round == PTO_VF_HYBRID) vf_fault(step, "hybrid rounding is not supported");
  uint64_t control = step->core->control;
  bool saturates = step->modes & (PTO_VF_SATURATES | PTO_VF_OVERFLOWS)
                       ? step->modes & PTO_VF_SATURATES
                       : pto_is_integer(step->to) && !pto_is_integer(step->from);
  if (control >> CONTROL_DECIDES & 1 && step->modes & (PTO_VF_SATURATES | PTO_VF_OVERFLOWS))
    saturates = !(control >> PTO_CONTROL_WRAPS & 1);
  return (PtoCast){round && round != PTO_VF_HYBRID ? (PtoRound)round : PTO_ROUND_EVEN, saturates};
}

// With saturation, the chip makes 0 of a NaN.
static void clear_nans(PtoElement element, VfRegister *lanes, int count) {
  for (int i = 0; i < count; i++)
    if (isnan(pto_element_decode(element, pto_bits_load(element, lanes, i))))
      pto_bits_store(element, lanes, i, 0);
}

static void convert(const VfStep *step, const VfRegister *source, PtoCast cast) {
  int together = pto_bits(step->to) == 4 || pto_bits(step->from) == 4 ? 2 : 1;
  int to = together * pto_bits(step->to) / 8, from = together * pto_bits(step->from) / 8;
  int wide = to > from ? to : from, narrow = to + from - wide, count = PTO_VF_BYTES / wide;
  int place = vf_part(step) * narrow;
  if (place >= wide && wide > narrow)
    return vf_fault(step, "the part is %d, but must be 0 to %d between %s and %s", vf_part(step),
                    wide / narrow - 1, pto_element_name(step->from), pto_element_name(step->to));
  int from_place = from < wide ? place : 0, to_place = to < wide ? place : 0;

  VfRegister taken, made;
  vf_copy(&taken, from, source->bytes + from_place, wide, count, from);
  if (together == 1) {
    PtoRows dst = {.data = (char *)&made, .element = step->to},
            src = {.data = (char *)&taken, .element = step->from};
    step->core->kernels->convert(&dst, &src, 1, count, cast);
  } else {
    memset(&made, 0, sizeof made);
    for (int i = 0; i < 2 * count; i++)
      pto_bits_store(
          step->to, &made, i,
          pto_bits_convert(step->to, step->from, pto_bits_load(step->from, &taken, i), cast));
  }

  if (cast.saturate && !pto_is_integer(step->to)) clear_nans(step->to, &made, together * count);

  VfRegister mask = {0};
  for (int i = 0; i < 4; i++) // at the result's lanes
    mask.bits[i] = (step->mask->bits[i] >> from_place & vf_lane_bits(wide)) << to_place;
  vf_copy(taken.bytes + to_place, wide, &made, to, count, to);
  VfStep masked = *step;
  masked.mask = &mask;
  vf_finish(&masked, &taken, to);
}

void vf_convert(const VfStep *step) { convert(step, step->a, cast_of(step)); }

uint64_t pto_simt_convert(PtoElement to, PtoElement from, uint64_t bits, int modes) {
  return pto_bits_convert(to, from, bits, (PtoCast){modes >> 8 & 7, modes & PTO_VF_SATURATES});
}

void vf_scale(const VfStep *step) {
  VfRegister scaled;
  double scalar;
  memcpy(&scalar, &step->number, sizeof scalar);
  step->kernels->reals(PTO_FN_MUL, (float *)&scaled, (const float *)step->a, NULL, (float)scalar);
  convert(step, &scaled, (PtoCast){PTO_ROUND_AWAY, false});
}

void vf_round(const VfStep *step) {
  VfRegister lanes = {0};
  PtoRound round = cast_of(step).round;
  for (int i = 0; i < vf_lanes(step->from); i++) {
    double value = pto_element_decode(step->from, pto_bits_load(step->from, step->a, i));
    pto_bits_store(step->from, &lanes, i, pto_element_encode(step->from, pto_round(value, round)));
  }
  vf_finish(step, &lanes, vf_size(step->from));
}
