// Blocks a product for the caches. A block of b is packed into panels and stays in L2 while a
// passes by, a few rows at a time; meanwhile the kernel fetches the next rows, and the next block.
#include "tile/gemm.h"

// In the kernel's 32-bit lanes.
enum {
  DEEPEST = 1024,         // of k in a block
  BLOCK_WORDS = 64 << 10, // of b
  ROWS_WORDS = 4 << 10,   // of a, in a call of the kernel
  SHORT_ROWS = 256,       // of a: up to so many, packing b is a large part of the work
};

static bool is_unboxed(const PtoView *view) { return !view->down.depth && !view->across.depth; }

static PtoElement sum_element(const PtoView *c) {
  return pto_is_integer(c->element) ? PTO_I32 : PTO_F32;
}

// Rows an odd number of cache lines apart do not evict each other.
static PtoView padded_rows(PtoCore *core, PtoElement element, int64_t rows, int64_t cols) {
  PtoView view = pto_temporary(core, element, rows, pto_round_up(cols, 32) + 16);
  view.cols = pto_min(view.cols, cols);
  return view;
}

static PtoView temporary_panels(PtoCore *core, int64_t rows, int64_t cols) {
  PtoView view = pto_temporary(core, PTO_F32, rows, pto_round_up(cols, PTO_PANEL));
  view.cols = pto_min(view.cols, cols);
  view.down = (PtoAxis){.stride = {PTO_PANEL}};
  view.across = (PtoAxis){.depth = 1, .size = {PTO_PANEL}, .stride = {1, rows * PTO_PANEL}};
  return view;
}

static PtoElement term_element(PtoLane lane) {
  return (const PtoElement[]){PTO_F32, PTO_I16, PTO_BF16, PTO_I8}[lane];
}

static int64_t lanes_for(PtoLane lane, int64_t terms) {
  return (terms + pto_lane_terms(lane) - 1) / pto_lane_terms(lane);
}

// Whether a view's rows are whole, aligned lanes as they lie.
static bool has_lanes(const PtoView *view, PtoLane lane) {
  int terms = pto_lane_terms(lane);
  return pto_view_is_rows(view, term_element(lane)) && view->cols % terms == 0 &&
         view->down.stride[0] % terms == 0 &&
         (uintptr_t)pto_view_address(view, view->start) % sizeof(float) == 0;
}

// A view's rows as the kernel's lanes, which it moves as if they were f32.
static PtoView as_lanes(PtoCore *core, const PtoView *view, PtoLane lane) {
  int64_t terms = pto_lane_terms(lane), lanes = lanes_for(lane, view->cols);
  if (has_lanes(view, lane))
    return pto_view_strided(pto_view_address(view, view->start), PTO_F32, view->rows, lanes,
                            view->down.stride[0] / terms, 1);
  PtoView rows = padded_rows(core, PTO_F32, view->rows, lanes);
  if (pto_core_failed(core)) return rows;
  for (int64_t row = 0; view->cols % terms && row < view->rows; row++)
    pto_view_set(&rows, row, lanes - 1, 0);
  PtoView to = pto_view_strided(rows.data, term_element(lane), view->rows, view->cols,
                                terms * rows.down.stride[0], 1);
  pto_copy(core, &to, view, (PtoCast){0});
  return rows;
}

// The kernel reads the last panel to its full width.
static bool is_packed(const PtoView *b, PtoPanels *out) {
  return b->element == PTO_F32 && pto_view_as_panels(b, out) && out->row_stride == PTO_PANEL &&
         (b->across.depth || b->cols == PTO_PANEL);
}

static PtoPanels packed(PtoCore *core, const PtoView *b, PtoLane lane) {
  PtoPanels panels = {0};
  if (is_packed(b, &panels)) return panels;
  PtoView view = temporary_panels(core, lanes_for(lane, b->rows), b->cols);
  pto_view_as_panels(&view, &panels);
  if (pto_core_failed(core)) return panels;
  if (lane == PTO_LANE_F32) {
    pto_copy(core, &view, b, (PtoCast){0});
  } else if (pto_is_plain_factor(b->element) && pto_view_is_rows(b, b->element)) {
    PtoRows rows = pto_view_rows(b);
    core->kernels->pack(lane, &panels, &rows, b->rows, b->cols);
  } else {
    PtoView columns = pto_view_transposed(b);
    columns = as_lanes(core, &columns, lane);
    columns = pto_view_transposed(&columns);
    pto_copy(core, &view, &columns, (PtoCast){0});
  }
  return panels;
}

