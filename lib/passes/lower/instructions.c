// An op that is one instruction gets its operands as that row asks.
#include "common/rows.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/fitting.h"
#include "passes/tile/elements.h"
#include "tile/instruction.h"
#include <string.h>

void instruct(Lowering *l, const char *mnemonic, Values ins, Value out) {
  fit_instruction(l, build_instr(l->b, mnemonic, ins, VALUES(out), NO_ATTRS));
}

typedef enum { ORDINARY, ROW_BROADCAST, COL_BROADCAST, ROW_REDUCTION, COL_REDUCTION } Family;

static Family family_of(const char *name) {
  static const char *const prefixes[] = {"", "pto.trowexpand", "pto.tcolexpand", "pto.trow",
                                         "pto.tcol"};
  for (Family family = ROW_BROADCAST; family <= COL_REDUCTION; family++)
    if (strncmp(name, prefixes[family], strlen(prefixes[family])) == 0) return family;
  return ORDINARY;
}

static bool broadcasts(Family family) { return family == ROW_BROADCAST || family == COL_BROADCAST; }

typedef struct {
  Op op;
  Instruction slots;
  Family family;
  bool flat;         // all its tiles are columns, which it can take as rows
  Value first, last; // its inputs that are tiles
  Valid valid;       // of the result
} Call;

// A padded column takes part in arithmetic as a block, each row holding its value all across.
static Value widen_column(Lowering *l, Value tile, Valid valid) {
  TileBuf storage = widened_column(l->target, tile_of(tile));
  Value column = held_with(l, tile, valid);
  if (storage.cols == 1) return column;
  Value block = new_buffer(l->b, storage, (Valid){{valid.at[ROWS]}});
  value_set_name(block, "widened");
  instruct(l, "trowexpand", VALUES(column), block);
  return block;
}

static Value tile_input(Lowering *l, const Call *call, const InstructionSlot *slot) {
  Value tile = slot->input, one = index_const(l->b, 1);
  Valid valid = valid_of(l, tile);
  bool repeated = broadcasts(call->family) && SAME(tile, call->last) &&
                  (slot != call->slots.at || instruction_inputs(call->op).count == 1);
  if (slot->same_rows || broadcasts(call->family)) valid.at[ROWS] = call->valid.at[ROWS];
  if (slot->same_cols || broadcasts(call->family)) valid.at[COLS] = call->valid.at[COLS];
  if (repeated) valid.at[call->family == ROW_BROADCAST] = one;
  if (repeated && call->family == ROW_BROADCAST && tile_of(tile).dims[COLS] == 1)
    return (l->packed || slot == call->slots.at ? as_column : widen_column)(l, tile, valid);
  return call->flat ? held_with(l, tile, valid) : upright(l, tile, valid);
}

// There are no unsigned scalars.
static Value scalar_operand(Lowering *l, const Call *call, const InstructionSlot *slot) {
  if (call->slots.row->opcode == PTO_OP_show) return lowered(l, slot->input);
  Value typed = call->first.ptr ? call->last : op_result(call->op, 0);
  Type elem =
      slot->same_elem ? stored_element(tile_of(typed).elem) : dtype_type(l->b->context, PTO_I32);
  return element_of_scalar(l->b, lowered(l, slot->input), signless(elem));
}

// For a copy between two windows.
static Value staging_for(Lowering *l, Op op) {
  TileType type = {{1, 1}, mlirShapedTypeGetElementType(value_type(op_operand(op, 0))), PTO_VEC};
  op_ints_attr(op, "stage", type.dims, 2);
  Valid valid = {{index_const(l->b, type.dims[ROWS]), index_const(l->b, type.dims[COLS])}};
  type.dims[COLS] = MAX(type.dims[COLS], 2);
  return new_buffer(l->b, storage_for(l, type), valid);
}

