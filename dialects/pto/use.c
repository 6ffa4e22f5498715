// Describes an op to the rules that the compiler shares with the runtime (ptoc/rules.h).
#include "pto/row.h"
#include "pto/rules.h"
#include "pto/variables.h"
#include <string.h>

bool is_under_rules(Op op) {
  while (op_parent(op).ptr && !op_has_attr(op, FORMAT_ATTR) && !op_has_attr(op, RULES_ATTR))
    op = op_parent(op);
  Attr stated = op_attr(op, RULES_ATTR);
  return stated.ptr ? !mlirAttributeIsABool(stated) || mlirBoolAttrGetValue(stated)
                    : !op_has_attr(op, FORMAT_ATTR);
}

static int part_of_slot(const Slot *slot) {
  static const char *const names[PTO_PARTS] = {
      " dst ", " src src0 lhs mem ", " src1 rhs indices indexes idx fp scale kValue ", " tmp "};
  if (slot->flags & OUTS && strcmp(slot->name, "mem") == 0) return PTO_DST;
  size_t length = strlen(slot->name);
  for (int part = 0; part < PTO_PARTS; part++)
    for (const char *at = names[part]; (at = strstr(at, slot->name)); at++)
      if (at[-1] == ' ' && at[length] == ' ') return part;
  return -1;
}

int instr_part_slot(const Instr *in, PtoPart part) {
  for (int s = 0; s < slot_count(in->row); s++)
    if (in->count[s] && part_of_slot(&in->row->operands[s]) == (int)part) return s;
  return -1;
}

Value instr_part(const Instr *in, PtoPart part) {
  int s = instr_part_slot(in, part);
  return s < 0 ? (Value){0} : op_operand(in->op, in->first[s]);
}

static int64_t known(int64_t value) { return value == DYNAMIC ? PTO_UNKNOWN : value; }

PtoOperand tile_operand(TileBuf tile) {
  return (PtoOperand){true,
                      tile.space,
                      format_of(tile.elem)->id,
                      tile.rows,
                      tile.cols,
                      known(tile.valid_rows),
                      known(tile.valid_cols),
                      tile.valid_rows != DYNAMIC,
                      tile.valid_cols != DYNAMIC,
                      tile.col_major,
                      (PtoBox)tile.box,
                      tile.compact == COMPACT_NORMAL,
                      tile.pad,
                      .address = PTO_UNKNOWN};
}

// An address may be assigned anew, so only that of a tile that keeps it counts. Dominance is
// verified later, so views may yet form a circle.
static int64_t address_of(Value tile, int depth) {
  TileAlloc alloc;
  TileView view;
  Op def = value_def(tile);
  if (!def.ptr || !depth) return PTO_UNKNOWN;
  if (isa_tile_view(def, &view)) {
    int64_t start = view.offset == DYNAMIC ? PTO_UNKNOWN : address_of(view.source, depth - 1);
    return start == PTO_UNKNOWN ? start : start + view.offset;
  }
  int64_t start = isa_tile_alloc(def, &alloc) ? constant_or_dynamic(alloc.addr) : DYNAMIC;
  return start < 0 || start > INT32_MAX || tile_may_move(tile) ? PTO_UNKNOWN : start;
}

int64_t tile_start(Value tile) { return address_of(tile, 8); }

static PtoOperand operand_of(Value value, const Target *target) {
  unsigned kinds = kinds_of(value_type(value));
  if (kinds & KIND_TILE) {
    TileBuf tile = tile_storage(value);
    tile.space = physical_space(value, tile.space);
    if (tile.space == PTO_LEFT) tile.col_major = left_is_col_major(target, tile);
    if (tile.space == PTO_LEFT) {
      FOR_USES(use, value)
        if (is_pto_timg2col(use_owner(use))) tile.compact = COMPACT_NORMAL; // in effect
    }
    return tile_operand(tile);
  }
  const PtoFormat *format = format_of(elem_of(value_type(value)));
  if (!(kinds & (KIND_WINDOW | KIND_TENSOR)) || !format) return (PtoOperand){0};
  return (PtoOperand){true,
                      PTO_GLOBAL,
                      format->id,
                      PTO_UNKNOWN,
                      PTO_UNKNOWN,
                      .address = PTO_UNKNOWN,
                      .layout = PTO_UNKNOWN,
                      .row_stride = PTO_UNKNOWN,
                      .col_stride = PTO_UNKNOWN};
}

