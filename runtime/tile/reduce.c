// Reductions of a source's valid region, and merging of partial results.
#include "tile/handlers.h"
#include "tile/sums.h"

#include <math.h>

// The destination is one column with an element for each row of src, or the reverse.
static PtoView *result(PtoStep *step, int index, const PtoView *src, bool of_rows) {
  bool any = !pto_view_empty(src);
  pto_step_in_space(step, index, PTO_VEC);
  return pto_step_window(step, index, PTO_WRITE, 0, 0, of_rows ? src->rows : any,
                         of_rows ? any : src->cols);
}

static PtoFoldOrder order_of(const PtoStep *step) {
  PtoUsage use;
  if (step->traits & PTO_FOLDS_IN_REGISTERS) return PTO_FOLD_IN_REGISTERS;
  return pto_step_use(step, &use) && pto_use_folds_by_blocks(&use) ? PTO_FOLD_BY_BLOCKS
                                                                   : PTO_FOLD_IN_MEMORY;
}

static void reduce(PtoStep *step, bool of_rows) {
  PtoView *src = pto_step_valid(step, 1, PTO_READ), *dst = result(step, 0, src, of_rows);
  pto_step_same_element(step, dst, src);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step) || pto_view_empty(src)) return;
  PtoFunction f = step->variant;
  bool rounds = !pto_is_integer(src->element) && (f == PTO_FN_ADD || f == PTO_FN_MUL);
  if (!rounds || !(step->traits & PTO_ON_DEVICE))
    (of_rows ? pto_fold_rows : pto_fold_cols)(step->core, f, dst, src);
  else if (of_rows) pto_chip_fold_rows(step->core, order_of(step), f, dst, src);
  else pto_chip_fold_cols(step->core, order_of(step), f, step->call->options[0], dst, src);
}

void pto_run_reduce_rows(PtoStep *step) { reduce(step, true); }
void pto_run_reduce_cols(PtoStep *step) { reduce(step, false); }

// The first column of a dense view that holds a value, which is in the row. NaNs count as equal.
static uint64_t position(const PtoView *view, int64_t row, uint64_t bits) {
  const void *data = pto_row(pto_view_rows(view), row);
  uint64_t col = 0;
  if (view->element == PTO_F32) {
    const float *values = data;
    float wanted = (float)pto_element_decode(PTO_F32, bits);
    while (values[col] != wanted && !isnan(values[col])) col++;
  } else {
    while (((const uint64_t *)data)[col] != bits) col++;
  }
  return col;
}

static void find(PtoStep *step, bool in_rows) {
  PtoView src = *pto_step_valid(step, 1, PTO_READ), indices = *result(step, 0, &src, in_rows);
  PtoView values = step->operands[3] ? *result(step, 3, &src, in_rows) : src;
  pto_step_integers(step, &indices);
  pto_step_same_element(step, &values, &src);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step) || pto_view_empty(&src)) return;
  if (!in_rows)
    src = pto_view_transposed(&src), indices = pto_view_transposed(&indices),
    values = pto_view_transposed(&values);
  PtoCore *core = step->core;
  PtoElement element = pto_working_element(src.element);
  PtoView rows = pto_temporary_copy(core, element, &src),
          best = pto_temporary(core, element, src.rows, 1);
  pto_fold_rows(core, step->variant, &best, &rows);
  if (pto_core_failed(core)) return;
  for (int64_t r = 0; r < src.rows; r++)
    pto_view_set(&indices, r, 0, position(&rows, r, pto_view_get(&best, r, 0)));
  if (step->operands[3]) pto_copy(core, &values, &best, (PtoCast){0});
}

void pto_run_find_in_rows(PtoStep *step) { find(step, true); }
void pto_run_find_in_cols(PtoStep *step) { find(step, false); }

