// Matrix products. M and K come from the left tile's valid region, and N from the right tile's.
#include "tile/handlers.h"

// Whether the kernel can use a view, which starts at its tile's corner, where it lies.
static bool as_panels(const PtoView *view, PtoPanels *out) {
  const PtoAxis *across = &view->across;
  if (view->element != PTO_AS_F32 || view->down.depth > 0 || across->stride[0] != 1) return false;
  if (across->depth > 0 && across->size[0] != PTO_PANEL) return false;
  *out = (PtoPanels){(float *)view->data, view->down.stride[0],
                     across->depth ? across->stride[1] : PTO_PANEL};
  return true;
}

static PtoView temporary_panels(PtoCore *core, int64_t rows, int64_t cols) {
  PtoView view = pto_temporary(core, PTO_AS_F32, rows, pto_round_up(cols, PTO_PANEL));
  view.cols = pto_min(view.cols, cols);
  view.down = (PtoAxis){.stride = {PTO_PANEL}};
  view.across = (PtoAxis){.depth = 1, .size = {PTO_PANEL}, .stride = {1, rows * PTO_PANEL}};
  return view;
}

static void multiply_real(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                          bool accumulate) {
  PtoGemm gemm = {.m = a->rows, .n = b->cols, .k = a->cols, .accumulate = accumulate};
  PtoView left = *a;
  if (a->element != PTO_AS_F32 || a->down.depth || a->across.depth || a->across.stride[0] != 1) {
    // Rows an odd number of cache lines apart do not evict each other.
    left = pto_temporary(core, PTO_AS_F32, gemm.m, pto_round_up(gemm.k, 16) | 16);
    left.cols = pto_min(left.cols, gemm.k);
    pto_copy(core, &left, a, (PtoCast){0});
  }
  gemm.a = (const float *)left.data;
  gemm.a_stride = left.down.stride[0];

  if (gemm.n % PTO_PANEL || !as_panels(b, &gemm.b)) {
    PtoView right = temporary_panels(core, gemm.k, gemm.n);
    pto_copy(core, &right, b, (PtoCast){0});
    as_panels(&right, &gemm.b);
  }

  bool direct = as_panels(c, &gemm.c);
  PtoView result = direct ? *c : temporary_panels(core, gemm.m, gemm.n);
  if (!direct && accumulate) pto_copy(core, &result, c, (PtoCast){0});
  as_panels(&result, &gemm.c);
  if (pto_core_failed(core)) return;
  core->kernels->gemm(&gemm);
  if (!direct) pto_copy(core, c, &result, (PtoCast){0});
}

static void multiply_integer(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                             bool accumulate) {
  PtoView left = pto_temporary_copy(core, PTO_AS_I32, a);
  PtoView right = pto_temporary_copy(core, PTO_AS_I32, b);
  PtoView sums = pto_temporary_copy(core, PTO_AS_I32, c);
  if (pto_core_failed(core)) return;
  if (!accumulate) pto_fill(core, &sums, 0);
  const uint32_t *x = (uint32_t *)left.data, *y = (uint32_t *)right.data;
  uint32_t *z = (uint32_t *)sums.data;
  for (int64_t i = 0; i < a->rows; i++)
    for (int64_t k = 0; k < a->cols; k++)
      for (int64_t j = 0; j < b->cols; j++)
        z[i * b->cols + j] += x[i * a->cols + k] * y[k * b->cols + j];
  pto_copy(core, c, &sums, (PtoCast){0});
}

void pto_run_matmul(PtoStep *step) {
  PtoView *a = pto_step_valid(step, 1, PTO_READ);
  PtoView *b =
      pto_step_window(step, 2, PTO_READ, 0, 0, a->cols, pto_step_tile(step, 2)->valid_cols);
  int64_t rows = a->cols ? a->rows : 0;
  PtoView *c = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, b->cols);
  PtoView *addend = step->call->operands[3] ? pto_step_source(step, 3, c) : NULL;
  pto_step_in_space(step, 0, PTO_ACC);
  pto_step_in_space(step, 1, PTO_LEFT);
  pto_step_in_space(step, 2, PTO_RIGHT);
  bool integer = pto_is_integer(a->element);
  if (c->element != (integer ? PTO_AS_I32 : PTO_AS_F32) || integer != pto_is_integer(b->element))
    pto_step_fault(step, "cannot multiply %s by %s into %s", pto_element_name(a->element),
                   pto_element_name(b->element), pto_element_name(c->element));
  if (!pto_step_begin(step) || pto_view_empty(c)) return;
  if (addend && addend->data != c->data) pto_move(step->core, c, addend, (PtoCast){0});
  (integer ? multiply_integer : multiply_real)(step->core, c, a, b, addend != NULL);
}