bool instr_goes_down(const Instr *in) {
  const char *axis = op_string_attr(in->op, "axis");
  return axis && strcmp(axis, "col") == 0;
}

// As the runtime's handlers will get them.
static void read_options(const Instr *in, int64_t *options) {
  switch (in->row->opcode) {
  case PTO_OP_TCMP:
  case PTO_OP_TCMPS: options[0] = instr_attr(in, "cmpMode"); break;
  case PTO_OP_TGATHER_CMP: options[1] = instr_attr(in, "cmpMode"); break;
  case PTO_OP_MGATHER:
  case PTO_OP_MSCATTER: options[0] = MAX(instr_attr(in, "coalesce"), 0); break;
  case PTO_OP_TGATHER_MASK: options[1] = instr_goes_down(in); break;
  case PTO_OP_TCOLSUM: options[0] = instr_attr(in, "isBinary"); break;
  case PTO_OP_TMRGSORT: options[1] = instr_attr(in, "exhausted") > 0; break;
  case PTO_OP_TDIVS: options[0] = in->row->operands[0].kinds == KIND_SCALAR; break;
  default:
    if (!pto_instruction(in->row->opcode)->form->routes) return;
    options[0] = (instr_value(in, "fp").ptr ? PTO_MOVE_VECTOR : 0) |
                 (instr_value(in, "preQuantScalar").ptr ? PTO_MOVE_SCALAR : 0) |
                 (instr_attr(in, "atomicType") > 0 ? PTO_MOVE_ADD : 0) |
                 (instr_attr(in, "reluPreMode") > 0 ? PTO_MOVE_RELU : 0);
    options[2] = known(constant_or_dynamic(instr_value(in, "indexRow")));
    options[3] = known(constant_or_dynamic(instr_value(in, "indexCol")));
  }
}

PtoUsage instr_use(const Instr *in, const Target *target) {
  PtoUsage use = {
      .opcode = in->row->opcode, .chip = target->chip, .is_direct = chip_of(target)->joins_cores};
  for (int s = 0; s < slot_count(in->row); s++) {
    int part = in->count[s] ? part_of_slot(&in->row->operands[s]) : -1;
    if (part >= 0) use.parts[part] = operand_of(op_operand(in->op, in->first[s]), target);
  }
  read_options(in, use.options);
  return use;
}

// The addresses with which vector tiles were made, if no two of them overlap there. No rule then
// needs to know whether one has moved, which would take a walk over all its uses.
static bool start_apart(const Instr *in, const PtoUsage *use, int64_t starts[PTO_PARTS]) {
  int64_t ends[PTO_PARTS] = {0};
  for (PtoPart part = 0; part < PTO_PARTS; part++) {
    if (!use->parts[part].given || use->parts[part].space == PTO_GLOBAL) continue;
    Value tile = instr_part(in, part);
    TileAlloc alloc;
    if (use->parts[part].space != PTO_VEC || !is_pto_alloc_tile(value_def(tile)) ||
        !isa_tile_alloc(value_def(tile), &alloc))
      return false;
    starts[part] = constant_or_dynamic(alloc.addr);
    if (starts[part] < 0 || starts[part] > INT32_MAX) return false;
    ends[part] = starts[part] + tile_buf_bytes(tile_storage(tile));
    for (PtoPart other = 0; other < part; other++)
      if (starts[part] < ends[other] && starts[other] < ends[part] &&
          !SAME(tile, instr_part(in, other)))
        return false;
  }
  return true;
}

// Operands that are one value lie at one address, even before they have it.
void instr_place_use(const Instr *in, PtoUsage *use) {
  const int64_t nowhere = INT64_C(1) << 40;
  Value values[PTO_PARTS];
  int64_t starts[PTO_PARTS] = {0};
  bool apart = start_apart(in, use, starts);
  for (PtoPart part = 0; part < PTO_PARTS; part++) {
    PtoOperand *x = &use->parts[part];
    values[part] = instr_part(in, part);
    if (!x->given || x->space == PTO_GLOBAL) continue;
    x->address = apart ? starts[part] : tile_start(values[part]);
    PtoPart first = 0;
    while (!SAME(values[first], values[part])) first++;
    if (x->address == PTO_UNKNOWN) x->address = nowhere * (first + 1);
  }
}

PtoBreachText instr_breach_text(const Instr *in, const PtoUsage *use, PtoBreach breach) {
  int s = instr_part_slot(in, breach.part);
  return pto_breach_text(use, breach, s < 0 ? NULL : in->row->operands[s].name);
}
