// Parses and prints an op as its row's `syntax` says.
#include "pto/row.h"
#include <stdio.h>
#include <string.h>

// The word of a syntax string that is being followed.
typedef struct {
  const char *rest;
  char s[32];
} Word;

static bool next_word(Word *word) {
  word->rest += strspn(word->rest, " ");
  size_t length = strcspn(word->rest, " ");
  memcpy(word->s, word->rest, length);
  word->s[length] = '\0';
  word->rest += length;
  return length;
}

static bool word_is(const Word *word, const char *text) { return strcmp(word->s, text) == 0; }

static void skip_group(Word *word) {
  for (int depth = 1; depth && next_word(word);) depth += word_is(word, "<?") - word_is(word, "?>");
}

static int word_slot(const IsaRow *row, const Word *word) {
  return slot_named(row, word->s + 1, strlen(word->s + 1));
}

static const AttrSpec *word_attr(const IsaRow *row, const Word *word) {
  return attr_named(row, word->s + 1, strlen(word->s + 1));
}

// Parsing.

typedef struct {
  BrParser *p;
  const IsaRow *row;
  int count;                // of operands so far, in the order of the text
  int slots[MAX_OPERANDS];  // of each
  Type types[MAX_OPERANDS]; // null until given
  Type result;
  bool no_tmp; // the text says so, where the last tile would otherwise be taken for tmp
} Reader;

// `!pto.tile_buf` and `!pto.ptr` may be left out before their `<`.
static bool parse_type(BrParser *p, unsigned kinds, Type *out) {
  if (!br_accept(p, "<")) return br_parse_type(p, out);
  return kinds & KIND_PTR ? parse_ptr_body(p, out) : parse_tile_buf_body(p, out);
}

static bool note_operand(Reader *r, int slot) {
  if (r->count == MAX_OPERANDS) return br_error(r->p, "too many operands");
  r->slots[r->count++] = slot;
  return true;
}

static bool parse_axis(BrParser *p) {
  Attr axis;
  if (!br_parse_attr(p, &axis)) return false;
  br_add_attr(p, "axis", axis);
  return true;
}

// `(%a, %b {attributes} : A, B)`, `(%a : A, %b : B)`, `(%a : A fp %b : B)`, or `(%a, {attributes} :
// A, "axis")`.
static bool parse_clause(Reader *r) {
  BrParser *p = r->p;
  if (!br_expect(p, "(")) return false;
  for (int start = r->count, typed = start;;) {
    while (br_accept_operand(p)) {
      if (!note_operand(r, -1)) return false;
      if (!br_accept(p, ",")) break;
    }
    if (typed == r->count && typed > start) return parse_axis(p) && br_expect(p, ")");
    if (typed == r->count) return br_error(p, "expected an operand");
    r->no_tmp |= br_accept(p, "no_tmp");
    if (!br_parse_attr_dict(p, false) || !br_expect(p, ":")) return false;
    for (int first = typed; typed < r->count; typed++)
      if ((typed > first && !br_expect(p, ",")) || !parse_type(p, 0, &r->types[typed]))
        return false;
    if (!br_accept(p, ",") && !br_accept(p, "fp") && !br_accept(p, "pre_quant"))
      return br_expect(p, ")");
  }
}

static void add_segments(Reader *r, const IsaRow *row, const int32_t *counts) {
  br_add_attr(r->p, "operandSegmentSizes",
              mlirDenseI32ArrayGet(br_context(r->p), slot_count(row), counts));
}

// Records what the clauses have said, if the list of operands alone would read otherwise.
static bool keep_segments(Reader *r, const IsaRow *row, int ins, const int *order) {
  int written[MAX_SLOTS] = {0}, read[MAX_SLOTS] = {0};
  Type types[MAX_OPERANDS];
  for (int i = 0; i < r->count; i++) types[i] = r->types[order[i]];
  if (r->no_tmp && !fit_without_tmp(row, types, r->count, written))
    return br_error_at_start(r->p, "has no form without tmp that takes these operands");
  if (!r->no_tmp) {
    fit_slots(row, 0, r->types, ins, written);
    fit_slots(row, OUTS, r->types + ins, r->count - ins, written);
  }
  if (!fit_slots(row, -1, types, r->count, read) || memcmp(written, read, sizeof read) != 0)
    add_segments(r, row, written);
  return true;
}

static bool parse_clauses(Reader *r) {
  BrParser *p = r->p;
  if (!br_expect(p, "ins") || !parse_clause(r)) return false;
  int ins = r->count, order[MAX_OPERANDS];
  if ((br_accept(p, "outs") && !parse_clause(r)) || !br_parse_attr_dict(p, false)) return false;
  const IsaRow *form = fit_clauses(r->row, r->types, ins, r->count - ins, order);
  if (!form) return br_error_at_start(p, misfit_text(r->row, r->types, ins, r->count - ins).s);
  if ((r->row->flags & SEGMENTED || r->no_tmp) && !keep_segments(r, form, ins, order)) return false;
  for (int i = 0; i < r->count; i++)
    if (!br_resolve_at(p, order[i], r->types[order[i]])) return false;
  return true;
}

