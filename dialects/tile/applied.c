#include "tile/applied.h"
#include "pto/row.h"
#include <string.h>

const char *applied_name(Op op) {
  bool applied = op_is(op, "pto_tile.apply") || op_is(op, "pto_tile.perform");
  return applied ? op_string_attr(op, "what") : NULL;
}

bool applies(Op op, const char *what) {
  const char *name = applied_name(op);
  return name && strcmp(name, what) == 0;
}

Group applied_inputs(Op op) {
  return op_result_count(op) ? op_group(op, 0) : (Group){op, 0, op_operand_count(op)};
}

static bool fits(const Slot *slot, Value value) {
  if (is_tile(value)) return slot->kinds & KIND_TILE;
  return slot->kinds & (is_window(value) ? KIND_WINDOW : ~(KIND_TILE | KIND_WINDOW | KIND_TENSOR));
}

static bool fill_slots(Op op, const IsaRow *row, Applied *out) {
  Group inputs = applied_inputs(op);
  int next = 0, results = 0;
  const Target *target = target_of(op);
  if (!target) return false;
  out->len = 0;
  out->opcode = row->opcode;
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++) {
    unsigned flags = slot->flags;
    AppliedSlot filled = {.same_rows = flags & SAME_ROWS,
                          .same_cols = flags & SAME_COLS,
                          .same_elem = flags & ELEM,
                          .in_place = flags & IN_PLACE && row_works_in_place(row, target),
                          .read = flags & ACCESS_READ,
                          .written = flags & ACCESS_WRITE};
    if (flags & ACCESS_SCRATCH) {
      if (flags & OPTIONAL && !op_has_attr(op, "scratch")) continue;
      filled.role = SLOT_SCRATCH;
    } else if (slot->kinds == KIND_COUNTS) {
      filled.role = SLOT_COUNTS;
    } else if (flags & OUTS && slot->kinds == KIND_TILE) {
      filled.role = SLOT_RESULT;
      results++;
    } else if (next < inputs.count && fits(slot, group_at(inputs, next))) {
      filled.input = group_at(inputs, next++);
    } else if (flags & OPTIONAL) {
      continue;
    } else {
      return false;
    }
    out->at[out->len++] = filled;
    while (flags & VARIADIC && next < inputs.count && out->len < COUNT(out->at) &&
           fits(slot, filled.input = group_at(inputs, next))) {
      out->at[out->len++] = filled;
      next++;
    }
  }
  return next == inputs.count && results == op_result_count(op) && !row->result;
}

bool applied_instruction(Op op, Applied *out) {
  const char *name = applied_name(op);
  for (const IsaFamily *family = isa_families; name && family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++)
      if (strcmp(row->name + strlen("pto."), name) == 0 && fill_slots(op, row, out)) return true;
  return false;
}