// The memory of as much of a window as the view has.
static PtoAhead ahead_of(const PtoView *view, int64_t row, int64_t col, int64_t rows,
                         int64_t cols) {
  rows = pto_min(rows, view->rows - row), cols = pto_min(cols, view->cols - col);
  if (rows <= 0 || cols <= 0 || !is_unboxed(view)) return (PtoAhead){0};
  int64_t size = pto_bits(view->element) / 8;
  bool by_rows = view->across.stride[0] == 1;
  const char *first = pto_view_address(view, pto_view_offset(view, row, col));
  int64_t skew = (int64_t)((uintptr_t)first % 64);
  return (PtoAhead){.row = first - skew,
                    .stride = (by_rows ? view->down : view->across).stride[0] * size,
                    .bytes = (by_rows ? cols : rows) * size + skew,
                    .rows = by_rows ? rows : cols};
}

void pto_multiply_packed(PtoCore *core, PtoGemm *gemm, const PtoView *a) {
  int64_t step = pto_max(ROWS_WORDS / gemm->k / PTO_STRIP, 1) * PTO_STRIP;
  bool in_place = has_lanes(a, gemm->lane);
  bool prefetches = !in_place || gemm->k <= DEEPEST / 2; // the processor follows longer rows itself
  int mark = core->scratch_used;
  for (int64_t row = 0; row < a->rows; row += gemm->m) {
    int64_t left = a->rows - row;
    gemm->m = left < step + PTO_STRIP ? left : step;
    PtoView rows = pto_view_window(a, row, 0, gemm->m, a->cols);
    rows = as_lanes(core, &rows, gemm->lane);
    if (pto_core_failed(core)) return;
    gemm->a = (const float *)rows.data + rows.start;
    gemm->a_stride = rows.down.stride[0];
    if (prefetches) gemm->ahead[0] = ahead_of(a, row + gemm->m, 0, step, a->cols);
    core->kernels->gemm(gemm);
    gemm->c.data += gemm->m * gemm->c.row_stride;
    core->scratch_used = mark;
  }
}

// The size of the fewest equal parts that are no larger than `most`, a multiple of `unit`.
static int64_t even_step(int64_t size, int64_t most, int64_t unit) {
  int64_t parts = (size + most - 1) / most;
  return pto_round_up((size + parts - 1) / parts, unit);
}

// Deep blocks update c seldom. Wide ones widen a seldom, and read long runs of b's rows, which
// counts when few rows share the cost of packing them.
static int64_t deepest_block(const PtoView *a, const PtoView *b, PtoLane lane) {
  if (a->rows <= SHORT_ROWS && pto_view_is_rows(b, b->element)) return DEEPEST / 4;
  return a->element == term_element(lane) ? DEEPEST : DEEPEST / 2;
}

// After the last block, a guess: a loop over keys or weights goes on to the rows that follow b's.
static PtoAhead next_block(const PtoView *b, int64_t k, int64_t col, int64_t depth, int64_t width) {
  if (col + width < b->cols) return ahead_of(b, k, col + width, depth, width);
  if (k + depth < b->rows) return ahead_of(b, k + depth, 0, depth, width);
  PtoAhead first = ahead_of(b, 0, 0, depth, width);
  if (first.rows) first.row += first.stride * (b->across.stride[0] == 1 ? b->rows : b->cols);
  return first;
}

static void multiply_blocks(PtoCore *core, PtoPanels c, const PtoView *a, const PtoView *b,
                            PtoLane lane, bool accumulate) {
  int64_t terms = pto_lane_terms(lane);
  int64_t depth = even_step(b->rows, deepest_block(a, b, lane) * terms, 16);
  int64_t widest = pto_round_up(pto_max(BLOCK_WORDS * terms / depth, 1), 64);
  int64_t width = even_step(b->cols, widest, PTO_PANEL);
  int mark = core->scratch_used;
  for (int64_t k = 0; k < b->rows; k += depth) {
    PtoView left = pto_view_window(a, 0, k, a->rows, pto_min(depth, b->rows - k));
    for (int64_t col = 0; col < b->cols && !pto_core_failed(core); col += width) {
      PtoView block = pto_view_window(b, k, col, left.cols, pto_min(width, b->cols - col));
      PtoGemm gemm = {.c = c,
                      .b = packed(core, &block, lane),
                      .n = block.cols,
                      .k = lanes_for(lane, block.rows),
                      .accumulate = accumulate || k,
                      .lane = lane};
      gemm.c.data += col / PTO_PANEL * c.panel_stride;
      if (a->rows <= SHORT_ROWS) // or else the next block would only be evicted again
        gemm.ahead[1] = next_block(b, k, col, depth, width);
      pto_multiply_packed(core, &gemm, &left);
      core->scratch_used = mark;
    }
  }
}

