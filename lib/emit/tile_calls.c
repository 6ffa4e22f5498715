// Writes an instruction by filling in the `cpp` of its row.
#include "emit/tile_impl.h"
#include "index/facts.h"
#include "pto/rules.h"
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const char *enum_member(Writer *w, AttrKind kind, int64_t value) {
  if (kind == ENUM_OP_TYPE) return pipe_name(op_type_pipe((int)value));
  const Enumeration *choices = enumeration(kind);
  const char *member = choices->members[value] ? choices->members[value] : choices->words[value];
  return arena_printf(w->out->arena, "%s%s", choices->scope, member);
}

// `$src`, `@tmp?` or `#mode` in a pattern.
typedef struct {
  char mark;
  const char *name, *end;
  size_t length;
  bool may_be_absent, after_cast, is_subscript;
  int slot;             // -1 for an attribute or the result
  const AttrSpec *attr; // NULL for anything else
} Placeholder;

static bool read_placeholder(const IsaRow *row, const char *at, Placeholder *out) {
  if (*at != '$' && *at != '@' && *at != '#') return false;
  *out = (Placeholder){.mark = *at, .name = at + 1, .slot = -1};
  while (isalnum(out->name[out->length]) || out->name[out->length] == '_') out->length++;
  out->may_be_absent = out->name[out->length] == '?';
  out->end = out->name + out->length + out->may_be_absent;
  if (*at == '#') out->attr = attr_named(row, out->name, out->length);
  else out->slot = slot_named(row, out->name, out->length);
  return true;
}

static bool is_present(const Instr *in, const Placeholder *p) {
  if (p->attr && strcmp(p->attr->name, "axis") == 0) return instr_goes_down(in);
  if (p->attr) return p->attr->presence == DEFAULTED || op_has_attr(in->op, p->attr->name);
  return p->slot < 0 || in->count[p->slot];
}

// Whether the alternative at `pattern` can be filled in, and then says all that the op does.
static bool suits(const Instr *in, const char *pattern) {
  unsigned slots = 0, attrs = 0;
  for (const char *at = pattern; *at && *at != '|'; at++) {
    Placeholder p;
    if (!read_placeholder(in->row, at, &p)) continue;
    if (!p.may_be_absent && !is_present(in, &p)) return false;
    if (p.attr) attrs |= 1U << (p.attr - in->row->attrs);
    else if (p.slot >= 0) slots |= 1U << p.slot;
  }
  for (int s = 0; s < MAX_SLOTS; s++)
    if (in->count[s] && in->row->operands[s].flags & OPTIONAL && !(slots & 1U << s)) return false;
  for (const AttrSpec *spec = in->row->attrs; spec->name; spec++) {
    // A layout belongs to the view, and a space or an axis has only one value.
    if (attrs & 1U << (spec - in->row->attrs) || spec->presence == REQUIRED ||
        spec->kind == ENUM_LAYOUT || spec->kind == ENUM_SPACE || spec->kind == ATTR_STRING)
      continue;
    if (instr_attr(in, spec->name) != (spec->presence == DEFAULTED ? spec->fallback : -1))
      return false;
  }
  return true;
}

static const char *ints_text(Writer *w, Attr list) {
  Text text = {.arena = w->out->arena};
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(list); i++)
    text_printf(&text, "%s%" PRId64, i ? ", " : "",
                mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(list, i)));
  return text_string(&text);
}

// ".f1.f0"
static const char *path_text(Writer *w, Attr path) {
  Text text = {.arena = w->out->arena};
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(path); i++)
    text_printf(&text, ".f%" PRId64, mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(path, i)));
  return text_string(&text);
}

static const char *epilogue_text(Writer *w, Attr attr) {
  Epilogue epilogue;
  epilogue_read(attr, &epilogue);
  return type_alias(w, "Epilogue",
                    arena_printf(w->out->arena, "FixpipeParams<%s, %s, %s>",
                                 enum_member(w, ENUM_FIXPIPE_LAYOUT, epilogue.layout),
                                 enum_member(w, ENUM_FIXPIPE_QUANT, epilogue.quant),
                                 enum_member(w, ENUM_RELU, epilogue.relu)));
}