static Value scratch_for(Lowering *l, const Call *call) {
  Op op = call->op;
  PtoOpcode opcode = call->slots.row->opcode;
  if (!call->last.ptr && !op_result_count(op)) return staging_for(l, op);
  TileType type =
      tile_of(opcode == PTO_OP_TMRGSORT || !call->last.ptr ? op_result(op, 0) : call->last);
  if (opcode == PTO_OP_TSEL || opcode == PTO_OP_TSELS) type.dims[ROWS] = 1, type.dims[COLS] = 16;
  if (op_has_attr(op, "by_rows")) type.dims[ROWS] = 1;
  if (!call->flat && l->packed) type.dims[COLS] = MAX(type.dims[COLS], 2);
  bool alike = pto_traits(opcode, l->target->chip) & PTO_TMP_AS_VALID;
  Valid valid = alike ? call->valid : (Valid){0};
  if (call->flat) SWAP(valid.at[ROWS], valid.at[COLS]);
  if (op_has_attr(op, "by_rows")) valid.at[ROWS] = (Value){0};
  Value scratch = new_buffer(l->b, storage_for(l, type), valid);
  value_set_name(scratch, "scratch");
  return scratch;
}

static Value operand_for(Lowering *l, const Call *call, const InstructionSlot *slot) {
  if (slot->role == SLOT_SCRATCH) return scratch_for(l, call);
  if (slot->role == SLOT_COUNTS) {
    Attr zeros = mlirAttributeParseGet(l->b->context, string_ref("dense<0> : vector<4xi16>"));
    return BUILD_VALUE(l->b, ARITH_CONSTANT, mlirAttributeGetType(zeros),
                       .attrs = ATTRS({"value", zeros}));
  }
  if (slot->role == SLOT_RESULT) return (Value){0};
  if (is_window(slot->input)) return window_view(l, value_def(slot->input));
  return is_tile(slot->input) ? tile_input(l, call, slot) : scalar_operand(l, call, slot);
}

// Opens a loop over the result's rows, and narrows the operands to one.
static void take_one_row(Lowering *l, const Call *call, Value *operands) {
  Builder *b = l->b;
  Value one = index_const(b, 1);
  Value row = for_index(build_for(b, index_const(b, 0), call->valid.at[ROWS], one, NO_VALUES));
  for (size_t i = 0; i < call->slots.len; i++) {
    const InstructionSlot *slot = &call->slots.at[i];
    Value tile = slot->role == SLOT_RESULT ? op_result(call->op, 0) : slot->input;
    if (!tile.ptr || !is_tile(tile)) continue;
    operands[i] = part_of(b, operands[i], tile_of(tile).dims[ROWS] > 1 ? row : (Value){0}, 1,
                          storage_of(operands[i]).cols, (Valid){{one, valid_of(l, tile).at[COLS]}});
  }
}

static Attrs attributes_of(Lowering *l, const Call *call) {
  NamedAttr *attrs = ARENA_NEW(l->b->arena, NamedAttr, MAX_ATTRS);
  size_t count = 0;
  for (const AttrSpec *spec = call->slots.row->attrs; is_instruction(call->op) && spec->name;
       spec++)
    attrs[count++] = (NamedAttr){spec->name, op_attr(call->op, spec->name)};
  return (Attrs){attrs, count};
}

// ---- Where there is nothing to reduce or to repeat ----

// The instructions leave their result undefined then. Null where that cannot happen.
static Value has_elements(Lowering *l, Op op) {
  if (!math_is(op, MATH_REDUCE) && !is_tile_broadcast(op)) return (Value){0};
  Value source = op_operand(op, 0), least = {0};
  for (int axis = ROWS; axis <= COLS; axis++) {
    Value extent = tile_valid(source).at[axis];
    bool needed = math_row(op) ? axis == tile_reduce_axis(op) : tile_of(source).dims[axis] == 1;
    if (!needed || !extent.ptr || proven_at_least(extent, 1)) continue;
    least = least.ptr ? index_min(l->b, least, lowered(l, extent)) : lowered(l, extent);
  }
  return least.ptr ? index_is_at_least(l->b, least, 1) : least;
}

// A reduction gives its identity, and a broadcast zeros. The chips fill bytes only in pairs, which
// their padding leaves room for.
static void fill_instead(Lowering *l, Op op, Value buffer) {
  Builder *b = l->b;
  TileBuf storage = storage_of(buffer);
  Type elem = math_row(op) ? storage.elem : plain_element(storage.elem);
  if (!math_row(op) && element_bytes(elem) == 1 && l->target->row_bytes > 1)
    elem = dtype_type(b->context, PTO_I16);
  Value value = math_row(op) ? build_empty_result(b, math_row(op), elem) : index_const(b, 0);
  Valid pairs = {{index_const(b, storage.rows), index_const(b, storage.cols / 2)}};
  value = element_of_scalar(b, value, signless(elem));
  instruct(l, "texpands", VALUES(value), reinterpret(b, buffer, elem, pairs));
}

