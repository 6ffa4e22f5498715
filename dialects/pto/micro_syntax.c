// Parses and prints the ops of pto/micro.h:  operands clauses {attributes} : types -> results
#include "pto/micro.h"
#include <string.h>

enum { MAX_OPERANDS = 40, MAX_CLAUSES = 12 };

// Clauses of operands; those with an asterisk repeat their name before their types.
static const char *const operand_clauses[] = {"nburst", "loop*", "pad*", "l2_cache_ctl"};
// Attributes that are written `name(word)`, and those that are only their name.
static const char *const word_clauses[] = {"l1cache", "l2cache", "round"};
static const char *const flags[] = {"signed", "unsigned", "sat", "nosat"};

bool micro_next(MicroWord *word) {
  const char *at = word->rest + strspn(word->rest, " ]");
  *word = (MicroWord){.is_offset = *at == '['};
  at += word->is_offset;
  if (!*at) return false;
  word->letter = *at++;
  size_t length = word->letter == '"' ? strcspn(at, " ") : 0;
  memcpy(word->name, at, length);
  word->is_optional = at[length] == '?';
  word->rest = at + length + word->is_optional;
  return true;
}

static int listed_operands(const MicroRow *row) {
  int count = 0;
  for (MicroWord word = {.rest = row->operands}; micro_next(&word);) count += word.letter != '"';
  return count;
}

// The attribute has a name and a count for each clause.
bool micro_next_clause(Op op, Clause *clause) {
  Attr all = op_attr(op, CLAUSES_ATTR);
  if (!all.ptr || !mlirAttributeIsAArray(all) ||
      2L * clause->index + 1 >= mlirArrayAttrGetNumElements(all))
    return false;
  Attr name = mlirArrayAttrGetElement(all, 2L * clause->index),
       count = mlirArrayAttrGetElement(all, 2L * clause->index + 1);
  if (!mlirAttributeIsAString(name) || !mlirAttributeIsAInteger(count)) return false;
  int first = clause->index++ ? clause->operands.first + clause->operands.count
                              : listed_operands(micro_row(op));
  clause->name = mlirStringAttrGetValue(name).data;
  clause->operands = (Group){op, first, (int)mlirIntegerAttrGetValueInt(count)};
  return true;
}

// Parsing.

typedef struct {
  BrParser *p;
  const MicroRow *row;
  int count;
  char letters[MAX_OPERANDS]; // of each operand; 0 for one of a clause
} Reader;

static bool note_operand(Reader *r, char letter) {
  if (r->count == MAX_OPERANDS) return br_error(r->p, "too many operands");
  r->letters[r->count++] = letter;
  return true;
}

static bool parse_word_attr(BrParser *p, const char *name) {
  MlirStringRef word;
  if (!br_parse_word(p, &word)) return false;
  br_add_attr(p, name, mlirStringAttrGet(br_context(p), word));
  return true;
}

static bool parse_operands(Reader *r) {
  BrParser *p = r->p;
  bool is_first = true;
  for (MicroWord word = {.rest = r->row->operands}; micro_next(&word); is_first = false) {
    if (word.is_optional && !br_accept(p, ",")) break;
    if (!is_first && !word.is_optional && !br_expect(p, word.is_offset ? "[" : ",")) return false;
    bool ok = word.letter == '"' ? parse_word_attr(p, word.name)
                                 : br_parse_operand(p) && note_operand(r, word.letter);
    if (!ok || (word.is_offset && !br_expect(p, "]"))) return false;
  }
  // Only dcci has words after its operand, and no comma between.
  return strcmp(r->row->name, "pto.dcci") != 0 ||
         (parse_word_attr(p, "cache") && (!br_accept(p, ",") || parse_word_attr(p, "dst")));
}

static const char *accept_any(BrParser *p, const char *const *words, size_t count, Phrase *out) {
  for (size_t i = 0; i < count; i++) {
    *out = (Phrase){0};
    memcpy(out->s, words[i], strcspn(words[i], "*"));
    if (br_accept(p, out->s)) return words[i];
  }
  return NULL;
}

static bool parse_clauses(Reader *r) {
  BrParser *p = r->p;
  Context context = br_context(p);
  Attr clauses[2 * MAX_CLAUSES];
  intptr_t count = 0;
  for (Phrase name;;) {
    if (accept_any(p, flags, COUNT(flags), &name)) {
      br_add_attr(p, name.s, mlirUnitAttrGet(context));
    } else if (accept_any(p, word_clauses, COUNT(word_clauses), &name)) {
      if (!br_expect(p, "(") || !parse_word_attr(p, name.s) || !br_expect(p, ")")) return false;
    } else if (accept_any(p, operand_clauses, COUNT(operand_clauses), &name)) {
      if (count == COUNT(clauses)) return br_error(p, "too many clauses");
      int first = r->count;
      if (!br_expect(p, "(")) return false;
      do
        if (!br_parse_operand(p) || !note_operand(r, 0)) return false;
      while (br_accept(p, ","));
      if (!br_expect(p, ")")) return false;
      clauses[count++] = mlirStringAttrGet(context, string_ref(name.s));
      clauses[count++] = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), r->count - first);
    } else {
      if (count) br_add_attr(p, CLAUSES_ATTR, mlirArrayAttrGet(context, count, clauses));
      return true;
    }
  }
}

static bool parse_types(BrParser *p, Type *types, int *count) {
  do {
    if (*count == MAX_OPERANDS) return br_error(p, "too many types");
    accept_any(p, operand_clauses, COUNT(operand_clauses), &(Phrase){0});
    bool ok =
        br_accept(p, "<") ? parse_ptr_body(p, &types[*count]) : br_parse_type(p, &types[*count]);
    if (!ok) return false;
    ++*count;
  } while (br_accept(p, ","));
  return true;
}

