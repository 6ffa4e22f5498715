#include "tile/step.h"

#include "tile/handlers.h"
#include "tile/host.h"
#include "tile/record.h"
#include "tile/source.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// The handler of each regular form.
#define UNARY pto_run_elementwise
#define TUNED_UNARY pto_run_elementwise
#define BINARY pto_run_elementwise
#define TUNED_BINARY pto_run_elementwise
#define BINARY_TMP pto_run_elementwise
#define SCALAR pto_run_with_scalar
#define SCALAR_TMP pto_run_with_scalar
#define PARTIAL pto_run_partial
#define ROW_FOLD pto_run_reduce_rows
#define COL_FOLD pto_run_reduce_cols
#define ROW_SEARCH pto_run_find_in_rows
#define COL_SEARCH pto_run_find_in_cols
#define BY_ROW pto_run_with_column
#define BY_COL pto_run_with_row

static const struct {
  PtoHandler *handler;
  int variant;
} instructions[PTO_OPCODE_COUNT] = {
#define PTO_REGULAR(form, name, op, cost, function, ...) {form, PTO_FN_##function},
#define PTO_SPECIAL(form, name, pipe, cost, handler, variant, ...) {pto_run_##handler, variant},
#define PTO_PLAIN(name, pipe, cost, handler, variant) {pto_run_##handler, variant},
#include "ptoc/instructions.def"
};

static void rerun(const PtoStep *first) {
  PtoStep step = *first;
  memcpy(step.operands, step.call->operands, sizeof step.operands);
  step.access_count = 0;
  instructions[step.call->opcode].handler(&step);
}

void pto_step_open(PtoStep *step, const PtoCall *call) {
  step->rerun = rerun;
  step->core = pto_core_current();
  memcpy(step->operands, call->operands, sizeof step->operands);
  step->call = call;
  const PtoInstruction *row = pto_instruction(call->opcode);
  step->name = row->name;
  step->pipe = row->pipe;
  step->traits = 0;
  step->variant = instructions[call->opcode].variant;
  step->is_part = step->travels_itself = false;
  step->locked_rank = -1;
  step->to_send = NULL;
  step->tile_part = NULL;
  step->access_count = 0;
}

void pto_issue(const PtoCall *call) {
  PtoStep step; // the accesses are filled in as they are declared
  pto_step_open(&step, call);
  if (pto_step_admit(&step)) instructions[call->opcode].handler(&step);
  pto_step_end(&step);
}

void pto_step_end(PtoStep *step) {
  PtoCore *core = step->core;
  if (pto_is_rank) pto_fabric_leave(step);
  if (core->after_step) core->after_step(core->observer_context);
  if (record_mode & RECORD_TILES && !core->skips && !pto_core_failed(core)) record_step(step);
  core->scratch_used = 0;
  if (!pto_core_failed(core)) return;
  if (!core->skips) record_fault(core, step->call->site, core->fault);
  if (core->hosted) pto_host_fail(core);
  pto_block_yield(); // a task's block is left here, with its fault, and never resumed
}