// ---- The instruction ----

// Whether its result may take an input's place.
static bool describe_call(Lowering *l, Call *call, bool by_rows) {
  Value tile = op_result_count(call->op) ? op_result(call->op, 0) : (Value){0};
  bool in_place = !by_rows;
  call->family = family_of(call->slots.row->name);
  call->flat = tile.ptr && call->family == ORDINARY && !by_rows && is_held_as_row(l, tile);
  FOR_EACH(slot, call->slots) {
    if (!slot->input.ptr || !is_tile(slot->input)) continue;
    if (!call->first.ptr) call->first = slot->input;
    call->last = slot->input;
    call->flat &= is_held_as_row(l, slot->input);
    in_place &= slot->in_place || (broadcasts(call->family) && slot != call->slots.at);
  }
  if (call->first.ptr || tile.ptr) call->valid = valid_of(l, tile.ptr ? tile : call->first);
  return in_place;
}

// Without registers, a column is repeated through the scalar unit, a row at a time. Adding it to
// zeros is faster, unless the rows are long.
static bool repeat_by_adding(Lowering *l, Op op) {
  enum { FEWEST_ROWS = 8, LONGEST_ROW = 512 };
  if (!is_tile_broadcast(op) || !l->target->staged || l->packed ||
      chip_of(l->target)->has_registers)
    return false;
  Value column = op_operand(op, 0), tile = op_result(op, 0);
  TileType type = tile_of(tile);
  if (!type_is(type.elem, PTO_I32) || tile_of(column).dims[COLS] != 1 ||
      tile_of(column).dims[ROWS] < FEWEST_ROWS || type.dims[COLS] <= FEWEST_ROWS ||
      type.dims[COLS] > LONGEST_ROW || has_elements(l, op).ptr)
    return false;
  Value block =
      widen_column(l, column, (Valid){{valid_of(l, tile).at[ROWS], index_const(l->b, 1)}});
  Value out = place_result(l, op, false);
  instruct(l, "texpands", VALUES(build_int(l->b, type.elem, 0)), out);
  instruct(l, "trowexpandadd", VALUES(out, block), out);
  return true;
}

bool lower_instruction(Lowering *l, Op op) {
  if (repeat_by_adding(l, op)) return true;
  Builder *b = l->b;
  Value tile = op_result_count(op) ? op_result(op, 0) : (Value){0}, out = {0};
  Call call = {.op = op};
  if (!instruction_of(op, &call.slots)) return op_error(op, "has no instruction");
  bool packs = call.slots.row->opcode == PTO_OP_TGATHER_MASK && packs_gathered_rows(l->target) &&
               !value_is(valid_of(l, tile).at[COLS], storage_for(l, tile_of(tile)).cols);
  bool by_rows = op_has_attr(op, "by_rows") || (packs && tile_of(tile).dims[ROWS] > 1);
  bool in_place = describe_call(l, &call, by_rows);

  Value operands[COUNT(call.slots.at)];
  for (size_t i = 0; i < call.slots.len; i++)
    operands[i] = operand_for(l, &call, &call.slots.at[i]);
  bool direct = call.flat || call.family == ROW_REDUCTION;
  if (tile.ptr) out = direct ? place_result(l, op, in_place) : begin_upright(l, op, in_place);
  for (size_t i = 0; i < call.slots.len; i++)
    if (!operands[i].ptr)
      operands[i] = call.family == ROW_REDUCTION ? as_column(l, tile, call.valid) : out;

  Value any = has_elements(l, op);
  if (any.ptr) build_if(b, any, (Types){0}, true);
  if (by_rows) take_one_row(l, &call, operands);
  if (packs) operands[1] = with_valid(b, operands[1], (Valid){0});
  fit_instruction(l, BUILD(b, call.slots.row->name, .operands = {operands, call.slots.len},
                           .attrs = attributes_of(l, &call)));
  if (by_rows) build_yield(b, NO_VALUES);
  if (any.ptr) {
    build_yield(b, NO_VALUES);
    fill_instead(l, op, out);
    build_yield(b, NO_VALUES);
  }
  return !tile.ptr || direct || finish_upright(l, op, out);
}