// The text may give every operand's type. Otherwise it leaves out those of o and y, and any at the
// end that are indices.
static bool resolve_operands(Reader *r, Type *types, int count) {
  if (*r->letters == 'z' && count == 2) SWAP(types[0], types[1]);
  int next = 0;
  Type previous = {0};
  for (int i = 0; i < r->count; i++) {
    bool is_given = next < count && (count - next == r->count - i || r->letters[i] != 'o');
    previous = is_given               ? types[next++]
               : r->letters[i] == 'y' ? previous
                                      : mlirIndexTypeGet(br_context(r->p));
    if (!br_resolve_at(r->p, i, previous)) return false;
  }
  return next == count || parse_error(r->p, "has %d operands, but %d types", r->count, count);
}

static bool parse_results(BrParser *p) {
  Type types[MAX_OPERANDS];
  int count = 0;
  bool is_enclosed = br_accept(p, "(");
  if (!parse_types(p, types, &count) || (is_enclosed && !br_expect(p, ")"))) return false;
  for (int i = 0; i < count; i++) br_add_result(p, types[i]);
  return true;
}

bool micro_parse(BrParser *p, const MicroRow *row) {
  Reader r = {p, .row = row};
  if (!parse_operands(&r) || !parse_clauses(&r) || !br_parse_attr_dict(p, false)) return false;
  if (!r.count) return !*row->results || (br_expect(p, ":") && parse_results(p));
  Type types[MAX_OPERANDS];
  int count = 0;
  return br_expect(p, ":") && parse_types(p, types, &count) && resolve_operands(&r, types, count) &&
         (!br_accept(p, "->") || parse_results(p));
}

// Printing.

typedef struct {
  BrPrinter *p;
  Op op;
  const char *hidden[16]; // attributes that the dictionary leaves out
  char names[4][16];      // for those
  int hidden_count, name_count;
} Printer;

static void print_quoted(Printer *w, const char *name) {
  br_print_attr(w->p, op_attr(w->op, name));
  w->hidden[w->hidden_count++] = strcpy(w->names[w->name_count++], name); // NOLINT: it fits
}

static void print_operands(Printer *w) {
  const MicroRow *row = micro_row(w->op);
  int next = 0;
  const char *separator = " ";
  for (MicroWord word = {.rest = row->operands}; micro_next(&word); separator = ", ") {
    if (word.is_optional && next == op_operand_count(w->op)) break;
    br_print(w->p, word.is_offset ? "[" : separator);
    if (word.letter == '"') print_quoted(w, word.name);
    else br_print_value(w->p, op_operand(w->op, next++));
    if (word.is_offset) br_print(w->p, "]");
  }
  if (op_has_attr(w->op, "cache")) br_print(w->p, " "), print_quoted(w, "cache");
  if (op_has_attr(w->op, "dst")) br_print(w->p, ", "), print_quoted(w, "dst");
}

static void print_clauses(Printer *w) {
  for (Clause clause = {0}; micro_next_clause(w->op, &clause);) {
    br_print(w->p, " ");
    br_print(w->p, clause.name);
    for (int i = 0; i < clause.operands.count; i++) {
      br_print(w->p, i ? ", " : "(");
      br_print_value(w->p, group_at(clause.operands, i));
    }
    br_print(w->p, ")");
  }
  for (size_t i = 0; i < COUNT(word_clauses); i++) {
    const char *word = op_string_attr(w->op, word_clauses[i]);
    if (!word) continue;
    const char *pieces[] = {" ", word_clauses[i], "(", word, ")"};
    for (size_t k = 0; k < COUNT(pieces); k++) br_print(w->p, pieces[k]);
    w->hidden[w->hidden_count++] = word_clauses[i];
  }
  for (size_t i = 0; i < COUNT(flags); i++) {
    if (op_has_attr(w->op, flags[i])) br_print(w->p, " "), br_print(w->p, flags[i]);
    w->hidden[w->hidden_count++] = flags[i];
  }
}

static bool repeats_its_name(const char *clause) {
  for (size_t i = 0; i < COUNT(operand_clauses); i++)
    if (strncmp(operand_clauses[i], clause, strlen(clause)) == 0)
      return strchr(operand_clauses[i], '*');
  return false;
}

static void print_types(Printer *w) {
  const char *separator = " : ";
  int next = 0;
  for (MicroWord word = {.rest = micro_row(w->op)->operands}; micro_next(&word);) {
    if (word.letter == '"' || next == op_operand_count(w->op)) continue;
    bool is_swapped = *micro_row(w->op)->operands == 'z' && next < 2;
    Type type = value_type(op_operand(w->op, next++ ^ is_swapped));
    if (word.letter == 'o' || word.letter == 'y') continue;
    br_print(w->p, separator), br_print_type(w->p, type);
    separator = ", ";
  }
  for (Clause clause = {0}; micro_next_clause(w->op, &clause);)
    for (int i = 0; i < clause.operands.count; i++) {
      br_print(w->p, ", ");
      if (!i && repeats_its_name(clause.name)) br_print(w->p, clause.name), br_print(w->p, " ");
      br_print_type(w->p, value_type(group_at(clause.operands, i)));
    }
  for (int i = 0; i < op_result_count(w->op); i++) {
    br_print(w->p, i ? ", " : next ? " -> " : " : ");
    br_print_type(w->p, value_type(op_result(w->op, i)));
  }
}

void micro_print(BrPrinter *p, Op op) {
  Printer w = {p, op, .hidden = {CLAUSES_ATTR}, .hidden_count = 1};
  print_operands(&w);
  print_clauses(&w);
  br_print_attr_dict(p, op, false, w.hidden);
  print_types(&w);
}
