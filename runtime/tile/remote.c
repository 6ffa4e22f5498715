// The instructions that reach other chips. The host needs no staging tiles, so they are scratch.
#include "ptoc/block.h"
#include "tile/fabric.h"
#include "tile/handlers.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROW_AXIS = 3, FIRST_TILE = 2, LAST_TILE = 4 };

// Copies

// Declares the part of `global` that has the extents of `shape`, from `row` on.
static PtoView *declare_part(PtoStep *step, const PtoGlobal *global, int role,
                             const PtoGlobal *shape, int64_t row) {
  PtoGlobal part = *global;
  for (int d = 0; d < PTO_MAX_RANK; d++) {
    int64_t needed = shape->extents[d] + (d == ROW_AXIS ? row : 0);
    if (needed > global->extents[d])
      pto_step_fault(step,
                     "its %s needs an extent of %" PRId64 " in dimension %d, but has %" PRId64,
                     role & PTO_WRITE ? "destination" : "source", needed, d, global->extents[d]);
    part.extents[d] = shape->extents[d];
  }
  if (global->format != shape->format)
    pto_step_fault(step, "the tensors must have one layout, but have %s and %s",
                   pto_layout_name(global->format), pto_layout_name(shape->format));
  PtoView *view = pto_step_add_global(step, !(role & PTO_WRITE), role);
  pto_view_init_dimensions(view, &part, "3210", "4");
  view->start = row * global->strides[ROW_AXIS];
  if (!view->data && !pto_view_empty(view)) pto_step_fault(step, "the global tensor is null");
  return view;
}

// An instruction that copies several times passes the gate for each copy.
static void start_over(PtoStep *step) {
  pto_fabric_leave(step);
  step->access_count = 0;
  step->travels_itself = false;
  for (int i = FIRST_TILE; i <= LAST_TILE && step->operands[i]; i++)
    if (pto_step_in_space(step, i, PTO_VEC)) pto_step_scratch(step, i);
}

static bool is_one_run(const PtoView *view) {
  return pto_bits(view->element) >= 8 && pto_view_is_rows(view, view->element) &&
         (view->rows == 1 || view->down.stride[0] == view->cols);
}

static bool is_distant(const PtoView *view) {
  return fabric_is_distant(fabric_locate((uintptr_t)pto_view_address(view, view->start)));
}

// One run of bytes goes straight to or from a distant rank, and may still be on its way afterwards.
static void start_copy(PtoStep *step, const PtoView *dst, const PtoView *src, bool adds) {
  pto_step_same_element(step, dst, src);
  bool is_run = !adds && is_one_run(dst) && is_one_run(src);
  step->travels_itself = is_run && is_distant(dst) != is_distant(src);
  if (!pto_step_begin(step) || pto_view_empty(src)) return;
  char *to = pto_view_address(dst, dst->start), *from = pto_view_address(src, src->start);
  size_t size = (size_t)(src->rows * src->cols * pto_bits(src->element) / 8);
  if (step->travels_itself) fabric_start_copy(to, from, size);
  else if (is_run) memmove(to, from, size);
  else if (adds) pto_update_atomically(step->core, PTO_FN_ADD, dst, src);
  else pto_move(step->core, dst, src, (PtoCast){0});
}

void pto_run_remote_copy(PtoStep *step) {
  if (!pto_core_failed(step->core)) pto_block_poll();
  const PtoGlobal *to = step->operands[0], *from = step->operands[1];
  bool adds = step->call->options[0];
  start_over(step);
  const PtoView *src = declare_part(step, from, PTO_READ, from, 0);
  start_copy(step, declare_part(step, to, adds ? PTO_UPDATE : PTO_WRITE, from, 0), src, adds);
  if (step->travels_itself) fabric_flush();
}

