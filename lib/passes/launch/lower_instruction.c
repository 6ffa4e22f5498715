// An op that names an instruction gets its operands as that row asks.
#include "common/checks.h"
#include "index/index.h"
#include "passes/launch/lowering.h"
#include <string.h>

typedef enum { PLAIN, ROW_BROADCAST, COL_BROADCAST, ROW_REDUCTION, COL_REDUCTION } Family;

static Family family_of(const char *name) {
  static const char *const prefixes[] = {"", "trowexpand", "tcolexpand", "trow", "tcol"};
  for (Family family = ROW_BROADCAST; family <= COL_REDUCTION; family++)
    if (strncmp(name, prefixes[family], strlen(prefixes[family])) == 0) return family;
  return PLAIN;
}

static bool broadcasts(Family family) { return family == ROW_BROADCAST || family == COL_BROADCAST; }

typedef struct {
  Op op;
  Applied slots;
  Family family;
  bool flat;         // all its tiles are columns, which it can take as rows
  Value first, last; // its inputs that are tiles
  Valid valid;       // of the result
} Call;

static Value tile_input(Share *s, const Call *call, const AppliedSlot *slot) {
  Value tile = slot->input, one = index_const(s->b, 1);
  Valid valid = valid_of(s, tile);
  bool repeated = broadcasts(call->family) && !slot->in_place;
  if (slot->same_rows || broadcasts(call->family)) valid.at[ROWS] = call->valid.at[ROWS];
  if (slot->same_cols || broadcasts(call->family)) valid.at[COLS] = call->valid.at[COLS];
  if (repeated) valid.at[call->family == ROW_BROADCAST] = one;
  if (repeated && call->family == ROW_BROADCAST && tile_of(tile).dims[COLS] == 1)
    return as_column(s, tile, valid);
  return call->flat ? held_with(s, tile, valid) : upright(s, tile, valid);
}

// There are no unsigned scalars.
static Value scalar_operand(Share *s, const Call *call, const AppliedSlot *slot) {
  Value typed = call->first.ptr ? call->last : op_result(call->op, 0);
  Type elem =
      slot->same_elem ? stored_element(tile_of(typed).elem) : dtype_type(s->b->context, PTO_I32);
  if (!type_is_float(elem))
    elem = mlirIntegerTypeGet(s->b->context, 8 * (unsigned)element_bytes(elem));
  return element_of_scalar(s->b, lowered(s->l, slot->input), elem);
}

// For a copy between two windows.
static Value staging_for(Share *s, Op op) {
  TileType type = {{op_int_attr(op, "stage_rows", 1), op_int_attr(op, "stage_cols", 1)},
                   mlirShapedTypeGetElementType(value_type(applied_input(op, 0))),
                   PTO_VEC};
  Valid valid = {{index_const(s->b, type.dims[ROWS]), index_const(s->b, type.dims[COLS])}};
  type.dims[COLS] = MAX(type.dims[COLS], 2);
  return new_buffer(s->b, launch_storage(s->l->target, type), valid);
}

static Value scratch_for(Share *s, const Call *call) {
  Op op = call->op;
  if (!call->last.ptr && !op_result_count(op)) return staging_for(s, op);
  TileType type = tile_of(applies(op, "tmrgsort") ? op_result(op, 0) : call->last);
  if (applies(op, "tsel") || applies(op, "tsels")) type.dims[ROWS] = 1, type.dims[COLS] = 16;
  if (op_has_attr(op, "by_rows")) type.dims[ROWS] = 1;
  if (!call->flat) type.dims[COLS] = MAX(type.dims[COLS], 2);
  bool alike = pto_traits(call->slots.opcode, s->l->target->chip) & PTO_TMP_AS_VALID;
  Valid valid = alike ? call->valid : (Valid){0};
  if (call->flat) SWAP(valid.at[ROWS], valid.at[COLS]);
  if (op_has_attr(op, "by_rows")) valid.at[ROWS] = (Value){0};
  return new_buffer(s->b, launch_storage(s->l->target, type), valid);
}

