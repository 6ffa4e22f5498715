// Each fold works in place, on a copy that is cut into lines: rows, or runs of columns. A chip sums
// the lanes of one repeat as a tree of adjacent pairs.
#include "tile/sums.h"

typedef struct {
  PtoCore *core;
  PtoFunction f;
  PtoView first;       // line 0
  int64_t count, step; // the lines lie `step` elements apart
} Lines;

static PtoView line(const Lines *lines, int64_t index) {
  PtoView view = lines->first;
  view.start += index * lines->step;
  return view;
}

static void join(const Lines *lines, int64_t into, int64_t other) {
  PtoView total = line(lines, into), more = line(lines, other);
  pto_map(lines->core, lines->f, &total, &total, &more);
}

// Joins lines 2i and 2i + 1. Returns the line that an odd count leaves over, or else 0.
static int64_t join_pairs(Lines *lines) {
  if (lines->first.rows == 1) {
    PtoView even = lines->first;
    even.rows = lines->count / 2, even.down.stride[0] = 2 * lines->step;
    PtoView odd = even;
    odd.start += lines->step;
    pto_map(lines->core, lines->f, &even, &even, &odd);
  } else {
    for (int64_t i = 0; i + 1 < lines->count; i += 2) join(lines, i, i + 1);
  }
  int64_t rest = lines->count % 2 ? lines->count / 2 : 0;
  lines->count /= 2, lines->step *= 2;
  return rest;
}

// Down to one line. A line without a partner joins the first pair, or the last.
static void join_as_tree(Lines *lines, bool rest_to_last) {
  while (lines->count > 1) {
    int64_t rest = join_pairs(lines);
    if (rest) join(lines, rest_to_last ? rest - 1 : 0, rest);
  }
}

static void join_in_turn(const Lines *lines) {
  for (int64_t i = 1; i < lines->count; i++) join(lines, 0, i);
}

static Lines rows_of(PtoCore *core, PtoFunction f, const PtoView *view) {
  return (Lines){core, f, pto_view_window(view, 0, 0, 1, view->cols), view->rows,
                 view->down.stride[0]};
}

static Lines runs_of(PtoCore *core, PtoFunction f, const PtoView *view, int64_t width) {
  return (Lines){core, f, pto_view_window(view, 0, 0, view->rows, width), view->cols / width,
                 width};
}

// A dense copy whose rows are filled up to a multiple of `unit` with what changes no result.
static PtoView padded_copy(PtoCore *core, PtoFunction f, const PtoView *src, int64_t unit) {
  PtoView copy = pto_temporary(core, src->element, src->rows, pto_round_up(src->cols, unit));
  if (pto_view_empty(&copy)) return copy;
  PtoView data = pto_view_window(&copy, 0, 0, src->rows, src->cols);
  PtoView rest = pto_view_window(&copy, 0, src->cols, src->rows, copy.cols - src->cols);
  pto_copy(core, &data, src, (PtoCast){0});
  pto_fill(core, &rest, pto_element_encode(src->element, f == PTO_FN_MUL));
  return copy;
}

// The sum of each `lanes` adjacent elements of a row. With several to a row, rows must be dense.
static PtoView lane_sums(PtoCore *core, const PtoView *view, int64_t lanes) {
  int64_t sums = view->cols / lanes;
  PtoView groups = *view;
  if (sums > 1) groups.rows *= sums, groups.cols = groups.down.stride[0] = lanes;
  groups = pto_view_transposed(&groups);
  PtoView turned = pto_temporary_copy(core, view->element, &groups);
  if (pto_view_empty(&turned)) return turned;
  Lines lines = rows_of(core, PTO_FN_ADD, &turned);
  join_as_tree(&lines, false);
  return pto_view_strided(turned.data, view->element, view->rows, sums, sums, 1);
}