static const char *attr_text(Writer *w, const Instr *in, const AttrSpec *spec) {
  static const char *const splits[] = {"NO_SPLIT", "UP_DOWN", "LEFT_RIGHT", "UP_DOWN_ODD",
                                       "LEFT_RIGHT_ODD"};
  Arena *arena = w->out->arena;
  Attr attr = op_attr(in->op, spec->name);
  if (strcmp(spec->name, "axis") == 0)
    return in->row->opcode == PTO_OP_TSCATTER ? "ScatterAxis::SCATTER_COL"
                                              : "GatherAxis::GATHER_COL";
  if (spec->kind == ATTR_STRING) return quote_c(arena, op_string_attr(in->op, spec->name));
  if (spec->kind == ATTR_INTS) return (strcmp(spec->name, "path") ? ints_text : path_text)(w, attr);
  if (spec->kind == ATTR_EPILOGUE) return epilogue_text(w, attr);
  if (spec->kind == ATTR_ELEMENT) return elem_type(w, in->op, mlirTypeAttrGetValue(attr));
  if (spec->kind == ATTR_PIPE_LIKE) {
    AttrKind kind = attr_has_kind(attr, ENUM_PIPE) ? ENUM_PIPE : ENUM_OP_TYPE;
    return enum_member(w, kind, enum_read(attr, kind));
  }
  int64_t value = instr_attr(in, spec->name);
  if (spec->kind == ENUM_SCALE_RULE) // the header's name for it goes on to the format
    return arena_printf(arena, "%s%s", enum_member(w, spec->kind, value),
                        format_of(instr_tile(in, "dst").elem)->bits == 4 ? "MxFp4E2M1"
                                                                         : "MxFp8E4M3");
  if (spec->kind < ENUM_COUNT) return enum_member(w, spec->kind, value);
  if (spec->kind == ATTR_BOOL) return value ? "true" : "false";
  if (strcmp(spec->name, "split") == 0)
    return arena_printf(arena, "TileSplitAxis::TILE_%s", splits[value]);
  return arena_printf(arena, "%" PRId64, value);
}

// The type that printf expects for the one conversion in a format.
static const char *printed_type(const char *format) {
  while ((format = strchr(format, '%')) && format[1] == '%') format += 2;
  size_t flags = format ? strspn(format + 1, "+-# .0123456789lh") : 0;
  if (!format || strchr("feEgG", format[1 + flags])) return "float";
  return memchr(format + 1, 'l', flags) ? "int64_t" : "int32_t";
}

// A scalar is handed over as the element type of the tiles.
static const char *argument_text(Writer *w, const Instr *in, int slot) {
  Value value = op_operand(in->op, in->first[slot]);
  Type type = value_type(value);
  if (is_pto_print(in->op) && kinds_of(type) & KIND_SCALAR)
    return arena_printf(w->out->arena, "%s(%s)", printed_type(op_string_attr(in->op, "format")),
                        cpp_value(w, value));
  if (!(in->row->operands[slot].flags & ELEM) || !(kinds_of(type) & KIND_SCALAR))
    return cpp_value(w, value);
  Type elem = instr_elem(in);
  if (SAME(elem, type)) return cpp_value(w, value);
  return arena_printf(w->out->arena, "%s(%s)", elem_type(w, in->op, elem), cpp_value(w, value));
}

static const char *list_text(Writer *w, const Instr *in, int slot, const char *separator) {
  Text text = {.arena = w->out->arena};
  for (int i = 0; i < in->count[slot]; i++)
    text_printf(&text, "%s%s", i ? separator : "",
                cpp_value(w, op_operand(in->op, in->first[slot] + i)));
  return text.at;
}

static const char *placeholder_text(Writer *w, const Instr *in, const Placeholder *p) {
  if (p->attr) return attr_text(w, in, p->attr);
  Value value = p->slot < 0 ? op_result(in->op, 0) : op_operand(in->op, in->first[p->slot]);
  if (p->mark == '@') return cpp_type(w, value);
  if (p->slot < 0) return cpp_value(w, value);
  if (in->row->operands[p->slot].flags & VARIADIC)
    return list_text(w, in, p->slot, p->is_subscript ? "][" : ", ");
  bool stands_alone = *p->end && strchr(",)]", *p->end) && !p->after_cast;
  return stands_alone ? argument_text(w, in, p->slot) : cpp_operand(w, value);
}

static const char *fill_in(Writer *w, const Instr *in, const char *pattern) {
  Text text = {.arena = w->out->arena};
  for (const char *at = pattern; *at && *at != '|';) {
    Placeholder p;
    if (!read_placeholder(in->row, at, &p)) {
      text_append(&text, at++, 1);
      continue;
    }
    p.after_cast = at > pattern && at[-1] == ')';
    p.is_subscript = at > pattern && at[-1] == '[';
    at = p.end;
    if (is_present(in, &p)) text_printf(&text, "%s", placeholder_text(w, in, &p));
    else if (text.at && text.at[text.len - 1] == '{') at += strlen(", ");
    else if (text.at) text.at[text.len -= strlen(", ")] = '\0';
  }
  return text.at;
}