static bool parse_attr_value(Reader *r, const AttrSpec *spec) {
  Attr attr;
  if (!parse_known_attr(r->p, spec->kind, &attr)) return false;
  br_add_attr(r->p, spec->name, attr);
  return true;
}

static bool parse_keys(Reader *r) {
  if (!br_expect(r->p, "{")) return false;
  do {
    MlirStringRef key;
    if (!br_parse_word(r->p, &key)) return false;
    const AttrSpec *spec = attr_named(r->row, key.data, key.length);
    if (!spec) return parse_error(r->p, "has no key '%.*s'", (int)key.length, key.data);
    if (!br_expect(r->p, "=") || !parse_attr_value(r, spec)) return false;
  } while (br_accept(r->p, ","));
  return br_expect(r->p, "}");
}

static bool parse_operands(Reader *r, int slot) {
  do
    if (!br_parse_operand(r->p) || !note_operand(r, slot)) return false;
  while ((slot < 0 || r->row->operands[slot].flags & VARIADIC) && br_accept(r->p, ","));
  return true;
}

static bool parse_named(Reader *r) {
  if (!br_expect(r->p, "(")) return false;
  if (br_accept(r->p, ")")) return true;
  do {
    MlirStringRef name;
    if (!br_parse_word(r->p, &name)) return false;
    int slot = slot_named(r->row, name.data, name.length);
    if (slot < 0) return parse_error(r->p, "has no operand '%.*s'", (int)name.length, name.data);
    if (!br_expect(r->p, "=") || !parse_operands(r, slot) || !br_expect(r->p, ":") ||
        !parse_type(r->p, r->row->operands[slot].kinds, &r->types[r->count - 1]))
      return false;
  } while (br_accept(r->p, ","));
  return br_expect(r->p, ")");
}

static bool parse_all_types(Reader *r) {
  for (int i = 0; i < r->count; i++)
    if ((i && !br_expect(r->p, ",")) || !parse_type(r->p, 0, &r->types[i])) return false;
  return true;
}

static bool parse_word(Reader *r, const Word *word) {
  if (word_is(word, "?>")) return true;
  if (word_is(word, "attrs")) return br_parse_attr_dict(r->p, false);
  if (word_is(word, "keys")) return parse_keys(r);
  if (word_is(word, "named")) return parse_named(r);
  if (word_is(word, "@all")) return parse_all_types(r);
  if (word_is(word, "@result")) return parse_type(r->p, r->row->result, &r->result);
  if (word->s[0] == '#') return parse_attr_value(r, word_attr(r->row, word));
  if (word->s[0] == '$') return parse_operands(r, word_slot(r->row, word));
  if (word->s[0] != '@') return br_expect(r->p, word->s);
  int slot = word_slot(r->row, word);
  for (int i = 0; i < r->count; i++)
    if (r->slots[i] == slot) return parse_type(r->p, r->row->operands[slot].kinds, &r->types[i]);
  return parse_error(r->p, "has a type for %s, but no such operand", word->s + 1);
}

// Whether the optional group that `word` opens is there: its first word decides, or, when that is
// an attribute, its being the only way to give what an operand before it could have given.
static bool enters_group(Reader *r, Word *word) {
  next_word(word);
  if (word->s[0] == '$') return br_accept_operand(r->p) && note_operand(r, word_slot(r->row, word));
  if (word->s[0] != '#') return br_accept(r->p, word->s);
  return !r->count && parse_word(r, word);
}

// The type of a value that its kind fixes, so that the text leaves it out.
static Type implied_type(const Reader *r, unsigned kinds) {
  Context context = br_context(r->p);
  if (kinds & KIND_PTR) return ptr_get(elem_of(r->result));
  if (kinds & KIND_INDEX) return mlirIndexTypeGet(context);
  return mlirIntegerTypeGet(context, kinds & KIND_I32 ? 32 : 64);
}

// A window has its source's elements, and those of its sizes that are constant.
static Type partition_type(Reader *r) {
  Shape shape = {MIN(r->count / 2, PTO_MAX_RANK), .elem = elem_of(r->types[0])};
  for (int d = 0; d < shape.rank; d++) {
    int64_t size = constant_or_dynamic(br_operand(r->p, r->count - shape.rank + d));
    shape.dims[d] = size < 0 ? DYNAMIC : size;
  }
  return tensor_view_read(r->types[0], NULL) ? partition_view_get(shape) : r->types[0];
}