// The copy engine takes its tensors as runs of bytes, whatever their shapes.
static PtoView *declare_run(PtoStep *step, int index, int role) {
  const PtoGlobal *global = step->operands[index];
  PtoView *view = declare_part(step, global, role, global, 0);
  if (!pto_view_empty(view) && !is_one_run(view))
    pto_step_fault(step, "its %s must be contiguous", index ? "source" : "destination");
  *view = pto_view_strided(view->data + step->call->options[1], view->element, 1,
                           view->rows * view->cols, 0, 1);
  return view;
}

void pto_run_start_copy(PtoStep *step) {
  if (!pto_core_failed(step->core)) pto_block_poll();
  if (!step->call->options[0]) pto_step_fault(step, "BuildAsyncSession has not built its session");
  PtoView *src = declare_run(step, 1, PTO_READ), *dst = declare_run(step, 0, PTO_WRITE);
  if (dst->cols < src->cols)
    pto_step_fault(step, "its destination needs %" PRId64 " elements, but has %" PRId64, src->cols,
                   dst->cols);
  dst->cols = src->cols;
  start_copy(step, dst, src, false);
}

void pto_run_wait_copies(PtoStep *step) {
  if (pto_step_begin(step)) fabric_flush();
}

// Collectives

// How many tensors the group has; 0 after a fault.
static int64_t group_size(PtoStep *step) {
  int64_t count = step->call->options[0], root = step->call->options[2];
  if (!step->operands[1] || count < 1 || count > PTO_MAX_RANKS)
    pto_step_fault(step, "a group must have 1 to %d tensors, but has %" PRId64, PTO_MAX_RANKS,
                   step->operands[1] ? count : 0);
  else if (root < 0 || root >= count)
    pto_step_fault(step, "the root must be 0 to %" PRId64 ", but is %" PRId64, count - 1, root);
  else pto_block_poll();
  return pto_core_failed(step->core) ? 0 : count;
}

static const PtoGlobal *member(const PtoStep *step, int64_t index) {
  return (const PtoGlobal *)((const char *)step->operands[1] + index * step->call->options[1]);
}

void pto_run_distribute(PtoStep *step) {
  const PtoGlobal *own = step->operands[0];
  bool gathers = step->variant == PTO_GATHERS, is_whole = step->variant == PTO_BROADCASTS;
  for (int64_t i = 0, count = group_size(step); i < count; i++) {
    const PtoGlobal *shape = is_whole ? own : member(step, 0);
    int64_t row = is_whole ? 0 : i * shape->extents[ROW_AXIS];
    start_over(step);
    PtoView *here = declare_part(step, own, gathers ? PTO_WRITE : PTO_READ, shape, row);
    PtoView *there = declare_part(step, member(step, i), gathers ? PTO_READ : PTO_WRITE, shape, 0);
    start_copy(step, gathers ? here : there, gathers ? there : here, false);
  }
  fabric_flush();
}

PtoFunction pto_reduction_function(PtoReduction reduction) {
  static const PtoFunction functions[] = {PTO_FN_ADD, PTO_FN_MAX, PTO_FN_MIN, PTO_FN_MUL};
  return functions[reduction];
}

// The destination may be one of the sources, so only the last step writes it.
static void reduce_window(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *sources,
                          int64_t count, PtoWindow w) {
  PtoView result = pto_view_window(dst, w.row, w.col, w.rows, w.cols);
  PtoView partial = pto_temporary(core, dst->element, w.rows, w.cols);
  PtoView total = pto_view_window(&sources[0], w.row, w.col, w.rows, w.cols);
  if (count == 1) pto_copy(core, &result, &total, (PtoCast){0});
  for (int64_t i = 1; i < count; i++, total = partial) {
    PtoView next = pto_view_window(&sources[i], w.row, w.col, w.rows, w.cols);
    pto_map(core, f, i == count - 1 ? &result : &partial, &total, &next);
  }
  core->scratch_used--;
}