static const char *default_call(Writer *w, const Instr *in) {
  Text text = {.arena = w->out->arena};
  for (const char *c = op_mnemonic(in->op); *c; c++)
    text_append(&text, &(char){*c == '.' ? '_' : (char)toupper(*c)}, 1);
  const AttrSpec *precision = attr_named(in->row, "precisionType", strlen("precisionType"));
  if (instr_attr(in, "precisionType") > 0) text_printf(&text, "<%s>", attr_text(w, in, precision));
  const char *separator = "(";
  for (int outs = 1; outs >= 0; outs--)
    for (int s = 0; s < MAX_SLOTS; s++) {
      if (!in->count[s] || ((in->row->operands[s].flags & OUTS) != 0) != outs) continue;
      text_printf(&text, "%s%s", separator, argument_text(w, in, s));
      separator = ", ";
    }
  text_printf(&text, ")");
  return text.at;
}

// Several statements get a scope of their own, since they may declare names.
static void write_statements(Writer *w, const char *guard, const char *code) {
  static const char barrier[] = "pipe_barrier(PIPE_V)";
  bool several = strchr(code, '\n');
  if (several) cpp_open(w, "%.*s", (int)strlen(guard) - !!*guard, guard);
  for (const char *end; (end = strchr(code, '\n')); code = end + 1)
    if (!chip_of(tile_writer(w)->target)->vector_in_order ||
        strncmp(code, barrier, strlen(barrier)) != 0)
      text_line(w->out, "%.*s", (int)(end - code), code);
  text_line(w->out, "%s%s;", several ? "" : guard, code);
  if (several) cpp_close(w);
}

// "if (rows) " for an instruction that must be skipped when a tile turns out empty; or else "".
static const char *empty_guard(Writer *w, const Instr *in) {
  unsigned traits = pto_traits(in->row->opcode, tile_writer(w)->target->chip);
  VEC(const char *) extents = {0};
  Text text = {.arena = w->out->arena};
  for (PtoPart part = PTO_DST; part < PTO_TMP; part++) {
    Value value = instr_part(in, part);
    TileBuf tile;
    if (!(traits & (part == PTO_DST ? PTO_NONEMPTY_DST : PTO_NONEMPTY_SOURCES)) || !value.ptr ||
        !tile_buf_read(value_type(value), &tile))
      continue;
    for (int rows = 1; rows >= 0; rows--) {
      if ((rows ? tile.valid_rows : tile.valid_cols) != DYNAMIC) continue;
      Value given = given_extent(value, rows);
      if (given.ptr && proven_at_least(given, 1)) continue;
      const char *extent = given.ptr ? cpp_operand(w, given)
                                     : arena_printf(text.arena, "%s.GetValid%s()",
                                                    cpp_operand(w, value), rows ? "Row" : "Col");
      bool is_new = true;
      FOR_EACH(earlier, extents) is_new &= strcmp(*earlier, extent) != 0;
      if (is_new) text_printf(&text, "%s%s", extents.len ? " && " : "if (", extent);
      VEC_PUSH(text.arena, &extents, extent);
    }
  }
  return extents.len ? arena_printf(text.arena, "%s) ", text.at) : "";
}

static bool grows(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  return src.rows != dst.rows || src.cols != dst.cols;
}

// For the chip's compiler, in the order of the call: dst, and then the other tiles.
static const char *last_use_marks(Writer *w, const Instr *in) {
  int64_t marks[MAX_OPERANDS];
  int count = MIN(op_ints_attr(in->op, LAST_USE_ATTR, marks, MAX_OPERANDS), MAX_OPERANDS), at = 0;
  if (count <= 0) return "";
  Text text = {.arena = w->out->arena};
  for (int i = 0; i < op_operand_count(in->op) && at < count; i++) {
    if (!value_is_tile_buf(op_operand(in->op, i))) continue;
    if (!(isa_access(in->op, i) & ACCESS_WRITE)) text_printf(&text, ", %d", marks[at] != 0);
    at++;
  }
  return arena_printf(text.arena, "[[pto::last_use(0%s)]] ", text_string(&text));
}

