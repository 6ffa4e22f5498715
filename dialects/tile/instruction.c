#include "tile/instruction.h"
#include "common/rows.h"
#include <stdio.h>
#include <string.h>

static const char *mnemonic_of(const IsaRow *row) { return row->name + strlen("pto."); }

bool is_instruction(Op op) { return op_in_dialect(op, "pto_tile") && br_is_table_op(op); }

Group instruction_inputs(Op op) {
  bool states = op_result_count(op) && !math_row(op) && !is_tile_choose(op);
  return (Group){op, 0, MAX(op_operand_count(op) - 2 * states, 0)};
}

// ---- Selection ----

// The instruction's name, with a star for the stem of math.def.
static const char *name_pattern(Op op) {
  if (is_tile_full(op)) return "texpands";
  if (is_tile_iota(op)) return "tci";
  if (is_tile_broadcast(op)) {
    TileType part = tile_of(tile_broadcast_source(op)), whole = tile_of(op_result(op, 0));
    return part.dims[COLS] != whole.dims[COLS]   ? "trowexpand"
           : part.dims[ROWS] != whole.dims[ROWS] ? "tcolexpand"
                                                 : "tmov";
  }
  const MathRow *math = math_row(op);
  if (!math || !math->isa) return NULL;
  if (math->kind == MATH_UNARY) return "t*";
  if (math->kind == MATH_REDUCE) return tile_reduce_axis(op) == COLS ? "trow*" : "tcol*";
  if (!is_tile(tile_binary_rhs(op))) return "t*s";
  TileType part = tile_of(tile_binary_rhs(op)), whole = tile_of(tile_binary_lhs(op));
  return part.dims[ROWS] != whole.dims[ROWS]   ? "tcolexpand*"
         : part.dims[COLS] != whole.dims[COLS] ? "trowexpand*"
                                               : "t*";
}

static Phrase instruction_name(Op op) {
  Phrase name = {0};
  const char *pattern = is_instruction(op) ? op_mnemonic(op) : name_pattern(op);
  const char *star = pattern ? strchr(pattern, '*') : NULL;
  if (star)
    snprintf(name.s, sizeof name.s, "%.*s%s%s", (int)(star - pattern), pattern, math_row(op)->isa,
             star + 1);
  else if (pattern) snprintf(name.s, sizeof name.s, "%s", pattern);
  return name;
}

static bool fits(const Slot *slot, Value value) {
  if (is_tile(value)) return slot->kinds & KIND_TILE;
  if (is_window(value)) return slot->kinds & KIND_WINDOW;
  return kinds_of(value_type(value)) & (KIND_SCALAR | KIND_INDEX) &&
         slot->kinds & (KIND_SCALAR | KIND_INTEGER | KIND_INDEX | KIND_I32 | KIND_I64);
}

static bool fill_slots(Op op, const IsaRow *row, const Target *target, Instruction *out) {
  Group inputs = instruction_inputs(op);
  int next = 0, results = 0;
  out->len = 0;
  out->row = row;
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++) {
    unsigned flags = slot->flags;
    InstructionSlot filled = {.same_rows = flags & SAME_ROWS,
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
    while (flags & VARIADIC && next < inputs.count && out->len < COUNT(out->at) - MAX_SLOTS &&
           fits(slot, filled.input = group_at(inputs, next))) {
      out->at[out->len++] = filled;
      next++;
    }
  }
  return next == inputs.count && results == op_result_count(op);
}

bool instruction_of(Op op, Instruction *out) {
  Phrase name = instruction_name(op);
  const Target *target = *name.s ? target_of(op) : NULL;
  for (const IsaFamily *family = isa_families; target && family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++)
      if (strcmp(mnemonic_of(row), name.s) == 0 && fill_slots(op, row, target, out)) return true;
  return false;
}

// ---- The ops ----

// Tile ops of their own do these, or else passes decide them.
static bool is_for_passes(const IsaRow *family, const IsaRow *row) {
  if (family == sync_rows)
    return strcmp(row->name, "pto.syncall") != 0 &&
           strcmp(row->name, "pto.fence.barrier_all") != 0 &&
           strcmp(row->name, "pto.cmo.cacheinvalid") != 0;
  return family == storage_rows || family == fifo_rows || family == matrix_rows ||
         row->opcode == PTO_OP_TLOAD || row->opcode == PTO_OP_TSTORE ||
         row->opcode == PTO_OP_TEXTRACT || row->opcode == PTO_OP_TINSERT;
}

static void list_ops(void (*add)(void *dialect, const char *name, const void *row), void *dialect) {
  for (const IsaFamily *family = isa_families; family->rows; family++) {
    for (const IsaRow *row = family->rows; row->name; row++) {
      if (row->result || row->flags & HOST_ONLY || next_form(row) ||
          is_for_passes(family->rows, row))
        continue;
      Phrase name;
      snprintf(name.s, sizeof name.s, "pto_tile.%s", mnemonic_of(row));
      add(dialect, name.s, NULL);
    }
  }
}

