// What the scalar unit does: placing tiles, touching single elements, ordering the pipes.
#include "ptoc/block.h"
#include "tile/handlers.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t offset_in_space(const PtoCore *core, int space, uintptr_t address) {
  return address - (uintptr_t)core->spaces[space].data;
}

void pto_run_assign(PtoStep *step) {
  PtoTile *tile = (PtoTile *)step->operands[0];
  uint64_t address = (uint64_t)step->call->options[0];
  uint64_t offset = offset_in_space(step->core, tile->type->space, address);
  pto_step_place(step, tile,
                 offset < step->core->spaces[tile->type->space].size ? offset : address);
  pto_step_begin(step);
}

void pto_run_alias(PtoStep *step) {
  PtoTile *tile = (PtoTile *)step->operands[0];
  const PtoTile *src = step->operands[1];
  int64_t row = step->call->options[0], col = step->call->options[1];
  PtoView view;
  pto_view_init_tile(&view, src);
  pto_step_in_space(step, 0, src->type->space);
  if (!src->address) pto_step_fault(step, "the source has no address; give it one with TASSIGN");
  if (row < 0 || col < 0 || row > view.rows || col > view.cols) {
    pto_step_fault(step, "(%" PRId64 ", %" PRId64 ") is outside a tile that is %dx%d", row, col,
                   src->type->rows, src->type->cols);
    row = col = 0;
  }
  if (src->address) tile->address = pto_view_address(&view, pto_view_offset(&view, row, col));
  pto_step_begin(step);
}

// The scale spaces are a sixteenth the size of the left and right spaces, and follow their layout.
void pto_run_assign_scales(PtoStep *step) {
  PtoTile *tile = (PtoTile *)step->operands[0];
  const PtoTile *src = step->operands[1];
  if (!src->address) pto_step_fault(step, "the source has no address; give it one with TASSIGN");
  else if (!tile->type->automatic)
    pto_step_place(step, tile,
                   offset_in_space(step->core, src->type->space, (uintptr_t)src->address) / 16);
  pto_step_begin(step);
}

void pto_run_element(PtoStep *step) {
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  pto_step_recast(step, 0, type->element, 1, (int64_t)type->rows * type->cols);
  PtoView *cell = pto_step_window(step, 0, step->variant, 0, step->call->options[0], 1, 1);
  if (!pto_step_begin(step)) return;
  void *value = (void *)step->operands[1];
  if (step->variant == PTO_READ) pto_bits_store(cell->element, value, 0, pto_view_get(cell, 0, 0));
  else pto_view_set(cell, 0, 0, pto_bits_load(cell->element, value, 0));
}

void pto_run_global_element(PtoStep *step) {
  static const PtoTileType bytes = {.chip = PTO_CHIP_A5, .space = PTO_VEC, .element = PTO_U8};
  static const PtoTile any_tile = {.type = &bytes};
  void **address = (void **)step->operands[0];
  int64_t size = step->call->options[0];
  *pto_step_add_global(step, 0, step->variant) = pto_view_strided(*address, PTO_U8, 1, size, 0, 1);
  PtoMemory vec = step->core->spaces[PTO_VEC];
  if ((uintptr_t)*address - (uintptr_t)vec.data + (size_t)size <= vec.size &&
      *address >= (void *)vec.data)
    step->accesses[0].tile = &any_tile;
  if (pto_step_begin(step)) return;
  *address = &step->core->control;
  pto_block_yield(); // which ends the block, lest it wait for ever for this element
}

void pto_run_print(PtoStep *step) {
  static const int widths[] = {8, 8, 10}, decimals[] = {4, 2, 6};
  const PtoView *view = step->operands[0]
                            ? pto_step_valid(step, 0, PTO_READ)
                            : pto_step_global(step, 1, PTO_READ, INT64_MAX, INT64_MAX);
  if (!pto_step_begin(step)) return;
  int64_t format = step->call->options[0];
  flockfile(stdout);
  printf("%s:%d: %" PRId64 "x%" PRId64 " %s", step->call->site.file, step->call->site.line,
         view->rows, view->cols, pto_element_name(view->element));
  if (!step->core->hosted) printf(", in task %" PRId64, step->core->task);
  printf(", block %d\n", step->core->block_index);
  for (int64_t r = 0; r < view->rows; r++) {
    for (int64_t c = 0; c < view->cols; c++) {
      if (view->element == PTO_U64) printf(" %*" PRIu64, widths[format], pto_view_get(view, r, c));
      else if (pto_is_integer(view->element))
        printf(" %*" PRId64, widths[format], pto_view_integer(view, r, c));
      else printf(" %*.*f", widths[format], decimals[format], pto_view_real(view, r, c));
    }
    putchar('\n');
  }
  (void)fflush(stdout);
  funlockfile(stdout);
}

void pto_run_hint(PtoStep *step) { pto_step_begin(step); }

void pto_run_trap(PtoStep *step) {
  const char *printed = step->core->printed;
  if (step->operands[0]) pto_step_fault(step, "%s", (const char *)step->operands[0]);
  else
    pto_step_fault(step, "the kernel stopped itself%s%.*s", *printed ? ", after printing: " : "",
                   (int)strcspn(printed, "\n"), printed);
}

// Instructions run in program order here, so only an observer acts on flags and barriers.
void pto_run_flag(PtoStep *step) {
  PtoPipe ends[] = {pto_step_pipe(step, 0), pto_step_pipe(step, 1)};
  int64_t event = step->call->options[2];
  if (event < 0 || event >= PTO_EVENT_IDS)
    pto_step_fault(step, "the event is %" PRId64 ", but must be 0 to %d", event, PTO_EVENT_IDS - 1);
  step->pipe = ends[step->variant];
  pto_step_begin(step);
}

void pto_run_barrier(PtoStep *step) {
  step->pipe = pto_step_pipe(step, 0);
  pto_step_begin(step);
}
