// Matrix products. M and K come from the left tile's valid region, and N from the right tile's.
// In a GEMV, M is 1 and K is the right tile's too.
#include "tile/handlers.h"

// Whether the kernel can use a view, which starts at its tile's first column, where it lies.
static bool as_panels(const PtoView *view, PtoPanels *out) {
  const PtoAxis *across = &view->across;
  if (view->element != PTO_AS_F32 || view->down.depth > 0 || across->stride[0] != 1) return false;
  if (across->depth > 0 && across->size[0] != PTO_PANEL) return false;
  *out = (PtoPanels){(float *)view->data + view->start, view->down.stride[0],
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
  gemm.a = (const float *)left.data + left.start;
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

// Sums of this many products of bytes are exact in f32.
enum { EXACT_TERMS = 256 };

static void multiply_bytes(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                           bool accumulate) {
  PtoView sums = pto_temporary(core, PTO_AS_F32, c->rows, c->cols);
  PtoView whole = pto_temporary(core, PTO_AS_I32, c->rows, c->cols);
  int mark = core->scratch_used;
  for (int64_t k = 0; k < a->cols && !pto_core_failed(core); k += EXACT_TERMS) {
    int64_t terms = pto_min(EXACT_TERMS, a->cols - k);
    PtoView left = pto_view_window(a, 0, k, a->rows, terms),
            right = pto_view_window(b, k, 0, terms, b->cols);
    multiply_real(core, &sums, &left, &right, false);
    pto_copy(core, accumulate || k ? &whole : c, &sums, (PtoCast){0});
    if (accumulate || k) pto_map(core, PTO_FN_ADD, c, c, &whole);
    core->scratch_used = mark;
  }
}

enum { MX_GROUP = 32 };

// Multiplies each row of `values` by its scales, one for each group along the row.
static void apply_scales(PtoCore *core, const PtoView *values, const PtoView *scales) {
  PtoView powers = *scales;
  powers.element = PTO_AS_E8M0;
  powers = pto_temporary_copy(core, PTO_AS_F32, &powers);
  powers = pto_view_stretched(&powers, MX_GROUP, values->cols);
  pto_map(core, PTO_FN_MUL, values, values, &powers);
}

static void multiply_scaled(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                            const PtoView *const scales[2], bool accumulate) {
  PtoView left = pto_temporary_copy(core, PTO_AS_F32, a),
          right = pto_temporary_copy(core, PTO_AS_F32, b);
  PtoView columns = pto_view_transposed(&right), column_scales = pto_view_transposed(scales[1]);
  apply_scales(core, &left, scales[0]);
  apply_scales(core, &columns, &column_scales);
  multiply_real(core, c, &left, &right, accumulate);
}

static void check_operands(PtoStep *step, const PtoView *c, const PtoView *a, const PtoView *b) {
  pto_step_in_space(step, 0, PTO_ACC);
  pto_step_in_space(step, 1, PTO_LEFT);
  pto_step_in_space(step, 2, PTO_RIGHT);
  bool bytes = pto_bits(a->element) == 8 && pto_bits(b->element) == 8;
  int integers = pto_is_integer(a->element) + pto_is_integer(b->element);
  if (integers ? integers < 2 || !bytes || c->element != PTO_AS_I32 || step->operands[4]
               : c->element != PTO_AS_F32)
    pto_step_fault(step, "cannot multiply %s by %s into %s", pto_element_name(a->element),
                   pto_element_name(b->element), pto_element_name(c->element));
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
  }
  check_operands(step, c, a, b);
  if (!pto_step_begin(step) || m == 0) return;

  if (addend && bias) {
    PtoView rows = pto_view_repeated(addend, m, n);
    pto_copy(step->core, c, &rows, (PtoCast){0});
  } else if (addend && step->operands[3] != step->operands[0]) {
    pto_move(step->core, c, addend, (PtoCast){0});
  }
  if (scales[0]) multiply_scaled(step->core, c, a, b, scales, addend);
  else if (pto_is_integer(c->element)) multiply_bytes(step->core, c, a, b, addend);
  else multiply_real(step->core, c, a, b, addend);
}
