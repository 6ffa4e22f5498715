// Matmuls. M and K come from the left tile's valid region, and N from the right tile's.
// In a GEMV, M is 1 and K is the right tile's too.
#include "ptoc/builtins.h"
#include "tile/gemm.h"
#include "tile/handlers.h"

#include <inttypes.h>

enum { MX_GROUP = 32 };

static PtoView powers_of(PtoCore *core, const PtoView *scales) {
  PtoView exponents = *scales;
  exponents.element = PTO_F8E8M0;
  return pto_temporary_copy(core, PTO_F32, &exponents);
}

// Multiplies each row of `values` by its scales, one for each group along the row.
static void apply_scales(PtoCore *core, const PtoView *values, const PtoView *scales) {
  PtoView powers = powers_of(core, scales);
  powers = pto_view_stretched(&powers, MX_GROUP, values->cols);
  pto_map(core, PTO_FN_MUL, values, values, &powers);
}

// Whether an operand times its scales might leave the range of f32, though the product need not.
static bool is_extreme(const PtoView *scales) {
  enum { BIAS = 127, MODERATE = 40 };
  for (int64_t r = 0; r < scales->rows; r++)
    for (int64_t g = 0; g < scales->cols; g++) {
      uint64_t exponent = pto_view_get(scales, r, g);
      if (exponent < BIAS - MODERATE || exponent > BIAS + MODERATE) return true;
    }
  return false;
}

// Sums each group of k first, and then applies its two scales together.
static void multiply_by_groups(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                               const PtoView *const scales[2], bool accumulate) {
  PtoView sums = pto_temporary(core, PTO_F32, c->rows, c->cols);
  PtoView totals = pto_temporary_copy(core, PTO_F32, c);
  PtoView by_row = powers_of(core, scales[0]), by_col = powers_of(core, scales[1]);
  if (pto_core_failed(core)) return;
  for (int64_t g = 0; g < by_row.cols; g++) {
    int64_t first = g * MX_GROUP, count = pto_min(MX_GROUP, a->cols - first);
    PtoView left = pto_view_window(a, 0, first, a->rows, count),
            right = pto_view_window(b, first, 0, count, b->cols);
    pto_multiply(core, &sums, &left, &right, false);
    float *sum = (float *)sums.data, *total = (float *)totals.data;
    for (int64_t r = 0; r < c->rows; r++)
      for (int64_t n = 0; n < c->cols; n++, sum++, total++) {
        double scaled = (double)*sum * ((float *)by_row.data)[r * by_row.cols + g] *
                        ((float *)by_col.data)[g * c->cols + n];
        *total = (float)(g || accumulate ? scaled + *total : scaled);
      }
  }
  pto_copy(core, c, &totals, (PtoCast){0});
}

static void multiply_scaled(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                            const PtoView *const scales[2], bool accumulate) {
  PtoView left = pto_temporary_copy(core, PTO_F32, a), right = pto_temporary_copy(core, PTO_F32, b);
  if (is_extreme(scales[0]) || is_extreme(scales[1]))
    return multiply_by_groups(core, c, &left, &right, scales, accumulate);
  PtoView columns = pto_view_transposed(&right), column_scales = pto_view_transposed(scales[1]);
  apply_scales(core, &left, scales[0]);
  apply_scales(core, &columns, &column_scales);
  pto_multiply(core, c, &left, &right, accumulate);
}

static PtoView rounded_to_tf32(PtoCore *core, PtoChip chip, const PtoView *factor) {
  PtoView copy = pto_temporary_copy(core, PTO_F32, factor);
  float *values = (float *)copy.data;
  for (int64_t i = 0; i < copy.rows * copy.cols; i++)
    values[i] = (float)pto_round_factor(values[i], chip, core->control);
  return copy;
}

static void check_elements(PtoStep *step, PtoElement c, PtoElement a, PtoElement b) {
  bool bytes = pto_bits(a) == 8 && pto_bits(b) == 8;
  int integers = pto_is_integer(a) + pto_is_integer(b);
  if (integers ? integers < 2 || !bytes || c != PTO_I32 || step->operands[4] : c != PTO_F32)
    pto_step_fault(step, "cannot multiply %s by %s into %s", pto_element_name(a),
                   pto_element_name(b), pto_element_name(c));
}

