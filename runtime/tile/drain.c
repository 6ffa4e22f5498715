#include "tile/drain.h"

#include <math.h>

PtoDrain pto_drain_plan(PtoStep *step, int how, uint64_t word, int index, PtoElement to,
                        PtoView *src, bool converts) {
  PtoDrain drain = {how, word, NULL, step->traits & PTO_ON_DEVICE};
  if (how & PTO_MOVE_VECTOR) {
    bool extracts =
        step->call->opcode == PTO_OP_TEXTRACT || step->call->opcode == PTO_OP_TEXTRACT_FP;
    drain.words = pto_step_window(step, index, PTO_READ, 0, extracts ? step->call->options[3] : 0,
                                  src->rows > 0, src->cols);
    if (pto_bits(drain.words->element) != 64)
      pto_step_fault(step, "quantisation words must have 64 bits, but are %s",
                     pto_element_name(drain.words->element));
  }
  if (how & PTO_MOVE_SCALED || (converts && !pto_is_integer(to) && !pto_is_integer(src->element)))
    return drain;
  if (pto_bits(to) != pto_bits(src->element) ||
      (converts && pto_is_integer(to) != pto_is_integer(src->element)))
    pto_step_fault(step, "cannot move %s elements into %s", pto_element_name(src->element),
                   pto_element_name(to));
  else src->element = to;
  return drain;
}

static uint64_t quantise(PtoElement to, PtoElement from, uint64_t bits, uint64_t word,
                         bool as_chip) {
  PtoCast saturating = {.saturate = true};
  if (to == PTO_I16 && pto_is_integer(from)) {
    int64_t shifted = pto_bits_to_integer(from, bits) >> ((word >> 32 & 15) + 1);
    return pto_bits_convert(to, PTO_I64, (uint64_t)shifted, saturating);
  }
  double value =
      (float)pto_element_decode(from, bits) * (float)pto_element_decode(PTO_F32, word & 0xffffe000);
  if (as_chip && pto_is_integer(to) && pto_bits(to) == 8) {
    to = word >> 46 & 1 ? PTO_I8 : PTO_U8;
    value = fmax(-256, fmin(rint(value), 255)) + (double)((int64_t)(word << 18) >> 55);
  } else if (pto_is_integer(to)) {
    value = rint(value) + (double)(word >> 37 & 511);
  }
  saturating.saturate = pto_is_integer(to) || isfinite(value);
  return pto_bits_from_real(to, value, saturating);
}

static void apply(PtoCore *core, PtoFunction f, const PtoView *values, double operand) {
  uint64_t bits;
  PtoView repeated =
      pto_constant(&bits, PTO_F32, (PtoScalar){true, .real = operand}, values->rows, values->cols);
  pto_map(core, f, values, values, &repeated);
}

// The common case, a row at a time: integer sums, one scale that cannot overflow f32, no offset.
static bool scale_by_rows(PtoCore *core, const PtoDrain *drain, const PtoView *dst,
                          const PtoView *src) {
  double factor = pto_element_decode(PTO_F32, drain->word & 0xffffe000);
  bool to_bytes = dst->element == PTO_I8 && (!drain->as_chip || drain->word >> 46 & 1);
  if (drain->words || src->element != PTO_I32 || !(fabs(factor) < 0x1p64) ||
      drain->word >> 37 & 511 || (!to_bytes && dst->element != PTO_F16))
    return false;
  PtoView values = pto_temporary_copy(core, PTO_F32, src);
  if (pto_view_empty(&values) || pto_view_empty(dst)) return true;
  apply(core, PTO_FN_MUL, &values, factor);
  apply(core, PTO_FN_MIN, &values, to_bytes ? INT8_MAX : 65504);
  apply(core, PTO_FN_MAX, &values, to_bytes ? INT8_MIN : -65504);
  pto_copy(core, dst, &values, (PtoCast){PTO_ROUND_EVEN, to_bytes});
  return true;
}

static PtoView scale(PtoCore *core, const PtoDrain *drain, PtoElement to, const PtoView *src) {
  PtoView scaled = pto_temporary(core, to, src->rows, src->cols);
  if (scale_by_rows(core, drain, &scaled, src)) return scaled;
  for (int64_t r = 0; r < scaled.rows; r++) {
    for (int64_t c = 0; c < scaled.cols; c++) {
      uint64_t word = drain->words ? pto_view_get(drain->words, 0, c) : drain->word;
      pto_view_set(&scaled, r, c,
                   quantise(to, src->element, pto_view_get(src, r, c), word, drain->as_chip));
    }
  }
  return scaled;
}

static PtoView rectify(PtoCore *core, const PtoView *src) {
  PtoView result = pto_temporary(core, src->element, src->rows, src->cols);
  pto_map(core, PTO_FN_RELU, &result, src, src);
  return result;
}

PtoView pto_drain(PtoCore *core, const PtoDrain *drain, PtoElement to, const PtoView *src) {
  bool rectifies = drain->how & PTO_MOVE_RELU;
  PtoView result = rectifies && drain->as_chip ? rectify(core, src) : *src;
  if (drain->how & PTO_MOVE_SCALED) result = scale(core, drain, to, &result);
  return rectifies && !drain->as_chip ? rectify(core, &result) : result;
}

uint64_t pto_pad_bits(const PtoTileType *type) {
  PtoElement element = type->element;
  if (type->pad >> 32) return (uint32_t)type->pad; // the element's own bits, from the lowest
  if (type->pad != PTO_PAD_MAX && type->pad != PTO_PAD_MIN) return 0;
  PtoCast cast = {.saturate = pto_formats[element].kind != PTO_KIND_IEEE};
  return pto_bits_from_real(element, type->pad == PTO_PAD_MAX ? INFINITY : -INFINITY, cast);
}