// The repeats of a row are added in pairs. What is left over joins the first pair at once.
static PtoView sum_in_memory(PtoCore *core, const PtoView *all, int64_t cols, int64_t lanes) {
  Lines repeats = runs_of(core, PTO_FN_ADD, all, lanes), pairs = repeats;
  int64_t whole = pairs.count = cols / lanes;
  if (whole > 1 && join_pairs(&pairs)) join(&repeats, 0, whole - 1);
  if (whole && whole < repeats.count) join(&repeats, 0, whole);
  join_as_tree(&pairs, true);
  return lane_sums(core, &repeats.first, lanes);
}

// Blocks are summed until fewer than eight are left, and those are added lane by lane.
static PtoView sum_by_blocks(PtoCore *core, PtoView all) {
  enum { BLOCK = 8 };
  while (all.cols >= (int64_t)BLOCK * BLOCK) all = lane_sums(core, &all, BLOCK);
  if (pto_view_empty(&all)) return all;
  Lines blocks = runs_of(core, PTO_FN_ADD, &all, BLOCK);
  join_as_tree(&blocks, false);
  return lane_sums(core, &blocks.first, BLOCK);
}

static PtoView sum_in_registers(PtoCore *core, const PtoView *all, int64_t lanes) {
  PtoView sums = lane_sums(core, all, lanes);
  if (pto_view_empty(&sums)) return sums;
  Lines repeats = runs_of(core, PTO_FN_ADD, &sums, 1);
  join_in_turn(&repeats);
  return repeats.first;
}

// Lane by lane. Then a register's halves are multiplied, or a block's lanes one by one in f32.
static PtoView product(PtoCore *core, PtoFoldOrder order, const PtoView *all, int64_t lanes) {
  Lines runs = runs_of(core, PTO_FN_MUL, all, lanes);
  join_in_turn(&runs);
  PtoView rest =
      order == PTO_FOLD_IN_REGISTERS ? runs.first : pto_temporary_copy(core, PTO_F32, &runs.first);
  while (rest.cols > 1) {
    runs = runs_of(core, PTO_FN_MUL, &rest, order == PTO_FOLD_IN_REGISTERS ? rest.cols / 2 : 1);
    join_in_turn(&runs);
    rest = runs.first;
  }
  return rest;
}

void pto_chip_fold_rows(PtoCore *core, PtoFoldOrder order, PtoFunction f, const PtoView *dst,
                        const PtoView *src) {
  bool by_block = f == PTO_FN_MUL && order != PTO_FOLD_IN_REGISTERS;
  int64_t lanes = (by_block ? 256 : 2048) / pto_bits(src->element);
  PtoView all = padded_copy(core, f, src, lanes);
  if (pto_view_empty(&all)) return;
  PtoView result = f == PTO_FN_MUL               ? product(core, order, &all, lanes)
                   : order == PTO_FOLD_IN_MEMORY ? sum_in_memory(core, &all, src->cols, lanes)
                   : order == PTO_FOLD_BY_BLOCKS ? sum_by_blocks(core, all)
                                                 : sum_in_registers(core, &all, lanes);
  pto_copy(core, dst, &result, (PtoCast){0});
}

// In registers, the rows after the first join it two at a time.
void pto_chip_fold_cols(PtoCore *core, PtoFoldOrder order, PtoFunction f, bool in_pairs,
                        const PtoView *dst, const PtoView *src) {
  if (!in_pairs && order != PTO_FOLD_IN_REGISTERS && src->element == PTO_F32)
    return pto_fold_cols(core, f, dst, src); // which also goes in turn
  PtoView all = pto_temporary_copy(core, src->element, src);
  if (pto_view_empty(&all)) return;
  Lines rows = rows_of(core, f, &all);
  if (in_pairs) {
    join_as_tree(&rows, order == PTO_FOLD_IN_REGISTERS);
  } else if (order == PTO_FOLD_IN_REGISTERS) {
    for (int64_t i = 1; i < rows.count; i += 2) {
      if (i + 1 < rows.count) join(&rows, i, i + 1);
      join(&rows, 0, i);
    }
  } else {
    join_in_turn(&rows);
  }
  pto_copy(core, dst, &rows.first, (PtoCast){0});
}