static Type result_type(Reader *r, Attr sizes) {
  TileBuf tile;
  if (r->result.ptr) return r->result;
  if (r->row->result == KIND_WINDOW) return partition_type(r);
  if (r->row->result != KIND_TILE) return implied_type(r, r->row->result);
  // Only subset leaves a tile's type out: it is the source's, cut to the sizes.
  if (!tile_buf_read(r->types[0], &tile) || !attr_has_kind(sizes, ATTR_INTS) ||
      mlirArrayAttrGetNumElements(sizes) != 2)
    return r->types[0];
  return subset_type(tile, sizes, br_operand(r->p, 1), br_operand(r->p, 2));
}

static bool parse_custom(Reader *r) {
  Attr sizes = {0};
  Word word = {.rest = r->row->syntax};
  if (r->row->bare_syntax && next_word(&word) && !br_accept(r->p, word.s))
    word.rest = r->row->bare_syntax;
  while (next_word(&word)) {
    if (word_is(&word, "<?")) {
      if (!enters_group(r, &word)) skip_group(&word);
    } else if (word_is(&word, "#sizes")) {
      if (!br_parse_attr(r->p, &sizes)) return false;
      br_add_attr(r->p, "sizes", sizes);
    } else if (!parse_word(r, &word)) {
      return false;
    }
  }
  for (int i = 0; i < r->count; i++) // of $all
    if (r->slots[i] < 0 && !br_resolve_at(r->p, i, r->types[i])) return false;
  int32_t counts[MAX_SLOTS] = {0};
  bool varies = false;
  for (int s = 0; s < slot_count(r->row); s++) {
    const Slot *slot = &r->row->operands[s];
    varies |= slot->flags & (OPTIONAL | VARIADIC);
    for (int i = 0; i < r->count; i++) {
      if (r->slots[i] != s) continue;
      counts[s]++;
      Type type = r->types[i].ptr ? r->types[i] : implied_type(r, slot->kinds);
      if (!br_resolve_at(r->p, i, type)) return false;
    }
  }
  if (varies) add_segments(r, r->row, counts);
  for (int i = 0; i < row_result_count(r->row); i++) br_add_result(r->p, result_type(r, sizes));
  return true;
}

bool isa_parse(BrParser *p, const void *row) {
  Reader reader = {.p = p, .row = row};
  return reader.row->syntax ? parse_custom(&reader) : parse_clauses(&reader);
}

// Printing.

typedef struct {
  BrPrinter *p;
  Instr in;
  const char *hidden[MAX_ATTRS + 3]; // attributes that the dictionary leaves out
} Printer;

static void print_list(Printer *w, int slot, bool types, bool *first) {
  for (int i = 0; i < w->in.count[slot]; i++, *first = false) {
    Value value = op_operand(w->in.op, w->in.first[slot] + i);
    if (!*first) br_print(w->p, ", ");
    if (types) br_print_type(w->p, value_type(value));
    else br_print_value(w->p, value);
  }
}

static void print_dictionary(Printer *w) { br_print_attr_dict(w->p, w->in.op, false, w->hidden); }

static void print_keyed(Printer *w, int slot) {
  br_print(w->p, w->in.row->operands[slot].kinds & KIND_TILE ? " fp " : " pre_quant ");
  print_list(w, slot, false, &(bool){true});
  br_print(w->p, " : ");
  print_list(w, slot, true, &(bool){true});
}

static void print_clause(Printer *w, unsigned clause) {
  const IsaRow *row = w->in.row;
  for (int types = 0; types < 2; types++) {
    bool first = true;
    for (int s = 0; s < slot_count(row); s++)
      if ((row->operands[s].flags & (OUTS | KEYED)) == clause) print_list(w, s, types, &first);
    if (types) break;
    if (!clause && row->flags & SEGMENTED && instr_implied_slot(&w->in) >= 0)
      br_print(w->p, " no_tmp");
    if (!clause && row->flags & ATTRS_COMMA) br_print(w->p, ",");
    if (!clause && row->flags & (ATTRS_IN | ATTRS_COMMA)) print_dictionary(w);
    br_print(w->p, " : ");
  }
  for (int s = 0; !clause && s < slot_count(row); s++)
    if (w->in.count[s] && row->operands[s].flags & KEYED) print_keyed(w, s);
  if (!clause && attr_named(row, "axis", strlen("axis"))) {
    br_print(w->p, ", ");
    if (op_has_attr(w->in.op, "axis")) br_print_attr(w->p, op_attr(w->in.op, "axis"));
    else br_print(w->p, "\"row\"");
  }
  br_print(w->p, ")");
}

