// The cube's matmul. Its operands have no strides: m, k and n alone say where each box lies.
#include "cce/intrinsic.h"

#include <math.h>

enum { MX_GROUP = 32 };

PtoView cce_left(char *data, PtoElement element, int64_t m, int64_t k) {
  int64_t size = cce_per_block(element), box = CCE_BOX_ROWS * size;
  return cce_view(data, element, m, k, cce_axis(CCE_BOX_ROWS, size, cce_divide_up(k, size) * box),
                  cce_axis(size, 1, box));
}

PtoView cce_right(char *data, PtoElement element, int64_t k, int64_t n) {
  int64_t size = cce_per_block(element), box = CCE_BOX_ROWS * size;
  return cce_view(data, element, k, n, cce_axis(size, 1, cce_divide_up(n, CCE_BOX_ROWS) * box),
                  cce_even(size));
}

// On a5, the boxes of a left operand go down first.
static PtoView left_on_a5(char *data, PtoElement element, int64_t m, int64_t k) {
  int64_t size = cce_per_block(element);
  return cce_view(data, element, m, k, cce_even(size),
                  cce_axis(size, 1, pto_round_up(m, CCE_BOX_ROWS) * size));
}

// The exponents of an MX operand, one for each 32 elements along k, which lie at a sixteenth of
// its address in boxes of 16 lines by 2. The view has the operand's lines as its rows.
static PtoView scales_of(Cce *cce, int space, const PtoView *operand, int64_t lines, int64_t k) {
  int64_t groups = cce_divide_up(k, MX_GROUP);
  char *data = cce_locate(cce, space, pto_tile_offset(operand->data) / 16);
  return cce_access(cce, space, PTO_READ,
                    cce_view(data, PTO_F8E8M0, lines, groups,
                             cce_axis(CCE_BOX_ROWS, 2, pto_round_up(groups, 2) * CCE_BOX_ROWS),
                             cce_axis(2, 1, CCE_BLOCK)));
}

// As a row-major matrix in the core's scratch.
static double *unpack(Cce *cce, const PtoView *view) {
  uint64_t control = cce->step.core->control;
  bool rounds = view->element == PTO_F32 && control >> PTO_CONTROL_HF32 & 1;
  double *values =
      pto_core_scratch(cce->step.core, (size_t)(view->rows * view->cols) * sizeof *values);
  for (int64_t row = 0, at = 0; values && row < view->rows; row++) {
    for (int64_t col = 0; col < view->cols; col++) {
      double value = pto_view_real(view, row, col);
      values[at++] = rounds ? pto_round_factor(value, cce->call->chip, control) : value;
    }
  }
  return values;
}

// Doubles hold every sum of integers exactly. `start` is NULL for zeros, and `scales` for none.
static void multiply(Cce *cce, const PtoView *c, const PtoView *a, const PtoView *b,
                     const PtoView *start, const PtoView scales[2]) {
  int64_t k = a->cols, n = c->cols;
  double *left = unpack(cce, a), *right = unpack(cce, b);
  double *sums = pto_core_scratch(cce->step.core, (size_t)n * sizeof *sums);
  if (!left || !right || !sums) return;
  for (int64_t i = 0; scales && i < k; i++) {
    for (int64_t row = 0; row < c->rows; row++)
      left[row * k + i] *= pto_view_real(&scales[0], row, i / MX_GROUP);
    for (int64_t col = 0; col < n; col++)
      right[i * n + col] *= pto_view_real(&scales[1], col, i / MX_GROUP);
  }
  for (int64_t row = 0; row < c->rows; row++) {
    for (int64_t col = 0; col < n; col++) sums[col] = start ? pto_view_real(start, row, col) : 0;
    for (int64_t i = 0; i < k; i++)
      for (int64_t col = 0; col < n; col++) sums[col] += left[row * k + i] * right[i * n + col];
    for (int64_t col = 0; col < n; col++)
      pto_view_set(c, row, col, pto_element_encode(c->element, sums[col]));
  }
}

// A single row on the left lies flat. With a bias, the result's pointer has its address on top.
static void run_multiply(Cce *cce, PtoElement right, bool is_scaled) {
  const int64_t *fields = cce->call->fields;
  int64_t m = cce_field(cce, 0, 12, "number of rows"), k = cce_field(cce, 1, 12, "depth");
  int64_t n = cce_field(cce, 2, 12, "number of columns");
  bool from_zero = fields[6], from_bias = fields[5] && !from_zero;
  cce->step.pipe = PTO_PIPE_M;
  cce->like.options[1] = fields[3];
  if (pto_is_integer(cce->to) != pto_is_integer(cce->from))
    pto_step_fault(&cce->step, "cannot sum products of %s in %s", pto_element_name(cce->from),
                   pto_element_name(cce->to));
  if (!m || !k || !n) return;

  char *left = cce_pointer(cce, 1, PTO_LEFT, CCE_BOX);
  bool on_a5 = cce->call->chip == PTO_CHIP_A5;
  PtoView a = m == 1 && !(on_a5 && fields[4]) ? pto_view_strided(left, cce->from, 1, k, 0, 1)
              : on_a5 ? left_on_a5(left, cce->from, m, k)
                      : cce_left(left, cce->from, m, fields[4] ? pto_round_up(k, CCE_BOX_ROWS) : k);
  a.cols = k;
  PtoView b = cce_right(cce_pointer(cce, 2, PTO_RIGHT, CCE_BOX), right, k, n);
  uint64_t address = (uintptr_t)cce->call->pointers[0];
  char *result = fields[5] ? cce_locate(cce, PTO_ACC, (uint32_t)address)
                           : cce_pointer(cce, 0, PTO_ACC, CCE_BOX);
  PtoView c = cce_view(result, cce->to, m, n, cce_even(CCE_BOX_ROWS),
                       cce_axis(CCE_BOX_ROWS, 1, pto_round_up(m, CCE_BOX_ROWS) * CCE_BOX_ROWS));
  PtoView start = c;
  if (!pto_core_failed(cce->step.core))
    pto_mark_pitch(cce->step.core, pto_tile_offset(result), m, n);
  cce_access(cce, PTO_LEFT, PTO_READ, a);
  cce_access(cce, PTO_RIGHT, PTO_READ, b);
  PtoView scales[2];
  if (is_scaled) {
    scales[0] = scales_of(cce, PTO_LEFT_SCALES, &a, m, k);
    scales[1] = scales_of(cce, PTO_RIGHT_SCALES, &b, n, k);
  }
  if (from_bias)
    start =
        cce_access(cce, PTO_BIAS, PTO_READ,
                   pto_view_strided(cce_locate(cce, PTO_BIAS, address >> 32), cce->to, m, n, 0, 1));
  cce_access(cce, PTO_ACC, from_zero || from_bias ? PTO_WRITE : PTO_UPDATE, c);
  if (cce_begin(cce))
    multiply(cce, &c, &a, &b, from_zero ? NULL : &start, is_scaled ? scales : NULL);
}

void pto_cce_multiply(Cce *cce) { run_multiply(cce, cce->from, false); }
void pto_cce_multiply_scaled(Cce *cce) {
  run_multiply(cce, (PtoElement)cce->call->fields[7], true);
}
