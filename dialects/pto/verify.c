// Checks an op against its row.
#include "pto/row.h"
#include "pto/rules.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void append(Phrase *phrase, const char *first, const char *second) {
  size_t used = strlen(phrase->s);
  snprintf(phrase->s + used, sizeof phrase->s - used, "%s%s", first, second);
}

static void append_slots(Phrase *phrase, const IsaRow *row, int clause) {
  const char *separator = "";
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++) {
    if (clause >= 0 && (int)(slot->flags & OUTS) != clause) continue;
    append(phrase, separator, slot->name);
    append(phrase, slot->flags & OPTIONAL || slot_is_implied(slot) ? "?" : "",
           slot->flags & VARIADIC ? "..." : "");
    separator = ", ";
  }
}

Phrase form_text(const IsaRow *row) {
  Phrase phrase = {0};
  append(&phrase, row->syntax ? "(" : "ins(", "");
  append_slots(&phrase, row, row->syntax ? -1 : 0);
  Phrase outs = {0};
  if (!row->syntax) append_slots(&outs, row, OUTS);
  append(&phrase, *outs.s ? ") outs(" : "", outs.s);
  append(&phrase, ")", "");
  return phrase;
}

// The slot of each value if all slots are filled in order, or false when the counts differ.
static bool line_up(const IsaRow *row, int ins, int outs, const Slot **out) {
  int next[2] = {0, ins}, end[2] = {ins, ins + MAX(outs, 0)};
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++) {
    bool is_out = outs >= 0 && slot->flags & OUTS;
    if (next[is_out] < end[is_out]) out[next[is_out]++] = slot;
    else if (!(slot->flags & OPTIONAL)) return false;
  }
  return next[0] == end[0] && next[1] == end[1];
}

Phrase misfit_text(const IsaRow *row, const Type *types, int ins, int outs) {
  Phrase phrase = {0};
  const Slot *slots[MAX_OPERANDS];
  int count = ins + MAX(outs, 0);
  if (!next_form(row) && count <= MAX_OPERANDS && line_up(row, ins, outs, slots))
    for (int i = 0; i < count; i++) {
      if (kinds_of(types[i]) & slots[i]->kinds) continue;
      append(&phrase, slots[i]->name, " must be ");
      append(&phrase, kind_name(slots[i]->kinds), ", not ");
      append(&phrase, type_text(types[i]).s, "");
      return phrase;
    }
  for (const IsaRow *form = row; form; form = next_form(form))
    append(&phrase, form == row ? "takes " : " or ", form_text(form).s);
  size_t used = strlen(phrase.s);
  snprintf(phrase.s + used, sizeof phrase.s - used, ", which these %d operands do not fit", count);
  return phrase;
}

const PtoChipTraits *instr_chip(const Instr *in) { return chip_of(target_of(in->op)); }

int64_t constant_or_dynamic(Value value) {
  int64_t constant;
  return value.ptr && value_constant(value, &constant) ? constant : DYNAMIC;
}

bool check_elem(const Instr *in, const char *slot, PtoElements elems) {
  Value value = instr_value(in, slot);
  Type elem = value.ptr ? elem_of(value_type(value)) : (Type){0};
  return !value.ptr || elem_bit(elem) & elems ||
         op_error(in->op, "%s must hold %s on %s, not %s", slot, pto_elements_text(elems).text,
                  instr_chip(in)->name, type_text(elem).s);
}

static bool check_elems_agree(Op op, const char *slot, Type elem, const char *other, Type wanted) {
  return SAME(elem, wanted) || op_error(op, "%s must hold %s as %s does, not %s", slot,
                                        type_text(wanted).s, other, type_text(elem).s);
}

bool check_same_elem(const Instr *in, const char *slot, const char *other) {
  Value a = instr_value(in, slot);
  Value b = strcmp(other, "result") ? instr_value(in, other) : op_result(in->op, 0);
  return !a.ptr || !b.ptr ||
         check_elems_agree(in->op, slot, elem_of(value_type(a)), other, elem_of(value_type(b)));
}

bool check_equal(const Instr *in, const char *what, int64_t actual, int64_t wanted) {
  return actual == DYNAMIC || wanted == DYNAMIC || actual == wanted ||
         op_error(in->op, "%s must be %" PRId64 ", not %" PRId64, what, wanted, actual);
}

bool check_range(const Instr *in, const char *what, int64_t actual, int64_t low, int64_t high) {
  if (actual == DYNAMIC || (actual >= low && (high == DYNAMIC || actual <= high))) return true;
  if (high == DYNAMIC)
    return op_error(in->op, "%s must be at least %" PRId64 ", not %" PRId64, what, low, actual);
  return op_error(in->op, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what, low,
                  high, actual);
}