static void multiply_apart(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                           PtoLane lane, bool accumulate) {
  PtoView result = padded_rows(core, sum_element(c), c->rows, c->cols);
  PtoPanels panels;
  if (pto_core_failed(core) || !pto_view_as_panels(&result, &panels)) return;
  if (accumulate) pto_copy(core, &result, c, (PtoCast){0});
  multiply_blocks(core, panels, a, b, lane, accumulate);
  if (!pto_core_failed(core)) pto_copy_out(core, c, &result, (PtoCast){0});
}

// Integers sum exactly in any order, so they always take the processor's dot products.
static PtoLane lane_for(const PtoCore *core, const PtoView *a, const PtoView *b, bool freely) {
  bool alike = a->element == b->element;
  if (pto_is_integer(a->element))
    return alike && a->element == PTO_I8 && core->kernels->multiplies(PTO_LANE_I8) ? PTO_LANE_I8
                                                                                   : PTO_LANE_I16;
  bool halves = freely && alike && a->element == PTO_BF16;
  return halves && core->kernels->multiplies(PTO_LANE_BF16) ? PTO_LANE_BF16 : PTO_LANE_F32;
}

static void multiply(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                     bool freely, bool accumulate) {
  PtoLane lane = lane_for(core, a, b, freely);
  PtoPanels panels;
  if (pto_view_as_panels(c, &panels) &&
      !(freely && (pto_views_overlap(c, a) || pto_views_overlap(c, b))))
    multiply_blocks(core, panels, a, b, lane, accumulate);
  else multiply_apart(core, c, a, b, lane, accumulate);
}

void pto_multiply(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                  bool accumulate) {
  multiply(core, c, a, b, false, accumulate);
}

static void multiply_thin(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                          bool transposed, bool accumulate) {
  int64_t m = c->rows, k = a->cols;
  PtoView left = padded_rows(core, sum_element(c), m, k);
  PtoView sums = padded_rows(core, sum_element(c), m, c->cols);
  void *spare = pto_core_scratch(core, (size_t)((m + 1) * sums.down.stride[0]) * sizeof(float));
  if (pto_core_failed(core)) return;
  int64_t padded = left.down.stride[0];
  pto_copy(core, &left, a, (PtoCast){0});
  for (int64_t i = 0; i < m; i++) {
    uint32_t *row = (uint32_t *)left.data + i * padded;
    memset(row + k, 0, (size_t)(padded - k) * sizeof *row);
    if (pto_is_integer(c->element))
      for (int64_t j = 0; j < k; j++) row[j] &= 0xffff;
  }
  PtoView right = transposed ? pto_view_transposed(b) : *b;
  PtoThin thin = {pto_view_rows(&sums),
                  pto_view_rows(&left),
                  pto_view_rows(&right),
                  m,
                  c->cols,
                  k,
                  transposed,
                  spare};
  core->kernels->thin(&thin);
  if (accumulate) pto_map(core, PTO_FN_ADD, c, c, &sums);
  else pto_copy(core, c, &sums, (PtoCast){0});
}

void pto_multiply_freely(PtoCore *core, const PtoView *c, const PtoView *a, const PtoView *b,
                         bool accumulate) {
  // Along the longer run, if both axes have a stride of 1.
  bool transposed = b->down.stride[0] == 1 && (b->across.stride[0] != 1 || b->cols == 1);
  if (a->rows <= PTO_THIN_ROWS && pto_is_plain_factor(b->element) && is_unboxed(b) &&
      (transposed || b->across.stride[0] == 1))
    multiply_thin(core, c, a, b, transposed, accumulate);
  else multiply(core, c, a, b, true, accumulate);
}
