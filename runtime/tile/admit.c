// Holds each instruction to its chip's rules, now that every extent and address is known.
#include "tile/handlers.h"

#include <inttypes.h>

// Null unless the tile is a factor, in its space.
static bool *packed_mark(PtoCore *core, const PtoOperand *tile) {
  enum { BOX_BYTES = 512 };
  bool is_factor = tile->given && (tile->space == PTO_LEFT || tile->space == PTO_RIGHT);
  return is_factor && tile->address != PTO_UNKNOWN &&
                 (size_t)tile->address / BOX_BYTES < sizeof *core->packed
             ? &core->packed[tile->space == PTO_RIGHT][tile->address / BOX_BYTES]
             : NULL;
}

// A factor that comes from a ConvTile is compact, whatever its type says.
static void follow_packing(PtoCore *core, PtoUsage *use, bool has_conv_tile) {
  bool *mark = packed_mark(core, &use->parts[PTO_DST]);
  if (mark) *mark = has_conv_tile || use->opcode == PTO_OP_TIMG2COL;
  for (PtoOperand *x = &use->parts[PTO_SRC0]; x <= &use->parts[PTO_SRC1]; x++)
    if ((mark = packed_mark(core, x))) x->compact |= *mark;
}

enum {
  BOX_SIDE = 16,
  ACC_BOX_BYTES = 1024,
  ACC_BOXES = sizeof((PtoCore){0}).pitches / sizeof(uint16_t)
};

// With one column of boxes there is no pitch.
void pto_mark_pitch(PtoCore *core, uint64_t address, int64_t rows, int64_t cols) {
  int64_t down = pto_round_up(rows, BOX_SIDE) / BOX_SIDE,
          first = (int64_t)(address / ACC_BOX_BYTES);
  int64_t across = pto_round_up(cols, BOX_SIDE) / BOX_SIDE;
  for (int64_t box = first; box < pto_min(first + down * across, ACC_BOXES); box++)
    core->pitches[box] = across > 1 ? (uint16_t)(down * BOX_SIDE) : 0;
}

static void follow_pitch(PtoCore *core, PtoUsage *use) {
  PtoOperand *dst = &use->parts[PTO_DST], *src = &use->parts[PTO_SRC0];
  if (src->given && src->space == PTO_ACC && (uint64_t)src->address / ACC_BOX_BYTES < ACC_BOXES)
    src->pitch = core->pitches[src->address / ACC_BOX_BYTES];
  if (pto_instruction(use->opcode)->pipe == PTO_PIPE_M && dst->address != PTO_UNKNOWN)
    pto_mark_pitch(core, (uint64_t)dst->address, src->valid_rows, use->parts[PTO_SRC1].valid_cols);
}

static PtoOperand tile_operand(const PtoCore *core, const PtoTile *tile) {
  const PtoTileType *type = tile->type;
  PtoMemory memory = core->spaces[type->space];
  uintptr_t offset = (uintptr_t)tile->address - (uintptr_t)memory.data;
  return (PtoOperand){true,
                      type->space,
                      type->nibbles ? PTO_I4 : type->element,
                      type->rows,
                      type->cols,
                      tile->valid_rows,
                      tile->valid_cols,
                      type->fixed_rows,
                      type->fixed_cols,
                      type->col_major,
                      type->box,
                      type->compact,
                      type->pad,
                      .address = offset < memory.size ? (int64_t)offset : PTO_UNKNOWN};
}

static PtoOperand global_operand(const PtoGlobal *global) {
  return (PtoOperand){true,
                      PTO_GLOBAL,
                      global->element,
                      global->extents[3],
                      global->extents[4],
                      .address = PTO_UNKNOWN,
                      .layout = global->format,
                      .row_stride = global->strides[3],
                      .col_stride = global->strides[4]};
}