// The cube is given only the matrices.
static void check_scales_place(PtoStep *step, const PtoTile *matrix, const PtoTile *scales) {
  uint64_t wanted = pto_tile_offset(matrix->address) / 16, given = pto_tile_offset(scales->address);
  if (pto_chips[matrix->type->chip].has_registers && !scales->type->automatic && given != wanted)
    pto_step_fault(step,
                   "has scales at %" PRIu64 ", but the chip reads them at %" PRIu64
                   ", a sixteenth of their matrix's address",
                   given, wanted);
}

void pto_run_matmul(PtoStep *step) {
  const PtoTile *left = pto_step_tile(step, 1), *right = pto_step_tile(step, 2);
  bool gemv = step->variant, bias = step->call->options[0];
  int64_t m = gemv ? left->valid_rows > 0 : left->valid_rows, n = right->valid_cols;
  int64_t k = gemv ? right->valid_rows : left->valid_cols;
  if (m == 0 || n == 0 || k == 0) m = n = k = 0;
  PtoView *a = pto_step_window(step, 1, PTO_READ, 0, 0, m, k);
  PtoView *b = pto_step_window(step, 2, PTO_READ, 0, 0, k, n);
  PtoView *c = pto_step_window(step, 0, PTO_WRITE, 0, 0, m, n), *addend = NULL;
  if (step->operands[3]) {
    addend = pto_step_window(step, 3, PTO_READ, 0, 0, bias ? m > 0 : m, n);
    pto_step_same_element(step, c, addend);
  }
  const PtoView *scales[2] = {NULL, NULL};
  if (step->operands[4]) {
    int64_t groups = pto_round_up(k, MX_GROUP) / MX_GROUP;
    scales[0] = pto_step_window(step, 4, PTO_READ, 0, 0, m, groups);
    scales[1] = pto_step_window(step, 5, PTO_READ, 0, 0, groups, n);
    for (int i = 0; i < 2; i++)
      if (pto_bits(scales[i]->element) != 8) pto_step_refuse(step, scales[i]->element);
    check_scales_place(step, left, pto_step_tile(step, 4));
    check_scales_place(step, right, pto_step_tile(step, 5));
  }
  pto_step_in_space(step, 0, PTO_ACC);
  pto_step_in_space(step, 1, PTO_LEFT);
  pto_step_in_space(step, 2, PTO_RIGHT);
  check_elements(step, c->element, a->element, b->element);
  if (!pto_step_begin(step) || m == 0) return;

  if (addend && bias) {
    PtoView rows = pto_view_repeated(addend, m, n);
    pto_copy(step->core, c, &rows, (PtoCast){0});
  } else if (addend && step->operands[3] != step->operands[0]) {
    pto_move(step->core, c, addend, (PtoCast){0});
  }
  PtoView factors[2] = {*a, *b};
  if (a->element == PTO_F32 && step->core->control >> PTO_CONTROL_HF32 & 1) {
    for (int i = 0; i < 2; i++)
      factors[i] = rounded_to_tf32(step->core, left->type->chip, &factors[i]);
    if (pto_core_failed(step->core)) return;
  }
  if (scales[0]) multiply_scaled(step->core, c, a, b, scales, addend);
  else pto_multiply(step->core, c, &factors[0], &factors[1], addend);
}

static PtoView *whole_global(PtoStep *step, int index, int role) {
  return pto_step_global(step, index, role, INT64_MAX, INT64_MAX);
}

void pto_run_gemm(PtoStep *step) {
  PtoView *a = whole_global(step, 1, PTO_READ), *b = whole_global(step, 2, PTO_READ);
  bool stored = step->call->options[0];
  PtoView *c = stored ? pto_step_global(step, 0, PTO_WRITE, a->rows, b->cols)
                      : pto_step_window(step, 0, PTO_WRITE, 0, 0, a->rows, b->cols);
  a->rows = pto_min(a->rows, c->rows), b->cols = pto_min(b->cols, c->cols);
  PtoView *addend = NULL;
  if (step->operands[3]) addend = pto_step_source(step, 3, c);
  if (a->cols != b->rows)
    pto_step_fault(step, "has k = %" PRId64 " on the left, but k = %" PRId64 " on the right",
                   a->cols, b->rows);
  PtoElement sum = stored && !pto_is_integer(c->element) ? PTO_F32 : c->element;
  check_elements(step, sum, a->element, b->element);
  if (!pto_step_begin(step) || pto_view_empty(c)) return;

  if (addend && step->operands[3] != step->operands[0])
    pto_move(step->core, c, addend, (PtoCast){0});
  if (a->cols) pto_multiply_freely(step->core, c, a, b, addend);
  else if (!addend) pto_fill(step->core, c, 0);
}
