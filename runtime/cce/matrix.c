// The cube's product. Its operands have no strides: m, k and n alone say where each box lies.
#include "cce/intrinsic.h"

#include <math.h>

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

// As a row-major matrix in the core's scratch.
static double *unpack(Cce *cce, const PtoView *view) {
  uint64_t control = cce->step.core->control;
  bool rounds = view->element == PTO_F32 && control >> PTO_CONTROL_HF32 & 1;
  double *values =
      pto_core_scratch(cce->step.core, (size_t)(view->rows * view->cols) * sizeof *values);
  for (int64_t row = 0, at = 0; values && row < view->rows; row++) {
    for (int64_t col = 0; col < view->cols; col++) {
      double value = pto_view_real(view, row, col);
      values[at++] = rounds ? pto_round_factor(value, PTO_CHIP_A2A3, control) : value;
    }
  }
  return values;
}

// Doubles hold every sum of integers exactly. `start` is NULL for zeros.
static void multiply(Cce *cce, const PtoView *c, const PtoView *a, const PtoView *b,
                     const PtoView *start) {
  int64_t k = a->cols, n = c->cols;
  const double *left = unpack(cce, a), *right = unpack(cce, b);
  double *sums = pto_core_scratch(cce->step.core, (size_t)n * sizeof *sums);
  if (!left || !right || !sums) return;
  for (int64_t row = 0; row < c->rows; row++) {
    for (int64_t col = 0; col < n; col++) sums[col] = start ? pto_view_real(start, row, col) : 0;
    for (int64_t i = 0; i < k; i++)
      for (int64_t col = 0; col < n; col++) sums[col] += left[row * k + i] * right[i * n + col];
    for (int64_t col = 0; col < n; col++)
      pto_view_set(c, row, col, pto_element_encode(c->element, sums[col]));
  }
}

// A single row on the left lies flat. With a bias, the result's pointer has its address on top.
void pto_cce_multiply(Cce *cce) {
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
  PtoView a = m == 1 ? pto_view_strided(left, cce->from, 1, k, 0, 1)
                     : cce_left(left, cce->from, m, fields[4] ? pto_round_up(k, CCE_BOX_ROWS) : k);
  a.cols = k;
  PtoView b = cce_right(cce_pointer(cce, 2, PTO_RIGHT, CCE_BOX), cce->from, k, n);
  uint64_t address = (uintptr_t)cce->call->pointers[0];
  char *result = fields[5] ? cce_locate(cce, PTO_ACC, (uint32_t)address)
                           : cce_pointer(cce, 0, PTO_ACC, CCE_BOX);
  PtoView c = cce_view(result, cce->to, m, n, cce_even(CCE_BOX_ROWS),
                       cce_axis(CCE_BOX_ROWS, 1, pto_round_up(m, CCE_BOX_ROWS) * CCE_BOX_ROWS));
  PtoView start = c;
  cce_access(cce, PTO_LEFT, PTO_READ, a);
  cce_access(cce, PTO_RIGHT, PTO_READ, b);
  if (from_bias)
    start =
        cce_access(cce, PTO_BIAS, PTO_READ,
                   pto_view_strided(cce_locate(cce, PTO_BIAS, address >> 32), cce->to, m, n, 0, 1));
  cce_access(cce, PTO_ACC, from_zero || from_bias ? PTO_WRITE : PTO_UPDATE, c);
  if (cce_begin(cce)) multiply(cce, &c, &a, &b, from_zero ? NULL : &start);
}