static bool parse(BrParser *p, const void *row) {
  (void)row;
  int inputs = 0;
  for (bool more = br_accept_operand(p); more; inputs++)
    if ((more = br_accept(p, ",")) && !br_parse_operand(p)) return false;
  bool states = br_accept(p, "valid");
  if (states && !(br_expect(p, "[") && br_parse_operand(p) && br_expect(p, ",") &&
                  br_parse_operand(p) && br_expect(p, "]")))
    return false;
  Type type;
  if (!br_parse_attr_dict(p, false) || !br_expect(p, ":") || !br_parse_type(p, &type)) return false;
  if (!mlirTypeIsAFunction(type) || mlirFunctionTypeGetNumInputs(type) != inputs ||
      mlirFunctionTypeGetNumResults(type) != states)
    return br_error(p,
                    "expected a type for each input, and a result if and only if there is `valid`");
  for (int i = 0; i < inputs + 2 * states; i++)
    if (!br_resolve(p, i < inputs ? mlirFunctionTypeGetInput(type, i)
                                  : mlirIndexTypeGet(br_context(p))))
      return false;
  if (states) br_add_result(p, mlirFunctionTypeGetResult(type, 0));
  return true;
}

static void print(BrPrinter *p, Op op) {
  int inputs = instruction_inputs(op).count;
  for (int i = 0; i < op_operand_count(op); i++) {
    br_print(p, i == inputs ? " valid [" : i ? ", " : " ");
    br_print_value(p, op_operand(op, i));
  }
  if (op_result_count(op)) br_print(p, "]");
  br_print_attr_dict(p, op, false, (const char *[]){NULL});
  br_print(p, " : (");
  for (int i = 0; i < inputs; i++) {
    if (i) br_print(p, ", ");
    br_print_type(p, value_type(op_operand(op, i)));
  }
  br_print(p, op_result_count(op) ? ") -> " : ") -> ()");
  if (op_result_count(op)) br_print_type(p, value_type(op_result(op, 0)));
}

static bool check_attributes(Op op, const IsaRow *row) {
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute given = mlirOperationGetAttribute(op, i);
    const char *name = mlirIdentifierStr(given.name).data;
    int64_t stage[2];
    if (strcmp(name, "scratch") == 0 || strcmp(name, "by_rows") == 0 ||
        strcmp(name, "every_core") == 0) {
      if (!mlirAttributeIsAUnit(given.attribute))
        return op_error(op, "expects '%s' to have no value; leave it out to turn it off", name);
    } else if (strcmp(name, "stage") == 0) {
      if (op_ints_attr(op, name, stage, 2) != 2 || MIN(stage[ROWS], stage[COLS]) < 1 ||
          MAX(stage[ROWS], stage[COLS]) > 1 << 24)
        return op_error(op, "expects 'stage' to be the two sizes of a tile");
    } else if (!check_row_attr(op, row, given)) {
      return false;
    }
  }
  return check_required_attrs(op, row) &&
         (!op_has_attr(op, "by_rows") || op_result_count(op) ||
          op_error(op, "gives no tile, so it cannot run 'by_rows'"));
}

static bool check_tiles(Op op, const Instruction *instruction) {
  Value result = op_result(op, 0), leader = {0};
  FOR_EACH(slot, *instruction) {
    if (!slot->input.ptr || !is_tile(slot->input)) continue;
    TileType tile = tile_of(slot->input);
    if ((slot->same_rows && tile.dims[ROWS] != tile_of(result).dims[ROWS]) ||
        (slot->same_cols && tile.dims[COLS] != tile_of(result).dims[COLS]))
      return tile_mismatch(op, "shapes that agree", result, slot->input);
    if (slot->same_elem && !leader.ptr) leader = slot->input;
    if (slot->same_elem && !SAME(tile_of(leader).elem, tile.elem))
      return tile_mismatch(op, "one type of element", leader, slot->input);
  }
  return true;
}

static bool verify(Op op) {
  Instruction instruction;
  int results = op_result_count(op), count = op_operand_count(op);
  bool stated = results == 1 && is_tile(op_result(op, 0)) && count >= 2 &&
                mlirTypeIsAIndex(value_type(op_operand(op, count - 2))) &&
                mlirTypeIsAIndex(value_type(op_operand(op, count - 1)));
  if (results && !stated) return op_error(op, "may give one tile, and then states its extents");
  if (!instruction_of(op, &instruction))
    return op_error(op, "has no form that takes and gives such values");
  FOR_EACH(slot, instruction)
    if (slot->role == SLOT_RESULT && slot->read)
      return op_error(op, "reads its destination, so it is not supported on tile values");
  return check_attributes(op, instruction.row) &&
         (results ? tile_stated_verify(op) && check_tiles(op, &instruction)
                  : tile_in_task_verify(op));
}

// One that gives no tile is there for its effect.
static unsigned effects(Op op, int operand) {
  if (operand < 0) return op_result_count(op) ? BR_ALLOCATES : BR_READS | BR_WRITES;
  return is_window(op_operand(op, operand)) ? BR_READS : 0;
}

const BrOpTable pto_tile_op_table = {list_ops, parse, print, verify, effects};
