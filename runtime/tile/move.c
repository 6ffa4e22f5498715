// Instructions that move data between global memory and tiles, and between tiles.
#include "tile/handlers.h"

static PtoSpace space_of(PtoStep *step, int index) {
  return pto_step_tile(step, index)->type->space;
}

// Only what leaves the accumulator changes its type on the way. Otherwise bits are copied.
static void match_elements(PtoStep *step, const PtoView *dst, PtoView *src, bool converts) {
  if (converts && !pto_is_integer(dst->element) && !pto_is_integer(src->element)) return;
  if (!converts && pto_bits(dst->element) == pto_bits(src->element)) src->element = dst->element;
  if (dst->element != src->element)
    pto_step_fault(step, "cannot move %s elements into %s", pto_element_name(src->element),
                   pto_element_name(dst->element));
}

void pto_run_load(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 0);
  PtoView *src = pto_step_global(step, 1, PTO_READ, tile->valid_rows, tile->valid_cols);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->rows, src->cols);
  PtoSpace space = tile->type->space;
  bool operand = tile->type->chip == PTO_CHIP_CPU && (space == PTO_LEFT || space == PTO_RIGHT);
  if (space != PTO_VEC && space != PTO_MAT && !operand)
    pto_step_fault(step, "cannot load a %s tile from global memory", pto_space_name(space));
  match_elements(step, dst, src, operand && dst->element == PTO_AS_F32);
  if (pto_step_begin(step)) pto_copy(step->core, dst, src, (PtoCast){0});
}

void pto_run_store(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 1);
  PtoView *dst = pto_step_global(step, 0, PTO_WRITE, tile->valid_rows, tile->valid_cols);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, dst->rows, dst->cols);
  PtoSpace space = tile->type->space;
  if (space == PTO_ACC) step->pipe = PTO_PIPE_FIX;
  else if (space != PTO_VEC && space != PTO_MAT)
    pto_step_fault(step, "cannot store a %s tile to global memory", pto_space_name(space));
  match_elements(step, dst, src, space == PTO_ACC && src->element == PTO_AS_F32);
  if (pto_step_begin(step)) pto_copy_out(step->core, dst, src, (PtoCast){0});
}

static PtoPipe pipe_between(PtoSpace to, PtoSpace from) {
  if (from == PTO_ACC || to == PTO_SCALING) return PTO_PIPE_FIX;
  if (from == PTO_MAT) return PTO_PIPE_MTE1;
  return to == PTO_MAT ? PTO_PIPE_MTE3 : PTO_PIPE_V;
}

static void transfer(PtoStep *step, const PtoView *dst, PtoView *src) {
  PtoSpace to = space_of(step, 0), from = space_of(step, 1);
  step->pipe = pipe_between(to, from);
  match_elements(step, dst, src, from == PTO_ACC && src->element == PTO_AS_F32);
  if (pto_step_begin(step)) pto_move(step->core, dst, src, (PtoCast){0});
}

void pto_run_move(PtoStep *step) {
  const PtoTile *to = pto_step_tile(step, 0), *from = pto_step_tile(step, 1);
  int64_t rows = pto_min(to->valid_rows, from->valid_rows);
  int64_t cols = pto_min(to->valid_cols, from->valid_cols);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, cols);
  transfer(step, dst, pto_step_window(step, 1, PTO_READ, 0, 0, rows, cols));
}

void pto_run_extract(PtoStep *step) {
  const int64_t *at = step->call->options;
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  transfer(step, dst, pto_step_window(step, 1, PTO_READ, at[0], at[1], dst->rows, dst->cols));
}

void pto_run_transpose(PtoStep *step) {
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->cols, src->rows);
  pto_step_scratch(step, 2);
  match_elements(step, dst, src, false);
  PtoView transposed = pto_view_transposed(src);
  if (pto_step_begin(step)) pto_move(step->core, dst, &transposed, (PtoCast){0});
}