const PtoTileType *pto_step_use(const PtoStep *step, PtoUsage *out) {
  const PtoCall *call = step->call;
  const PtoTileType *type = NULL;
  out->opcode = call->opcode;
  out->is_direct =
      call->opcode == PTO_OP_TPUSH && !((const PtoFifo *)call->operands[0])->through_global;
  memcpy(out->options, call->options, sizeof out->options);
  for (int part = 0; part < PTO_PARTS; part++) out->parts[part].given = false;
  const char *letters = pto_instruction(call->opcode)->form->operands;
  for (int i = 0; letters[i]; i++) {
    const PtoTile *tile = call->operands[i];
    if (letters[i] == '-' || !tile) continue;
    PtoOperand *part = &out->parts[pto_part_named(letters[i])];
    if (letters[i] < 'a') {
      *part = global_operand(call->operands[i]);
    } else {
      *part = tile_operand(step->core, tile);
      if (!type || type->has_rules) type = tile->type; // a ConvTile has none
    }
  }
  if (type) out->chip = type->chip;
  return type;
}

bool pto_step_admit(PtoStep *step) {
  PtoUsage use;
  const PtoTileType *type = pto_step_use(step, &use);
  if (!type) return true;
  step->pipe = pto_use_pipe(&use);
  follow_packing(step->core, &use, !type->has_rules);
  if (!type->has_rules) return true;
  follow_pitch(step->core, &use);
  step->traits = pto_traits(use.opcode, use.chip);
  PtoBreach breach = pto_use_check(&use);
  return !breach.kind || pto_step_fault(step, "%s", pto_breach_text(&use, breach, NULL).text);
}

// Declares so many blocks of vec as scratch, in the place of the absent operand `index`.
static PtoView *take_blocks(PtoStep *step, int index, const PtoTileType *like, PtoElement element,
                            char *address, int32_t blocks, int role) {
  PtoTileType *type = &step->aliases[index].type;
  *type = (PtoTileType){like->chip,    PTO_VEC,      element, blocks, 256 / pto_bits(element),
                        .box_rows = 1, .box_cols = 1};
  step->aliases[index].tile = (PtoTile){type, address, blocks, type->cols};
  step->operands[index] = &step->aliases[index].tile;
  return pto_step_valid(step, index, role);
}

PtoView *pto_step_hidden_scratch(PtoStep *step, int index, PtoElement element) {
  PtoUsage use;
  if (!(step->traits & PTO_HIDES_SCRATCH) || step->operands[index]) return NULL;
  const PtoTileType *like = pto_step_use(step, &use);
  int32_t blocks = (int32_t)(pto_use_hidden_bytes(&use) / 32);
  PtoMemory vec = step->core->spaces[PTO_VEC];
  if (!blocks || like->automatic || vec.size < PTO_HIDDEN_SCRATCH + 32 * (size_t)blocks)
    return NULL;
  return take_blocks(step, index, like, element, vec.data + PTO_HIDDEN_SCRATCH, blocks,
                     PTO_SCRATCH | PTO_HIDDEN);
}

void pto_step_spill(PtoStep *step, int index) {
  PtoUsage use;
  if (!(step->traits & PTO_SPILLS)) return;
  const PtoTileType *like = pto_step_use(step, &use);
  const PtoOperand *tmp = &use.parts[PTO_TMP];
  int64_t end = tmp->address + tmp->rows * tmp->cols * pto_bits(tmp->element) / 8;
  int64_t spill = pto_use_spill(&use);
  PtoMemory vec = step->core->spaces[PTO_VEC];
  if (tmp->address == PTO_UNKNOWN || !spill) return;
  if (end + spill > (int64_t)vec.size)
    pto_step_fault(
        step, "overwrites %" PRId64 " bytes after tmp, but the vec space has %" PRId64 " there",
        spill, (int64_t)vec.size - end);
  else take_blocks(step, index, like, PTO_U8, vec.data + end, (int32_t)(spill / 32), PTO_SCRATCH);
}