// Combines the members in their order, so that every root gets the same bits.
void pto_run_reduce_group(PtoStep *step) {
  enum { CACHED_ELEMENTS = 4096 };
  PtoView sources[PTO_MAX_RANKS];
  const PtoView *dst = NULL;
  int64_t count = group_size(step);
  bool runs = false;
  for (int64_t i = 0; i < count; i++) {
    start_over(step);
    sources[i] = *declare_part(step, member(step, i), PTO_READ, member(step, 0), 0);
    if (i == count - 1) dst = declare_part(step, step->operands[0], PTO_WRITE, member(step, 0), 0);
    for (int64_t j = 0; dst && j < count; j++) pto_step_same_element(step, dst, &sources[j]);
    runs = pto_step_begin(step);
  }
  if (!runs || !dst || pto_view_empty(dst)) return;
  PtoFunction f = pto_reduction_function((PtoReduction)step->call->options[3]);
  int64_t cols = pto_min(dst->cols, CACHED_ELEMENTS), rows = CACHED_ELEMENTS / cols;
  for (int64_t r = 0; r < dst->rows; r += rows)
    for (int64_t c = 0; c < dst->cols; c += cols)
      reduce_window(step->core, f, dst, sources, count,
                    (PtoWindow){r, c, pto_min(rows, dst->rows - r), pto_min(cols, dst->cols - c)});
}

// Signals

// Whatever the other ranks do to a signal meanwhile is in order, so it counts as chosen by data.
static PtoView *declare_signal(PtoStep *step, int role) {
  const PtoGlobal *global = step->operands[0];
  PtoView *view = declare_part(step, global, role | PTO_SOME, global, 0);
  if (view->element != PTO_I32)
    pto_step_fault(step, "a signal must be i32, but is %s", pto_element_name(view->element));
  else if ((uintptr_t)view->data % sizeof(int32_t))
    pto_step_fault(step, "a signal's address must be a multiple of 4");
  step->travels_itself = true;
  return view;
}

void pto_run_notify(PtoStep *step) {
  PtoView *cell = declare_signal(step, PTO_UPDATE);
  cell->rows = cell->cols = 1;
  if (!pto_step_begin(step)) return;
  fabric_update((int32_t *)cell->data, (PtoNotification)step->call->options[1],
                (int32_t)step->call->options[0]);
  pto_block_notify();
}

typedef struct {
  PtoView cells;
  PtoSite site;
  int32_t wanted, seen; // `seen` is the first value that falls short
  PtoUntil until;
} Condition;

static bool holds(void *context) {
  Condition *condition = context;
  const PtoView *cells = &condition->cells;
  for (int64_t i = 0; i < cells->rows * cells->cols; i++) {
    int64_t offset = pto_view_offset(cells, i / cells->cols, i % cells->cols);
    int32_t a = __atomic_load_n((int32_t *)cells->data + offset, __ATOMIC_ACQUIRE);
    int32_t b = condition->wanted;
    const bool results[] = {a == b, a != b, a > b, a >= b, (a < b), a <= b};
    condition->seen = a;
    if (!results[condition->until]) return false;
  }
  return true;
}

static void describe(void *context, char *text, size_t size) {
  static const char *const signs[] = {"==", "!=", ">", ">=", "<", "<="};
  const Condition *condition = context;
  (void)snprintf(text, size, "a signal to be %s %d, but it is %d (%s:%d)", signs[condition->until],
                 condition->wanted, condition->seen, condition->site.file, condition->site.line);
}

void pto_run_await_signal(PtoStep *step) {
  const PtoCall *call = step->call;
  Condition condition = {*declare_signal(step, PTO_READ), call->site, (int32_t)call->options[0], 0,
                         (PtoUntil)call->options[1]};
  int owner = fabric_locate((uintptr_t)condition.cells.data).rank;
  if (owner >= 0 && owner != pto_fabric.self.rank)
    pto_step_fault(step, "a rank can watch only its own signals, but this one is rank %d's", owner);
  if (!pto_step_begin(step)) return;

  PtoSignalWait wait = {holds, describe, &condition, owner >= 0};
  bool *answer = (bool *)step->operands[1];
  if (answer) *answer = pto_block_test_signal(&wait);
  else pto_block_wait_signal(&wait);
}