// The start of a view, within the tile that it is cut from. Views may yet form a circle.
static Value root_of(Value tile, int64_t *offset) {
  TileView view;
  *offset = 0;
  for (int depth = 0; depth < 8 && value_def(tile).ptr && isa_tile_view(value_def(tile), &view) &&
                      view.offset != DYNAMIC;
       depth++)
    tile = view.source, *offset += view.offset;
  return tile;
}

static int64_t reach_of(Value tile) {
  TileView view;
  return value_def(tile).ptr && isa_tile_view(value_def(tile), &view)
             ? view.bytes
             : tile_buf_bytes(tile_storage(tile));
}

static bool share_bytes(Value a, Value b) {
  int64_t x = tile_start(a), y = tile_start(b);
  if ((x == PTO_UNKNOWN || y == PTO_UNKNOWN) && !SAME(root_of(a, &x), root_of(b, &y))) return false;
  return x < y + reach_of(b) && y < x + reach_of(a);
}

bool check_apart(const Instr *in, const char *const *slots) {
  for (const char *const *a = slots; *a; a++)
    for (const char *const *b = a + 1; *b && instr_value(in, *a).ptr; b++)
      if (instr_value(in, *b).ptr && share_bytes(instr_value(in, *a), instr_value(in, *b)))
        return op_error(in->op, "%s and %s must not share bytes", *a, *b);
  return true;
}

static const char *attr_kind_name(AttrKind kind) {
  switch (kind) {
  case ATTR_BOOL: return "true or false";
  case ATTR_I8:
  case ATTR_I32: return "a 32-bit integer";
  case ATTR_I64: return "an integer";
  case ATTR_INTS: return "a list of integers";
  case ATTR_STRING: return "a string";
  case ATTR_ELEMENT: return "a type of element";
  case ATTR_SYMBOL: return "a symbol";
  case ATTR_PIPE_LIKE: return "a pipe or a type of op";
  case ATTR_EPILOGUE: return "a #pto.acc_push_epilogue";
  case ATTR_TILE_CONFIG: return "tile_buf_config";
  default: return enumeration(kind)->mnemonic;
  }
}

// Names with a dot belong to whoever put them there, as `candidates` does to PTOAS's library of
// templates. Any other that the row lacks is a mistake.
bool check_row_attr(Op op, const IsaRow *row, MlirNamedAttribute given) {
  const char *name = mlirIdentifierStr(given.name).data;
  const AttrSpec *spec = attr_named(row, name, strlen(name));
  if (!spec)
    return strchr(name, '.') || strcmp(name, "operandSegmentSizes") == 0 ||
           strcmp(name, "candidates") == 0 || op_error(op, "has no attribute '%s'", name);
  return attr_has_kind(given.attribute, spec->kind) ||
         op_error(op, "%s must be %s%s", name, spec->kind <= ENUM_COUNT ? "a #pto." : "",
                  attr_kind_name(spec->kind));
}

bool check_required_attrs(Op op, const IsaRow *row) {
  for (const AttrSpec *spec = row->attrs; spec->name; spec++)
    if (spec->presence == REQUIRED && !op_has_attr(op, spec->name))
      return op_error(op, "needs the attribute '%s'", spec->name);
  return true;
}

static bool verify_attrs(const Instr *in) {
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(in->op); i++)
    if (!check_row_attr(in->op, in->row, mlirOperationGetAttribute(in->op, i))) return false;
  return check_required_attrs(in->op, in->row);
}

static bool verify_result(const Instr *in) {
  unsigned kinds = in->row->result;
  int count = op_result_count(in->op);
  if (!check_equal(in, "the number of results", count, row_result_count(in->row))) return false;
  for (int i = 0; i < count; i++) {
    Type type = value_type(op_result(in->op, i));
    if (!(kinds_of(type) & kinds))
      return op_error(in->op, "result must be %s, not %s", kind_name(kinds), type_text(type).s);
  }
  return true;
}

Phrase space_choices(unsigned spaces) {
  Phrase phrase = {0};
  for (; spaces; spaces &= spaces - 1) {
    const char *separator = !*phrase.s ? "" : spaces & (spaces - 1) ? ", " : " or ";
    append(&phrase, separator, enumeration(ENUM_SPACE)->words[__builtin_ctz(spaces)]);
  }
  return phrase;
}

static bool check_extent(Op op, const Slot *slot, const char *axis, int64_t has, int64_t wanted) {
  return has == DYNAMIC || wanted == DYNAMIC || has == wanted ||
         op_error(op, "%s must have %" PRId64 " valid %s as dst does, not %" PRId64, slot->name,
                  wanted, axis, has);
}