static Value operand_for(Share *s, const Call *call, const AppliedSlot *slot) {
  if (slot->role == SLOT_SCRATCH) return scratch_for(s, call);
  if (slot->role == SLOT_COUNTS) {
    Attr zeros = mlirAttributeParseGet(s->b->context, string_ref("dense<0> : vector<4xi16>"));
    return BUILD_VALUE(s->b, "arith.constant", mlirAttributeGetType(zeros),
                       .attrs = ATTRS({"value", zeros}));
  }
  if (slot->role == SLOT_RESULT) return (Value){0};
  if (is_window(slot->input)) return global_view(s, slot->input, false);
  return is_tile(slot->input) ? tile_input(s, call, slot) : scalar_operand(s, call, slot);
}

// Opens a loop over the result's rows, and narrows the operands to one.
static void take_one_row(Share *s, const Call *call, Value *operands) {
  Builder *b = s->b;
  Value one = index_const(b, 1);
  Value row = for_index(build_for(b, index_const(b, 0), call->valid.at[ROWS], one, NO_VALUES));
  for (size_t i = 0; i < call->slots.len; i++) {
    const AppliedSlot *slot = &call->slots.at[i];
    Value tile = slot->role == SLOT_RESULT ? op_result(call->op, 0) : slot->input;
    if (!tile.ptr || !is_tile(tile)) continue;
    operands[i] = part_of(b, operands[i], tile_of(tile).dims[ROWS] > 1 ? row : (Value){0}, 1,
                          storage_of(operands[i]).cols, (Valid){{one, valid_of(s, tile).at[COLS]}});
  }
}

static Attrs attributes_of(Share *s, Op op) {
  Attr given = op_attr(op, "options");
  size_t count = given.ptr && mlirAttributeIsADictionary(given)
                     ? (size_t)mlirDictionaryAttrGetNumElements(given)
                     : 0;
  NamedAttr *attrs = ARENA_NEW(s->b->arena, NamedAttr, count);
  for (size_t i = 0; i < count; i++) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(given, (intptr_t)i);
    attrs[i] = (NamedAttr){mlirIdentifierStr(entry.name).data, entry.attribute};
  }
  return (Attrs){attrs, count};
}

bool lower_instruction(Share *s, Op op) {
  Value tile = op_result_count(op) ? op_result(op, 0) : (Value){0}, out = {0};
  Call call = {op, .family = family_of(applied_name(op))};
  applied_instruction(op, &call.slots);
  bool packs =
      call.slots.opcode == PTO_OP_TGATHER_MASK && packs_gathered_rows(s->l->target) &&
      !value_is(valid_of(s, tile).at[COLS], launch_storage(s->l->target, tile_of(tile)).cols);
  bool by_rows = op_has_attr(op, "by_rows") || (packs && tile_of(tile).dims[ROWS] > 1);
  bool in_place = !by_rows;
  call.flat = tile.ptr && call.family == PLAIN && !by_rows && is_column(tile_of(tile));
  FOR_EACH(slot, call.slots) {
    if (!slot->input.ptr || !is_tile(slot->input)) continue;
    if (!call.first.ptr) call.first = slot->input;
    call.last = slot->input;
    call.flat &= is_column(tile_of(slot->input));
    in_place &= slot->in_place || (broadcasts(call.family) && slot != call.slots.at);
  }
  if (call.first.ptr || tile.ptr) call.valid = valid_of(s, tile.ptr ? tile : call.first);

  Value operands[COUNT(call.slots.at)];
  for (size_t i = 0; i < call.slots.len; i++)
    operands[i] = operand_for(s, &call, &call.slots.at[i]);
  bool direct = call.flat || call.family == ROW_REDUCTION;
  if (tile.ptr) {
    out = direct ? place_result(s, op, in_place) : begin_upright(s, op, in_place);
    if (call.family == ROW_REDUCTION) out = as_column(s, tile, call.valid);
  }
  for (size_t i = 0; i < call.slots.len; i++)
    if (!operands[i].ptr) operands[i] = out;
  if (by_rows) take_one_row(s, &call, operands);
  if (packs) operands[1] = with_valid(s->b, operands[1], (Valid){0});
  fit_instruction(s->l,
                  BUILD(s->b, arena_printf(s->b->arena, "pto.%s", applied_name(op)),
                        .operands = {operands, call.slots.len}, .attrs = attributes_of(s, op)));
  if (by_rows) build_yield(s->b, NO_VALUES);
  return !tile.ptr || direct || finish_upright(s, op, out);
}