static void write_call(Writer *w, const Instr *in) {
  const IsaRow *row = in->row;
  const char *pattern =
      chip_of(tile_writer(w)->target)->joins_cores && row->cpp_joined ? row->cpp_joined : row->cpp;
  bool stores = is_pto_store_scalar(in->op);
  if (stores || is_pto_load_scalar(in->op)) {
    const char *element =
        element_text(w, instr_value(in, "ptr"), instr_value(in, "offset"), stores);
    if (!stores) return cpp_define(w, op_result(in->op, 0), "v", element);
    return text_line(w->out, "%s = %s;", element, cpp_value(w, instr_value(in, "value")));
  }
  if (row->opcode == PTO_OP_TFILLPAD && grows(in)) pattern = "TFILLPAD_EXPAND($dst, $src)";
  if (!pattern) {
    text_line(w->out, "%s%s%s;", empty_guard(w, in), last_use_marks(w, in), default_call(w, in));
    return;
  }
  if (!*pattern) {
    cpp_fail(w, in->op, "has no C++ form");
    return;
  }
  while (!suits(in, pattern)) {
    if (!(pattern = strchr(pattern, '|'))) {
      cpp_fail(w, in->op, "has no C++ form with these operands and attributes");
      return;
    }
    pattern++;
  }
  Value result = row->result ? op_result(in->op, 0) : (Value){0};
  bool fills_result = strstr(pattern, "$result");
  if (fills_result) text_line(w->out, "%s %s;", cpp_type(w, result), cpp_name(w, result, "v"));
  const char *code = fill_in(w, in, pattern);
  if (!result.ptr && !strchr(code, '\n'))
    code = arena_printf(w->out->arena, "%s%s", last_use_marks(w, in), code);
  if (result.ptr && !fills_result && value_is_used(result)) cpp_define(w, result, "v", code);
  else if (!result.ptr || row->flags & ORDERED) write_statements(w, empty_guard(w, in), code);
}

// A tensor that fits its staging tile is loaded whole, which expects their extents to be equal.
static void fit_to_tensor(Writer *w, const char *tile, const char *tensor) {
  text_line(w->out,
            "if (int64_t n = int64_t(%s.GetShape(0)) * %s.GetShape(1) * %s.GetShape(2) * "
            "%s.GetShape(3); n > 0 && n < %s.GetValidRow()) %s.SetValidRow(n);",
            tensor, tensor, tensor, tensor, tile, tile);
  text_line(w->out,
            "if (int64_t n = %s.GetShape(4); n > 0 && n < %s.GetValidCol()) %s.SetValidCol(n);",
            tensor, tile, tile);
}

// A copy between ranks goes in chunks, and the chip shortens the last by changing its staging
// tiles' valid extents. So those are passed as copies that have none in their types.
static void write_staged_call(Writer *w, const Instr *in) {
  const char *names[MAX_OPERANDS] = {0};
  int count = MIN(op_operand_count(in->op), MAX_OPERANDS);
  int last = count - 1; // of the tensors, which is one rank's
  while (last > 0 && value_is_tile_buf(op_operand(in->op, last))) last--;
  for (int i = 0; i < count; i++) {
    Value tile = op_operand(in->op, i);
    if (!value_is_tile_buf(tile)) continue;
    names[i] = cpp_operand(w, tile);
    const char *copy = open_tile(w, tile);
    fit_to_tensor(w, copy, cpp_operand(w, op_operand(in->op, last)));
    cpp_bind(w, tile, copy);
  }
  mark_source_line(w, in->op);
  write_call(w, in);
  while (count--)
    if (names[count]) cpp_bind(w, op_operand(in->op, count), names[count]);
}

// The chip's headers do not compile for a tile whose type leaves nothing valid.
static bool does_nothing(const Instr *in, const PtoUsage *use) {
  unsigned traits = pto_traits(use->opcode, use->chip);
  const PtoOperand *x = &use->parts[traits & PTO_NONEMPTY_SOURCES ? PTO_SRC0 : PTO_DST];
  return traits && use->opcode && !(in->row->flags & ORDERED) && !in->row->result && x->given &&
         x->space != PTO_GLOBAL && (!x->valid_rows || !x->valid_cols);
}

// The rules are asked again, now that addresses and the tensors' types are known.
void write_instruction(Writer *w, const Instr *in) {
  PtoUsage use = instr_use(in, tile_writer(w)->target);
  instr_place_use(in, &use);
  for (PtoPart part = 0; part < PTO_PARTS; part++)
    if (use.parts[part].space == PTO_GLOBAL)
      describe_view(w, instr_part(in, part), &use.parts[part]);
  PtoBreach breach = pto_use_check(&use);
  if (instr_implied_slot(in) >= 0) cpp_fail(w, in->op, "has no tmp; run pto-add-scratch first");
  else if (breach.kind && is_under_rules(in->op))
    cpp_fail(w, in->op, "%s", instr_breach_text(in, &use, breach).text);
  else if (pto_instruction(use.opcode)->cost == PTO_COST_REMOTE) write_staged_call(w, in);
  else if (!does_nothing(in, &use)) write_call(w, in);
}