static bool verify_tile(const Instr *in, const Slot *slot, Type type, const Target *target) {
  Op op = in->op;
  TileBuf tile, dst;
  if (!tile_read(type, &tile)) return true;
  // The host's spaces differ only in layout.
  if (slot->spaces && !(slot->spaces & 1U << tile.space) &&
      (!target_is_host(target) || row_pipe(in->row) == PIPE_M))
    return op_error(op, "%s must be in %s, not %s", slot->name, space_choices(slot->spaces).s,
                    space_name(tile.space));
  if (type_is_buffer(type)) return true; // it has neither a layout nor valid extents of its own
  if (slot->flags & ROW_MAJOR && tile.col_major)
    return op_error(op, "%s must have blayout=row_major, not col_major", slot->name);
  if (slot->flags & UNBOXED && tile.box)
    return op_error(op, "%s must have slayout=none_box, not %s", slot->name,
                    enumeration(ENUM_SLAYOUT)->words[tile.box]);
  if (!(slot->flags & (SAME_ROWS | SAME_COLS)) ||
      !tile_buf_read(value_type(instr_value(in, "dst")), &dst))
    return true;
  return (!(slot->flags & SAME_ROWS) ||
          check_extent(op, slot, "rows", tile.valid_rows, dst.valid_rows)) &&
         (!(slot->flags & SAME_COLS) ||
          check_extent(op, slot, "columns", tile.valid_cols, dst.valid_cols));
}

static bool verify_operands(const Instr *in, const Target *target) {
  const IsaRow *row = in->row;
  const Slot *leader = NULL; // the first with the instruction's element type
  Type elem = {0};
  for (int s = 0; s < slot_count(row); s++)
    for (int i = 0; i < in->count[s]; i++) {
      const Slot *slot = &row->operands[s];
      Type type = value_type(op_operand(in->op, in->first[s] + i));
      if (!verify_tile(in, slot, type, target)) return false;
      if (!(slot->flags & ELEM) || kinds_of(type) & KIND_SCALAR) continue;
      if (!leader) {
        leader = slot;
        elem = elem_of(type);
      }
      if (!check_elems_agree(in->op, slot->name, elem_of(type), leader->name, elem)) return false;
    }
  return true;
}

static bool verify_place(const Instr *in, const Target *target) {
  unsigned flags = in->row->flags;
  if (!pto_elements_taken(in->row->opcode, target->chip) ||
      (flags & JOINED_ONLY && !target_is_host(target) && !chip_of(target)->joins_cores))
    return op_error(in->op, "is not an instruction of %s", target->name);
  if (flags & HOST_ONLY && !target_is_host(target))
    return op_error(in->op, "needs the cpu target, not %s", target->name);
  if (flags & (CUBE_ONLY | VECTOR_ONLY) &&
      isa_kernel_kind(in->op) != (flags & CUBE_ONLY ? KERNEL_CUBE : KERNEL_VECTOR))
    return op_error(in->op, "must be in a %s kernel or section",
                    flags & CUBE_ONLY ? "cube" : "vector");
  return true;
}

// A memref tells only its elements and its space. pto-fit-instructions opens a type that is too
// static, and pto-add-scratch supplies a missing tmp.
static bool verify_rules(const Instr *in, const Target *target) {
  if (!in->row->opcode) return true;
  PtoUsage use = instr_use(in, target);
  instr_place_use(in, &use);
  PtoBreach breach = pto_use_check(&use);
  if (!breach.kind || breach.kind == PTO_BREACH_FIXED || !is_under_rules(in->op)) return true;
  if (breach.kind == PTO_BREACH_SCRATCH && !use.parts[PTO_TMP].given) return true;
  for (int i = 0; breach.kind > PTO_BREACH_ROUTE && i < op_operand_count(in->op); i++)
    if (type_is_buffer(value_type(op_operand(in->op, i)))) return true;
  return op_error(in->op, "%s", instr_breach_text(in, &use, breach).text);
}

bool isa_verify(Op op) {
  Instr in;
  if (!instr_read(op, &in)) {
    Type types[MAX_OPERANDS];
    int count = op_operand_count(op);
    for (int i = 0; i < MIN(count, MAX_OPERANDS); i++) types[i] = value_type(op_operand(op, i));
    return op_error(op, "%s", misfit_text(br_op_row(op), types, count, -1).s);
  }
  const Target *target = target_of(op);
  return target && verify_result(&in) && verify_attrs(&in) && verify_place(&in, target) &&
         verify_operands(&in, target) && (!in.row->verify || in.row->verify(&in)) &&
         verify_rules(&in, target);
}

bool pto_fusion_region_verify(Op op) {
  Block body = op_body(op, 0);
  Op end = block_terminator(body);
  if (block_arg_count(body)) return op_error(op, "must have a body without arguments");
  if (!is_pto_yield(end)) return op_error(op, "must end with pto.yield");
  if (op_operand_count(end) != op_result_count(op))
    return op_error(op, "has %d results, but yields %d values", op_result_count(op),
                    op_operand_count(end));
  for (int i = 0; i < op_result_count(op); i++) {
    Type wanted = value_type(op_result(op, i)), given = value_type(op_operand(end, i));
    if (!SAME(wanted, given))
      return op_error(op, "must yield %s as value %d, not %s", type_text(wanted).s, i,
                      type_text(given).s);
  }
  return true;
}