static void print_typed_ins(Printer *w) {
  bool first = true;
  for (int s = 0; s < slot_count(w->in.row); s++) {
    if (!w->in.count[s] || w->in.row->operands[s].flags & OUTS) continue;
    if (w->in.row->operands[s].flags & KEYED) {
      print_keyed(w, s);
      continue;
    }
    print_list(w, s, false, &first);
    br_print(w->p, " : ");
    print_list(w, s, true, &(bool){true});
  }
  br_print(w->p, ")");
}

static void print_clauses(Printer *w) {
  const IsaRow *row = w->in.row;
  bool has_outs = false;
  for (int s = 0; s < slot_count(row); s++) has_outs |= row->operands[s].flags & OUTS;
  br_print(w->p, " ins(");
  if (row->flags & TYPE_EACH) print_typed_ins(w);
  else print_clause(w, 0);
  if (has_outs) {
    br_print(w->p, " outs(");
    print_clause(w, OUTS);
  }
  if (!(row->flags & (ATTRS_IN | ATTRS_COMMA))) print_dictionary(w);
}

static void print_attr_value(Printer *w, const AttrSpec *spec) {
  print_known_attr(w->p, spec->kind, op_attr(w->in.op, spec->name));
  const char **hidden = w->hidden;
  while (*hidden) hidden++;
  *hidden = spec->name;
}

static void print_keys(Printer *w) {
  const char *separator = "{";
  for (const AttrSpec *spec = w->in.row->attrs; spec->name; spec++) {
    bool is_last = spec->kind == ATTR_EPILOGUE && w->in.row->result; // in the dictionary
    if (is_last || !op_has_attr(w->in.op, spec->name)) continue;
    br_print(w->p, separator);
    br_print(w->p, spec->name);
    br_print(w->p, " = ");
    print_attr_value(w, spec);
    separator = ", ";
  }
  br_print(w->p, "}");
}

static void print_named(Printer *w) {
  const char *separator = "";
  br_print(w->p, "(");
  for (int s = 0; s < slot_count(w->in.row); s++) {
    if (!w->in.count[s]) continue;
    br_print(w->p, separator);
    br_print(w->p, w->in.row->operands[s].name);
    br_print(w->p, " = ");
    print_list(w, s, false, &(bool){true});
    br_print(w->p, " : ");
    print_list(w, s, true, &(bool){true});
    separator = ", ";
  }
  br_print(w->p, ")");
}

// Whether the op has the first operand or attribute of the optional group after `word`.
static bool has_group(const Instr *in, Word word) {
  while (next_word(&word) && !strchr("$@#", word.s[0])) continue;
  if (word_is(&word, "@result")) return true;
  return word.s[0] == '#' ? op_has_attr(in->op, word.s + 1) : in->count[word_slot(in->row, &word)];
}

// Brackets hug what they follow, unless that is a key or a clause of its own.
static bool needs_space(const Word *before, const Word *word) {
  if (strchr(",)]", word->s[0]) || word_is(before, "(") || word_is(before, "[")) return false;
  bool spaced = word_is(before, "=") || word_is(before, "valid");
  return spaced || !(strchr("([", word->s[0]) || word_is(word, "#path"));
}

static void print_all(Printer *w, bool types) {
  bool first = true;
  for (int s = 0; s < slot_count(w->in.row); s++) print_list(w, s, types, &first);
}

static void print_custom(Printer *w) {
  const IsaRow *row = w->in.row;
  Word before = {0};
  for (Word word = {.rest = row->syntax}; next_word(&word);) {
    if (word_is(&word, "<?") && !has_group(&w->in, word)) skip_group(&word);
    if (word_is(&word, "attrs")) print_dictionary(w);
    if (word_is(&word, "<?") || word_is(&word, "?>") || word_is(&word, "attrs")) continue;
    if (needs_space(&before, &word) && !word_is(&word, "named")) br_print(w->p, " ");
    if (word_is(&word, "keys")) print_keys(w);
    else if (word_is(&word, "named")) print_named(w);
    else if (word_is(&word, "@all") || word_is(&word, "$all")) print_all(w, word.s[0] == '@');
    else if (word_is(&word, "@result")) br_print_type(w->p, value_type(op_result(w->in.op, 0)));
    else if (word.s[0] == '#') print_attr_value(w, word_attr(row, &word));
    else if (strchr("$@", word.s[0]))
      print_list(w, word_slot(row, &word), word.s[0] == '@', &(bool){true});
    else br_print(w->p, word.s);
    before = word;
  }
}

void isa_print(BrPrinter *p, Op op) {
  Printer printer = {.p = p, .hidden = {"operandSegmentSizes", "axis"}};
  if (!instr_read(op, &printer.in)) return; // MLIR prints what fails to verify in generic form
  if (printer.in.row->syntax) print_custom(&printer);
  else print_clauses(&printer);
}
