// Quantisation to bytes with a scale for each row, and to the MX formats.
#include "tile/handlers.h"

#include <math.h>

// An f32 for each row of `like`, repeated along it.
static PtoView per_row(PtoStep *step, int index, const PtoView *like) {
  const PtoView *column = pto_step_window(step, index, PTO_READ, 0, 0, like->rows, like->cols > 0);
  if (column->element != PTO_F32) pto_step_refuse(step, column->element);
  return pto_view_empty(column) ? *column : pto_view_repeated(column, like->rows, like->cols);
}

// The chip scales its source in place, and then packs it, rounded and as f16, over its first rows.
static void spoil(PtoStep *step, const PtoView *src, const PtoView *scaled) {
  const PtoTile *tile = step->operands[1];
  pto_copy(step->core, src, scaled, (PtoCast){0});
  if (tile->type->col_major || tile->type->box) return;
  PtoView whole = pto_temporary(step->core, PTO_I32, src->rows, src->cols);
  PtoView halves = pto_view_strided(tile->address, PTO_F16, src->rows, src->cols,
                                    pto_round_up(tile->type->cols, 16), 1);
  pto_copy(step->core, &whole, scaled, (PtoCast){PTO_ROUND_EVEN, true});
  pto_copy(step->core, &halves, &whole, (PtoCast){0});
}

// dst, src, scales, [offsets], [scratch]: dst = src scale + offset, rounded and saturated.
static void quantise_affine(PtoStep *step) {
  bool spoils = step->traits & PTO_SPOILS_SRC0;
  PtoView *src = pto_step_valid(step, 1, spoils ? PTO_UPDATE : PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->rows, src->cols);
  PtoView scale = per_row(step, 2, src), offset = step->operands[3] ? per_row(step, 3, src) : scale;
  pto_step_scratch(step, 4);
  if (dst->element != PTO_I8 && dst->element != PTO_U8) pto_step_refuse(step, dst->element);
  if (!pto_step_begin(step)) return;
  PtoView result = pto_temporary(step->core, PTO_F32, src->rows, src->cols);
  pto_map(step->core, PTO_FN_MUL, &result, src, &scale);
  if (step->operands[3]) pto_map(step->core, PTO_FN_ADD, &result, &result, &offset);
  if (spoils) spoil(step, src, &result);
  pto_copy(step->core, dst, &result, (PtoCast){.saturate = true});
}

void pto_run_dequantise(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, dst->rows, dst->cols);
  PtoView scale = per_row(step, 2, dst), offset = per_row(step, 3, dst);
  if (dst->element != PTO_F32) pto_step_refuse(step, dst->element);
  if (!pto_step_begin(step)) return;
  PtoView centred = pto_temporary(step->core, PTO_F32, dst->rows, dst->cols);
  pto_map(step->core, PTO_FN_SUB, &centred, src, &offset);
  pto_map(step->core, PTO_FN_MUL, dst, &centred, &scale);
}

enum { GROUP = 32, E8M0_BIAS = 127, E8M0_NAN = 255 };

// The OCP rule gives the largest value the format's top exponent. The other rule rounds the scale
// up instead, so that nothing is clipped.
static int shared_exponent(float max, PtoElement format, bool rounds_up) {
  if (isnan(max)) return E8M0_NAN;
  if (rounds_up) {
    float ratio = max * (format == PTO_F8E4M3 ? 1 / 448.0F : 1 / 6.0F);
    PtoCast up = {PTO_ROUND_CEIL, true};
    return isinf(ratio) ? E8M0_NAN - 1 : (int)pto_bits_from_real(PTO_F8E8M0, ratio, up);
  }
  int field = (int)(pto_element_encode(PTO_F32, max) >> 23);
  return (int)pto_max(0, field - (format == PTO_F8E4M3 ? 8 : 2));
}

// A value for each group. A tile of one row holds the rows one after another.
static PtoView per_group(PtoStep *step, int index, int64_t rows, int64_t cols, bool down) {
  const PtoTileType *type = pto_step_tile(step, index)->type;
  if (type->rows == 1) pto_step_recast(step, index, type->element, rows, cols);
  PtoView *view = pto_step_window(step, index, PTO_WRITE, 0, 0, rows, cols);
  return down ? pto_view_transposed(view) : *view;
}