// The sums fill the first half of each row, and zeros the rest.
void pto_run_add_pairs(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE), *src = pto_step_source(step, 1, dst);
  if (!pto_step_begin(step)) return;
  PtoCore *core = step->core;
  PtoView paired = pto_view_window(src, 0, 0, src->rows, src->cols / 2 * 2); // an odd last is left
  PtoView terms = pto_temporary_copy(core, src->element, &paired);
  pto_fill(core, dst, 0);
  if (pto_view_empty(&terms)) return;
  PtoView even = pto_view_every(&terms, 0, 2), odd = pto_view_every(&terms, 1, 2);
  PtoView sums = pto_view_window(dst, 0, 0, even.rows, even.cols);
  pto_map(core, PTO_FN_ADD, &sums, &even, &odd);
}

// As much of a source's valid region as lies in the destination's.
static PtoView *part(PtoStep *step, int index, const PtoView *dst) {
  const PtoTile *tile = pto_step_tile(step, index);
  PtoView *view = pto_step_window(step, index, PTO_READ, 0, 0, pto_min(dst->rows, tile->valid_rows),
                                  pto_min(dst->cols, tile->valid_cols));
  pto_step_same_element(step, dst, view);
  return view;
}

static bool covers(const PtoView *view, int64_t row, int64_t col) {
  return row < view->rows && col < view->cols;
}

// Where neither source is valid, the result is the function's identity.
void pto_run_partial(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE), *a = part(step, 1, dst),
          *b = part(step, 2, dst);
  if (!pto_step_begin(step)) return;
  PtoCore *core = step->core;
  PtoFunction f = step->variant;
  double identity = f == PTO_FN_MAX ? -INFINITY : f == PTO_FN_MIN ? INFINITY : f == PTO_FN_MUL;
  PtoView all = pto_temporary(core, dst->element, dst->rows, dst->cols);
  if (pto_view_empty(&all)) return;
  pto_fill(core, &all,
           pto_bits_from_scalar(dst->element, (PtoScalar){.is_real = true, .real = identity}));
  PtoView only_a = pto_view_window(&all, 0, 0, a->rows, a->cols);
  PtoView only_b = pto_view_window(&all, 0, 0, b->rows, b->cols);
  PtoView both = pto_view_window(&all, 0, 0, pto_min(a->rows, b->rows), pto_min(a->cols, b->cols));
  pto_copy(core, &only_a, a, (PtoCast){0});
  pto_copy(core, &only_b, b, (PtoCast){0});
  pto_map(core, f, &both, a, b);
  pto_copy(core, dst, &all, (PtoCast){0});
}

// The second source wins a tie.
void pto_run_partial_find(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE), *a = part(step, 1, dst),
          *b = part(step, 2, dst);
  PtoView *dst_index = pto_step_window(step, 3, PTO_WRITE, 0, 0, dst->rows, dst->cols);
  PtoView *a_index = pto_step_window(step, 4, PTO_READ, 0, 0, a->rows, a->cols);
  PtoView *b_index = pto_step_window(step, 5, PTO_READ, 0, 0, b->rows, b->cols);
  pto_step_same_element(step, dst_index, a_index);
  pto_step_same_element(step, dst_index, b_index);
  if (!pto_view_empty(dst) && !covers(a, dst->rows - 1, dst->cols - 1) &&
      !covers(b, dst->rows - 1, dst->cols - 1))
    pto_step_fault(step, "one source's valid region must cover the destination's");
  if (!pto_step_begin(step)) return;
  for (int64_t r = 0; r < dst->rows; r++) {
    for (int64_t c = 0; c < dst->cols; c++) {
      bool first = covers(a, r, c) &&
                   (!covers(b, r, c) || !pto_beats(step->variant, dst->element,
                                                   pto_view_get(b, r, c), pto_view_get(a, r, c)));
      pto_view_set(dst, r, c, pto_view_get(first ? a : b, r, c));
      pto_view_set(dst_index, r, c, pto_view_get(first ? a_index : b_index, r, c));
    }
  }
}