bool pto_step_fault(PtoStep *step, const char *format, ...) {
  char reason[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  return !pto_core_failed(step->core) &&
         pto_core_fault(step->core, "%s: %s: %s", source_of_step(step->call->site).text, step->name,
                        reason);
}

const char *pto_layout_name(PtoLayout layout) {
#define NAME(id) #id,
  static const char *const names[] = {PTO_LAYOUTS(NAME)};
#undef NAME
  return names[layout];
}

const PtoTile *pto_step_tile(PtoStep *step, int index) {
  const PtoTile *tile = step->operands[index];
  if (tile && ((uint64_t)tile->valid_rows > (uint64_t)tile->type->rows ||
               (uint64_t)tile->valid_cols > (uint64_t)tile->type->cols))
    pto_step_fault(step, "the valid region is %" PRId64 "x%" PRId64 ", but the tile is %dx%d",
                   tile->valid_rows, tile->valid_cols, tile->type->rows, tile->type->cols);
  return tile;
}

static PtoView *add_access(PtoStep *step, int index, int role, const PtoTile *tile) {
  PtoAccess *access = &step->accesses[step->access_count++];
  access->role = role;
  access->operand = index;
  access->tile = tile;
  access->receiver = NULL;
  return &access->view;
}

// A view into a larger tile keeps that tile's shape, so only the part in use has to fit.
static void check_placement(PtoStep *step, const PtoTile *tile, const PtoView *view) {
  const PtoTileType *type = tile->type;
  PtoMemory memory = step->core->spaces[type->space];
  uintptr_t offset = (uintptr_t)tile->address - (uintptr_t)memory.data;
  if (offset < memory.size) {
    size_t size = (size_t)type->rows * (size_t)type->cols * (size_t)pto_bits(type->element) / 8;
    if (type->box == PTO_BOX_NONE && size <= memory.size - offset) return;
    char *begin, *end;
    pto_view_span(view, &begin, &end);
    if (end > memory.data + memory.size)
      pto_step_fault(step, "a tile takes bytes %td to %td of the %s space, which has %zu",
                     begin - memory.data, end - memory.data, pto_space_name(type->space),
                     memory.size);
  } else if (!tile->address) {
    pto_step_fault(step, "a tile of the %s space has no address; give it one with TASSIGN",
                   pto_space_name(type->space));
  } else if (!type->automatic && !step->core->hosted) { // a host program may lend its memory
    pto_step_fault(step, "a tile's address is outside the %s space", pto_space_name(type->space));
  }
}

void pto_step_place(PtoStep *step, PtoTile *tile, uint64_t offset) {
  PtoMemory memory = step->core->spaces[tile->type->space];
  if (offset >= memory.size) {
    pto_step_fault(step, "address %" PRId64 " is outside the %s space, which has %zu bytes",
                   (int64_t)offset, pto_space_name(tile->type->space), memory.size);
    tile->address = memory.data; // outside a task the kernel runs on, and may follow the pointer
  } else {
    tile->address = memory.data + offset;
  }
}

PtoView *pto_step_window(PtoStep *step, int index, int role, int64_t row, int64_t col, int64_t rows,
                         int64_t cols) {
  const PtoTile *tile = pto_step_tile(step, index);
  PtoView *view = add_access(step, index, role, tile);
  step->accesses[step->access_count - 1].window = (PtoWindow){row, col, rows, cols};
  pto_view_init_tile(view, tile);
  if (tile->type->is_conv) pto_step_fault(step, "a ConvTile is not supported here");
  if (rows == 0 || cols == 0) {
    view->rows = rows, view->cols = cols;
  } else if ((row | col | rows | cols) < 0 || rows > view->rows - row || cols > view->cols - col) {
    pto_step_fault(step,
                   "needs %" PRId64 "x%" PRId64 " elements from (%" PRId64 ", %" PRId64
                   ") of a tile that is %dx%d",
                   rows, cols, row, col, tile->type->rows, tile->type->cols);
  } else {
    if (row || col) pto_view_crop(view, row, col, rows, cols);
    view->rows = rows, view->cols = cols;
    check_placement(step, tile, view);
  }
  return view;
}

PtoView *pto_step_valid(PtoStep *step, int index, int role) {
  const PtoTile *tile = step->operands[index];
  return pto_step_window(step, index, role, 0, 0, tile->valid_rows, tile->valid_cols);
}

static int64_t capacity_in(const PtoTileType *type, PtoElement element) {
  return (int64_t)type->rows * type->cols * pto_bits(type->element) / pto_bits(element);
}

void pto_step_scratch(PtoStep *step, int index) {
  const PtoTile *tile = step->operands[index];
  if (!tile || !tile->address) return; // the host needs no scratch, so it may be unplaced
  // Its valid region means nothing, unless its type is only a bound that no space could hold.
  const PtoTileType *type = tile->type;
  bool is_bound =
      !type->automatic && (size_t)capacity_in(type, PTO_U8) > step->core->spaces[type->space].size;
  step->aliases[index].tile =
      is_bound ? (PtoTile){type, tile->address, 1,
                           pto_min(tile->valid_rows * tile->valid_cols, type->cols)}
               : (PtoTile){type, tile->address, type->rows, type->cols};
  step->operands[index] = &step->aliases[index].tile;
  pto_step_valid(step, index, PTO_SCRATCH);
}

void pto_step_redirect(PtoStep *step, PtoCore *receiver) {
  PtoAccess *access = &step->accesses[step->access_count - 1];
  const PtoTileType *type = access->tile->type;
  if (type->automatic) pto_step_fault(step, "in auto mode, a tile has no address on another core");
  if (pto_core_failed(step->core) || pto_view_empty(&access->view)) return;
  ptrdiff_t offset = access->view.data - step->core->spaces[type->space].data;
  access->view.data = receiver->spaces[type->space].data + offset;
  access->receiver = receiver;
}

PtoTileType *pto_step_recast(PtoStep *step, int index, PtoElement element, int64_t rows,
                             int64_t cols) {
  const PtoTile *tile = pto_step_tile(step, index);
  PtoTileType type = *tile->type;
  // On the chip, a tile of 4-bit floats has a byte for each of its columns.
  int64_t room =
      capacity_in(&type, element) * (!type.automatic && pto_bits(type.element) == 4 ? 2 : 1);
  if (rows < 0 || cols < 0 || rows * cols > room) {
    pto_step_fault(step, "needs %" PRId64 "x%" PRId64 " %s elements of a tile that holds %" PRId64,
                   rows, cols, pto_element_name(element), room);
    rows = cols = 0;
  }
  type.element = element, type.rows = (int32_t)rows, type.cols = (int32_t)cols;
  type.col_major = type.is_conv = false, type.box = PTO_BOX_NONE;
  step->aliases[index].type = type;
  step->aliases[index].tile = (PtoTile){&step->aliases[index].type, tile->address, rows, cols};
  step->operands[index] = &step->aliases[index].tile;
  return &step->aliases[index].type;
}

void pto_step_recast_rows(PtoStep *step, int index, PtoElement element) {
  const PtoTileType *type = pto_step_tile(step, index)->type;
  if (type->col_major || type->box) pto_step_fault(step, "a packed operand must be row-major");
  pto_step_recast(step, index, element, type->rows, capacity_in(type, element) / type->rows);
}

PtoView *pto_step_flat(PtoStep *step, int index, int role, int64_t count) {
  const PtoTileType *type = pto_step_tile(step, index)->type;
  if (count == PTO_WHOLE) count = capacity_in(type, type->element);
  pto_step_recast(step, index, type->element, 1, count);
  return pto_step_valid(step, index, role);
}

PtoView *pto_step_add_global(PtoStep *step, int index, int role) {
  return add_access(step, index, role, NULL);
}

PtoView *pto_step_global(PtoStep *step, int index, int role, int64_t rows, int64_t cols) {
  const PtoGlobal *global = step->operands[index];
  PtoView *view = pto_step_add_global(step, index, role);
  if (!pto_view_init_global(view, global))
    pto_step_fault(step, "a global tensor of layout %s is not supported",
                   pto_layout_name(global->format));
  if (global->format == PTO_LAYOUT_DN && view->rows < rows && global->extents[4] >= cols)
    pto_view_init_dimensions(view, global, "3210", "4"); // the outer dimensions go where needed
  // A vector is the same whether it is called a row or a column.
  if (view->rows == 1 ? cols == 1 && rows > 1 : view->cols == 1 && rows == 1 && cols > 1)
    *view = pto_view_transposed(view);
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

bool pto_step_refuse(PtoStep *step, PtoElement element) {
  return pto_step_fault(step, "%s elements are not supported", pto_element_name(element));
}

bool pto_step_integers(PtoStep *step, const PtoView *view) {
  return pto_is_integer(view->element) ||
         pto_step_fault(step, "indices must be integers, but are %s",
                        pto_element_name(view->element));
}

bool pto_step_unboxed(PtoStep *step, int index) {
  const PtoTile *tile = step->operands[index];
  return tile->type->box == PTO_BOX_NONE || pto_step_fault(step, "a boxed tile is not supported");
}

bool pto_step_in_space(PtoStep *step, int index, int space) {
  const PtoTile *tile = step->operands[index];
  return tile->type->space == space ||
         pto_step_fault(step, "needs a tile in the %s space, not the %s space",
                        pto_space_name(space), pto_space_name(tile->type->space));
}

PtoPipe pto_step_pipe(PtoStep *step, int index) {
  int64_t pipe = step->call->options[index];
  if (pipe < 0 || pipe >= PTO_PIPE_COUNT) pto_step_fault(step, "there is no pipe %" PRId64, pipe);
  return (PtoPipe)pipe;
}

bool pto_step_part(const PtoStep *step, const PtoView *part, const PtoView *tile_part) {
  if (!step->core->observes_parts) return true;
  const PtoAccess *table = step->accesses;
  while (table->tile || !(table->role & PTO_SOME)) table++;
  PtoStep narrow = *step;
  narrow.is_part = true;
  narrow.tile_part = tile_part;
  narrow.access_count = 1;
  narrow.accesses[0] = (PtoAccess){table->role & ~PTO_SOME, table->operand, .view = *part};
  return pto_step_begin(&narrow);
}