// With rows of groups stored in pairs, element by element.
static PtoView interleaved_exponents(PtoStep *step, int64_t groups, int64_t cols) {
  PtoView view = per_group(step, 2, pto_round_up(groups, 2) / 2, 2 * cols, false);
  pto_step_unboxed(step, 2);
  int64_t pitch = view.down.stride[0];
  view.down = (PtoAxis){.stride = {2}};
  view.across = (PtoAxis){.depth = 1, .size = {2}, .stride = {1, pitch}};
  view.rows = cols, view.cols = groups;
  return view;
}

// dst, src, exponents, maxima, scalings, [boxed exponents];
// the bits of a result, whether scales round up, whether groups run down, whether to interleave.
static void quantise_mx(PtoStep *step) {
  const int64_t *options = step->call->options;
  PtoElement format = options[0] == 4 ? PTO_F4E2M1 : PTO_F8E4M3;
  bool down = options[2];
  for (int index = 2; index <= 4; index++)
    if (!step->operands[index]) return (void)pto_step_fault(step, "an MX operand is null");
  PtoView src = *pto_step_valid(step, 1, PTO_READ);
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  if (pto_bits(type->element) != pto_bits(format)) pto_step_recast_rows(step, 0, format);
  if (type->rows == 1) pto_step_recast(step, 0, format, src.rows, src.cols);
  PtoView dst = *pto_step_window(step, 0, PTO_WRITE, 0, 0, src.rows, src.cols);
  int64_t groups = pto_round_up(down ? src.rows : src.cols, GROUP) / GROUP;
  int64_t rows = down ? groups : src.rows, cols = down ? src.cols : groups;
  PtoView exponents =
      options[3] ? interleaved_exponents(step, groups, cols) : per_group(step, 2, rows, cols, down);
  PtoView maxima = per_group(step, 3, rows, cols, down),
          scalings = per_group(step, 4, rows, cols, down);
  PtoView boxed = exponents;
  if (step->operands[5]) {
    PtoTileType *zz =
        pto_step_recast(step, 5, PTO_U8, pto_round_up(rows, 16), pto_round_up(cols, 2));
    zz->box = PTO_BOX_ROW_MAJOR, zz->box_rows = 16, zz->box_cols = 2;
    boxed = *pto_step_window(step, 5, PTO_WRITE, 0, 0, rows, cols);
  }
  if (pto_is_integer(src.element)) pto_step_refuse(step, src.element);
  if (options[3] && !down) pto_step_fault(step, "only groups along axis 0 can be interleaved");
  if (!pto_step_begin(step)) return;

  if (down) src = pto_view_transposed(&src), dst = pto_view_transposed(&dst);
  src = pto_temporary_copy(step->core, PTO_F32, &src); // dst may cover it
  for (int64_t r = 0; r < src.rows; r++) {
    for (int64_t g = 0; g < groups; g++) {
      const float *values = (const float *)src.data + r * src.cols + g * GROUP;
      int64_t count = pto_min(GROUP, src.cols - g * GROUP);
      float max = 0;
      for (int64_t i = 0; i < count; i++)
        max = pto_function_real(PTO_FN_MAX, max, fabsf(values[i]));
      int exponent = shared_exponent(max, format, options[1]);
      float scaling = exponent == E8M0_NAN ? NAN : ldexpf(1, E8M0_BIAS - exponent);
      pto_view_set(&exponents, r, g, (uint64_t)exponent);
      pto_view_set(&boxed, r, g, (uint64_t)exponent);
      pto_view_set(&maxima, r, g, pto_element_encode(maxima.element, max));
      pto_view_set(&scalings, r, g, pto_element_encode(scalings.element, scaling));
      for (int64_t i = 0; i < count; i++)
        pto_view_set(&dst, r, g * GROUP + i,
                     pto_bits_from_real(format, values[i] * scaling, (PtoCast){.saturate = true}));
    }
  }
}

void pto_run_quantise(PtoStep *step) {
  (step->call->options[0] ? quantise_mx : quantise_affine)(step);
}

void pto_run_set_quantisation(PtoStep *step) {
  PtoCore *core = step->core;
  const PtoTile *words = pto_step_tile(step, 0);
  if (!pto_step_begin(step)) return;
  if (words) {
    core->quant_vector_type = *words->type;
    core->quant_vector = *words;
    core->quant_vector.type = &core->quant_vector_type;
  } else {
    core->quant_scalar = (uint64_t)step->call->options[0];
  }
}
