#include "tile/step.h"

#include "tile/handlers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const struct {
  const char *name;
  void (*handler)(PtoStep *step);
  PtoPipe pipe;
  int variant;
} instructions[PTO_OPCODE_COUNT] = {
#define ROW(name, pipe, handler, variant) {#name, pto_run_##handler, PTO_PIPE_##pipe, variant},
    PTO_INSTRUCTIONS(ROW)
#undef ROW
};

void pto_issue(const PtoCall *call) {
  PtoStep step; // the accesses are filled in as they are declared
  step.core = pto_core_current();
  if (!step.core) return;
  step.call = call;
  step.name = instructions[call->opcode].name;
  step.pipe = instructions[call->opcode].pipe;
  step.variant = instructions[call->opcode].variant;
  step.access_count = 0;
  instructions[call->opcode].handler(&step);
  pto_core_release_scratch(step.core);
}

bool pto_step_fault(PtoStep *step, const char *format, ...) {
  char reason[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  PtoSite site = step->call->site;
  return pto_core_fault(step->core, "%s:%d: %s: %s", site.file, site.line, step->name, reason);
}

const char *pto_space_name(PtoSpace space) {
#define NAME(id, name, ...) name,
  static const char *const names[] = {PTO_SPACES(NAME)};
#undef NAME
  return names[space];
}

const PtoTile *pto_step_tile(PtoStep *step, int index) {
  const PtoTile *tile = step->call->operands[index];
  if (tile && ((uint64_t)tile->valid_rows > (uint64_t)tile->type->rows ||
               (uint64_t)tile->valid_cols > (uint64_t)tile->type->cols))
    pto_step_fault(step, "the valid region is %" PRId64 "x%" PRId64 ", but the tile is %dx%d",
                   tile->valid_rows, tile->valid_cols, tile->type->rows, tile->type->cols);
  return tile;
}

static PtoView *add_access(PtoStep *step, int index, PtoRole role, const PtoTile *tile) {
  PtoAccess *access = &step->accesses[step->access_count++];
  access->role = role;
  access->operand = index;
  access->tile = tile;
  return &access->view;
}

// A view into a larger tile keeps that tile's shape, so only the part in use has to fit.
static void check_placement(PtoStep *step, const PtoTile *tile, const PtoView *view) {
  PtoMemory memory = step->core->spaces[tile->type->space];
  const char *space = pto_space_name(tile->type->space);
  char *begin, *end;
  pto_view_span(view, &begin, &end);
  if (!tile->address)
    pto_step_fault(step, "a %s tile has no address; give it one with TASSIGN", space);
  else if (begin < memory.data || begin > memory.data + memory.size + (end - view->data))
    pto_step_fault(step, "a %s tile's address is outside that space", space);
  else if (end > memory.data + memory.size)
    pto_step_fault(step, "a tile takes bytes %td to %td of the %s space, which has %zu",
                   begin - memory.data, end - memory.data, space, memory.size);
}

PtoView *pto_step_window(PtoStep *step, int index, PtoRole role, int64_t row, int64_t col,
                         int64_t rows, int64_t cols) {
  const PtoTile *tile = pto_step_tile(step, index);
  PtoView *view = add_access(step, index, role, tile);
  pto_view_init_tile(view, tile);
  if (rows == 0 || cols == 0) {
    view->rows = rows, view->cols = cols;
  } else if ((row | col | rows | cols) < 0 || rows > view->rows - row || cols > view->cols - col) {
    pto_step_fault(step,
                   "needs %" PRId64 "x%" PRId64 " elements from (%" PRId64 ", %" PRId64
                   ") of a tile that is %dx%d",
                   rows, cols, row, col, tile->type->rows, tile->type->cols);
  } else {
    pto_view_crop(view, row, col, rows, cols);
    check_placement(step, tile, view);
  }
  return view;
}

PtoView *pto_step_valid(PtoStep *step, int index, PtoRole role) {
  const PtoTile *tile = step->call->operands[index];
  return pto_step_window(step, index, role, 0, 0, tile->valid_rows, tile->valid_cols);
}

void pto_step_scratch(PtoStep *step, int index) {
  const PtoTile *tile = step->call->operands[index];
  // The host needs no scratch, so a tile that was never placed does no harm.
  if (tile && tile->address)
    pto_step_window(step, index, PTO_SCRATCH, 0, 0, tile->type->rows, tile->type->cols);
}

PtoView *pto_step_global(PtoStep *step, int index, PtoRole role, int64_t rows, int64_t cols) {
#define NAME(id) #id,
  static const char *const layouts[] = {PTO_LAYOUTS(NAME)};
#undef NAME
  const PtoGlobal *global = step->call->operands[index];
  PtoView *view = add_access(step, index, role, NULL);
  if (!pto_view_init_global(view, global))
    pto_step_fault(step, "a global tensor of layout %s is not supported", layouts[global->format]);
  view->rows = pto_min(view->rows, rows);
  view->cols = pto_min(view->cols, cols);
  if (!view->data && !pto_view_empty(view)) pto_step_fault(step, "the global tensor is null");
  return view;
}

bool pto_step_same_element(PtoStep *step, const PtoView *a, const PtoView *b) {
  return a->element == b->element ||
         pto_step_fault(step, "the operands must have one element type, but are %s and %s",
                        pto_element_name(a->element), pto_element_name(b->element));
}

PtoView *pto_step_source(PtoStep *step, int index, const PtoView *like) {
  PtoView *view = pto_step_window(step, index, PTO_READ, 0, 0, like->rows, like->cols);
  pto_step_same_element(step, like, view);
  return view;
}

bool pto_step_in_space(PtoStep *step, int index, PtoSpace space) {
  const PtoTile *tile = step->call->operands[index];
  return tile->type->space == space ||
         pto_step_fault(step, "needs a %s tile where it has a %s tile", pto_space_name(space),
                        pto_space_name(tile->type->space));
}
