// Instructions that compute each element of the destination's valid region on its own.
#include "tile/handlers.h"

static PtoView *destination(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  pto_step_in_space(step, 0, PTO_VEC);
  if (!pto_function_accepts(step->variant, dst->element))
    pto_step_fault(step, "%s elements are not supported", pto_element_name(dst->element));
  return dst;
}

void pto_run_elementwise(PtoStep *step) {
  bool unary = pto_function_is_unary(step->variant);
  PtoView *dst = destination(step), *a = pto_step_source(step, 1, dst);
  PtoView *b = unary ? a : pto_step_source(step, 2, dst);
  pto_step_scratch(step, unary ? 2 : 3);
  if (pto_step_begin(step)) pto_map(step->core, step->variant, dst, a, b);
}

void pto_run_with_scalar(PtoStep *step) {
  PtoView *dst = destination(step), *src = pto_step_source(step, 1, dst);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step)) return;
  union {
    uint64_t bits;
    float real;
  } value;
  pto_bits_store(dst->element, &value, 0, pto_bits_from_scalar(dst->element, step->call->scalar));
  PtoView scalar = pto_view_strided(&value, dst->element, dst->rows, dst->cols, 0, 0);
  bool first = step->call->options[0];
  pto_map(step->core, step->variant, dst, first ? &scalar : src, first ? src : &scalar);
}

// Either source may be the one that is repeated, whose view is `small`.
static void with_repeated(PtoStep *step, const PtoView *dst, int repeated, const PtoView *small) {
  PtoView *full = pto_step_source(step, 3 - repeated, dst);
  pto_step_same_element(step, dst, small);
  pto_step_scratch(step, 3);
  if (!pto_step_begin(step) || pto_view_empty(dst)) return;
  PtoView wide = pto_view_repeated(small, dst->rows, dst->cols);
  pto_map(step->core, step->variant, dst, repeated == 1 ? &wide : full,
          repeated == 1 ? full : &wide);
}

// Whether each row holds a single value.
static bool rows_are_uniform(const PtoView *view) {
  for (int64_t r = 0; r < view->rows; r++)
    for (int64_t c = 1; c < view->cols; c++)
      if (pto_view_get(view, r, c) != pto_view_get(view, r, 0)) return false;
  return true;
}

// A row's operand is one value, or a block of 32 bytes that repeats along the row.
void pto_run_with_column(PtoStep *step) {
  PtoView *dst = destination(step);
  const PtoTile *a = pto_step_tile(step, 1), *b = pto_step_tile(step, 2);
  int repeated = a->valid_cols != dst->cols && b->valid_cols == dst->cols ? 1 : 2;
  const PtoTile *tile = repeated == 1 ? a : b;
  int64_t block = 256 / pto_bits(dst->element);
  bool blocks = !tile->type->col_major && tile->valid_cols >= block;
  PtoView small = *pto_step_window(step, repeated, PTO_READ, 0, 0, dst->rows,
                                   pto_min(dst->cols, blocks ? block : 1));
  if (blocks && !pto_core_failed(step->core) && rows_are_uniform(&small)) small.cols = 1;
  with_repeated(step, dst, repeated, &small);
}

void pto_run_with_row(PtoStep *step) {
  PtoView *dst = destination(step);
  const PtoTile *a = pto_step_tile(step, 1), *b = pto_step_tile(step, 2);
  int repeated = a->valid_rows == 1 && dst->rows > 1 && b->valid_rows == dst->rows ? 1 : 2;
  with_repeated(step, dst, repeated,
                pto_step_window(step, repeated, PTO_READ, 0, 0, dst->rows > 0, dst->cols));
}

void pto_run_expand(PtoStep *step) {
  bool along_rows = step->variant == PTO_ALONG_ROWS;
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, along_rows ? dst->rows : dst->rows > 0,
                                 along_rows ? dst->cols > 0 : dst->cols);
  pto_step_same_element(step, dst, src);
  if (!pto_step_begin(step) || pto_view_empty(dst)) return;
  PtoView saved = pto_temporary_copy(step->core, src->element, src); // dst may cover src
  if (pto_view_empty(&saved)) return;
  PtoView wide = pto_view_repeated(&saved, dst->rows, dst->cols);
  pto_copy(step->core, dst, &wide, (PtoCast){0});
}

void pto_run_fill(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (pto_step_tile(step, 0)->type->space == PTO_MAT) step->pipe = PTO_PIPE_MTE2;
  if (pto_step_begin(step))
    pto_fill(step->core, dst, pto_bits_from_scalar(dst->element, step->call->scalar));
}

// Conversions to integers saturate unless they are among these, which wrap as PyTorch's do.
static bool saturates_by_default(PtoElement to, PtoElement from) {
  static const PtoElement wrapping[][2] = {
      {PTO_AS_U8, PTO_AS_F16},  {PTO_AS_I8, PTO_AS_F16},  {PTO_AS_I16, PTO_AS_F16},
      {PTO_AS_I16, PTO_AS_F32}, {PTO_AS_I32, PTO_AS_I64}, {PTO_AS_I16, PTO_AS_I32},
  };
  for (size_t i = 0; i < sizeof wrapping / sizeof *wrapping; i++)
    if (wrapping[i][0] == to && wrapping[i][1] == from) return false;
  return pto_is_integer(to);
}

static void round_to_integral(const PtoView *dst, const PtoView *src, PtoRound mode) {
  for (int64_t r = 0; r < dst->rows; r++) {
    for (int64_t c = 0; c < dst->cols; c++) {
      double value = pto_element_decode(src->element, pto_view_get(src, r, c));
      pto_view_set(dst, r, c, pto_element_encode(dst->element, pto_round(value, mode)));
    }
  }
}

void pto_run_convert(PtoStep *step) {
  const PtoTile *to = pto_step_tile(step, 0), *from = pto_step_tile(step, 1);
  int64_t rows = pto_min(to->valid_rows, from->valid_rows);
  int64_t cols = pto_min(to->valid_cols, from->valid_cols);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, cols);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, rows, cols);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step)) return;
  PtoSaturate saturate = (PtoSaturate)step->call->options[1];
  PtoCast cast = {(PtoRound)step->call->options[0],
                  saturate == PTO_SATURATE_DEFAULT
                      ? saturates_by_default(dst->element, src->element)
                      : saturate == PTO_SATURATE_ON};
  if (dst->element == PTO_AS_F32 && src->element == PTO_AS_F32 && cast.round != PTO_ROUND_DEFAULT)
    round_to_integral(dst, src, cast.round);
  else pto_move(step->core, dst, src, cast);
}
