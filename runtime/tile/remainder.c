#include "tile/remainder.h"

#include "tile/compute.h"

#include <math.h>

// Each product is a statement of its own, so that it is rounded.
static float real_remainder(PtoFunction f, float a, float b) {
  float multiple = (f == PTO_FN_REM ? floorf(a / b) : truncf(a / b)) * b;
  return a - multiple;
}

static float with_sign_of(float rest, float divisor) {
  return rest * divisor < 0 ? rest + divisor : rest;
}

static int32_t whole(float value) {
  return (int32_t)pto_bits_from_real(PTO_I32, value, (PtoCast){PTO_ROUND_TRUNC, true});
}

// A tile is converted to f32 and back; a scalar does not.
static void integer_remainders(const PtoStep *step, const PtoView *dst, const PtoView *a,
                               const PtoView *b) {
  bool spoils_b = step->traits & PTO_SPOILS_SRC1;
  for (int64_t r = 0; r < dst->rows; r++) {
    for (int64_t c = 0; c < dst->cols; c++) {
      float x = (float)pto_view_integer(a, r, c), y = (float)pto_view_integer(b, r, c);
      int64_t divisor = spoils_b ? whole(y) : pto_view_integer(b, r, c);
      int32_t rest = (int32_t)(uint32_t)(whole(x) - whole(floorf(x / y)) * divisor);
      pto_view_set(dst, r, c, (uint32_t)whole(with_sign_of((float)rest, y)));
      pto_view_set(a, r, c, (uint32_t)whole(x));
      if (spoils_b) pto_view_set(b, r, c, pto_element_encode(PTO_F32, y));
    }
  }
}

// As C has it, whichever instruction asks; and 0 for a divisor of 0.
static void long_remainders(const PtoView *dst, const PtoView *a, const PtoView *b) {
  for (int64_t r = 0; r < dst->rows; r++) {
    for (int64_t c = 0; c < dst->cols; c++) {
      int64_t x = pto_view_integer(a, r, c), y = pto_view_integer(b, r, c);
      pto_view_set(dst, r, c,
                   y ? (uint64_t)pto_function_integer(PTO_FN_FMOD, x, y, dst->element == PTO_U64)
                     : 0);
    }
  }
}

void pto_chip_remainder(PtoStep *step, const PtoView *dst, const PtoView *a, const PtoView *b) {
  PtoCore *core = step->core;
  PtoFunction f = step->variant;
  if (pto_bits(dst->element) == 64) return long_remainders(dst, a, b);
  if (step->call->options[1] && pto_chips[pto_step_tile(step, 0)->type->chip].has_registers)
    return pto_map(core, f, dst, a, b); // HIGH_PRECISION is exact
  if (pto_is_integer(dst->element))
    return step->traits & PTO_VIA_F32 ? integer_remainders(step, dst, a, b)
                                      : pto_map(core, f, dst, a, b);
  PtoView x = pto_temporary_copy(core, PTO_F32, a), y = pto_temporary_copy(core, PTO_F32, b);
  if (pto_core_failed(core)) return;
  float *rests = (float *)x.data, *divisors = (float *)y.data;
  PtoCast truncated = {PTO_ROUND_TRUNC, true};
  for (int64_t i = 0; i < x.rows * x.cols; i++) {
    rests[i] = real_remainder(f, rests[i], divisors[i]);
    if (dst->element != PTO_F32)
      rests[i] = (float)pto_element_decode(dst->element,
                                           pto_bits_from_real(dst->element, rests[i], truncated));
    if (f == PTO_FN_REM) rests[i] = with_sign_of(rests[i], divisors[i]);
  }
  pto_copy(core, dst, &x, (PtoCast){0});
}
