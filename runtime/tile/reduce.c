// Reductions of the source's valid region.
#include "tile/handlers.h"

// The destination is one column with an element for each row of src, or the reverse.
static PtoView *result(PtoStep *step, int index, const PtoView *src, bool of_rows) {
  bool any = !pto_view_empty(src);
  pto_step_in_space(step, index, PTO_VEC);
  return pto_step_window(step, index, PTO_WRITE, 0, 0, of_rows ? src->rows : any,
                         of_rows ? any : src->cols);
}

static void reduce(PtoStep *step, bool of_rows) {
  PtoView *src = pto_step_valid(step, 1, PTO_READ), *dst = result(step, 0, src, of_rows);
  pto_step_same_element(step, dst, src);
  pto_step_scratch(step, 2);
  if (pto_step_begin(step))
    (of_rows ? pto_fold_rows : pto_fold_cols)(step->core, step->variant, dst, src);
}

void pto_run_reduce_rows(PtoStep *step) { reduce(step, true); }
void pto_run_reduce_cols(PtoStep *step) { reduce(step, false); }
