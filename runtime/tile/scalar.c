// What the scalar unit does: placing tiles, touching single elements, ordering the pipes.
#include "tile/handlers.h"

#include <inttypes.h>

void pto_run_assign(PtoStep *step) {
  PtoTile *tile = (PtoTile *)step->call->operands[0];
  PtoMemory memory = step->core->spaces[tile->type->space];
  uint64_t offset = (uint64_t)step->call->options[0];
  if (offset - (uintptr_t)memory.data <= memory.size) offset -= (uintptr_t)memory.data;
  if (offset > memory.size || memory.size == 0) {
    pto_step_fault(step, "address %" PRId64 " is outside the %s space, which has %zu bytes",
                   (int64_t)offset, pto_space_name(tile->type->space), memory.size);
    offset = 0; // the kernel runs on to its end, and may follow the pointer
  }
  tile->address = memory.data + offset;
  pto_step_begin(step);
}

void pto_run_element(PtoStep *step) {
  PtoTile flat = *pto_step_tile(step, 0);
  PtoTileType type = *flat.type;
  type.cols *= type.rows, type.rows = 1, type.col_major = false, type.box = PTO_BOX_NONE;
  flat.type = &type, flat.valid_rows = flat.valid_cols = 0;
  PtoCall call = *step->call;
  call.operands[0] = &flat;
  step->call = &call;

  PtoView *cell = pto_step_window(step, 0, step->variant, 0, call.options[0], 1, 1);
  if (!pto_step_begin(step)) return;
  void *value = (void *)call.operands[1];
  if (step->variant == PTO_READ) pto_bits_store(type.element, value, 0, pto_view_get(cell, 0, 0));
  else pto_view_set(cell, 0, 0, pto_bits_load(type.element, value, 0));
}

static PtoPipe pipe_option(PtoStep *step, int index) {
  int64_t pipe = step->call->options[index];
  if (pipe < 0 || pipe >= PTO_PIPE_COUNT) pto_step_fault(step, "there is no pipe %" PRId64, pipe);
  return (PtoPipe)pipe;
}

// Instructions run in program order here, so only an observer acts on flags and barriers.
void pto_run_flag(PtoStep *step) {
  PtoPipe ends[] = {pipe_option(step, 0), pipe_option(step, 1)};
  int64_t event = step->call->options[2];
  if (event < 0 || event >= PTO_EVENT_IDS)
    pto_step_fault(step, "the event is %" PRId64 ", but must be 0 to %d", event, PTO_EVENT_IDS - 1);
  step->pipe = ends[step->variant];
  pto_step_begin(step);
}

void pto_run_barrier(PtoStep *step) {
  step->pipe = pipe_option(step, 0);
  pto_step_begin(step);
}
