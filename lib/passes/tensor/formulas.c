// Builds the tensor ops of a formula, as it reads it.
//
//   formula = {name "=" value ";"} value
//   value   = term [comparison term] ["?" value ":" value]
//
// A term has Python's operators and their precedence, brackets, and numbers, with `inf` and `nan`.
// A call is to a conversion, poly(x, c0, c1, ...) or an op of pto_tensor, whose last argument may
// be its axis. The text is ours, so a mistake in it is an assertion's business.
#include "passes/tensor/parts.h"
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 24, MAX_ARGUMENTS = 12 };

typedef struct {
  Parts p;
  const char *at;
  bool inlines; // a call of a formula of formulas.def is to that, and not to the op of its name
  struct {
    const char *name;
    Term term;
  } names[MAX_NAMES];
  int name_count;
} Reader;

static const char *formula_text(const char *name) {
  static const char *const formulas[][2] = {
#define FORMULA(name, ...) {#name, #__VA_ARGS__},
#include "passes/tensor/formulas.def"
  };
  for (size_t i = 0; i < COUNT(formulas); i++)
    if (strcmp(formulas[i][0], name) == 0) return formulas[i][1];
  return NULL;
}

static bool accept(Reader *r, const char *token) {
  r->at += strspn(r->at, " ");
  bool found = strncmp(r->at, token, strlen(token)) == 0;
  if (found) r->at += strlen(token);
  return found;
}

static void expect(Reader *r, const char *token) {
  bool found = accept(r, token);
  assert(found);
  (void)found;
}

static const char *read_name(Reader *r) {
  const char *start = r->at += strspn(r->at, " ");
  while (isalnum(*r->at) || *r->at == '_') r->at++;
  return arena_printf(r->p.b->arena, "%.*s", (int)(r->at - start), start);
}

// strtod would want the locale's decimal point.
static double read_number(Reader *r) {
  double digits = 0;
  long exponent = 0;
  for (bool fraction = false; isdigit(*r->at) || *r->at == '.'; r->at++) {
    if (*r->at == '.') fraction = true;
    else digits = digits * 10 + (*r->at - '0'), exponent -= fraction;
  }
  if (*r->at == 'e') exponent += strtol(r->at + 1, (char **)&r->at, 10);
  return exponent < 0 ? digits / pow(10, (double)-exponent) : digits * pow(10, (double)exponent);
}

static void define(Reader *r, const char *name, Term term) {
  assert(r->name_count < MAX_NAMES);
  r->names[r->name_count].name = name;
  r->names[r->name_count++].term = term;
}

// Two numbers take the type of the formula's first argument.
static Value operand(Reader *r, Term term, Term partner) {
  if (term.value.ptr) return term.value;
  return part_scalar(r->p, partner.value.ptr ? partner.value : r->names[0].term.value, term.number);
}

static Term binary(Reader *r, const char *mnemonic, Term x, Term y) {
  if (!x.value.ptr && !y.value.ptr) {
    assert(strcmp(mnemonic, "div") == 0);
    return number_term(x.number / y.number);
  }
  Value lhs = operand(r, x, y), rhs = operand(r, y, x);
  return value_term(part_math(r->p, mnemonic, VALUES(lhs, rhs)));
}

static Value expand(Parts p, const char *name, const Term *arguments);

static Term call(Reader *r, const char *name, const Term *arguments, int count) {
  static const struct {
    const char *name;
    Value (*convert)(Parts p, Value value, PtoDType elem);
    PtoDType elem;
  } conversions[] = {{"integer", part_cast, PTO_I32},
                     {"real", part_cast, PTO_F32},
                     {"bits", part_bitcast, PTO_I32},
                     {"from_bits", part_bitcast, PTO_F32}};
  Value x = arguments[0].value;
  for (size_t i = 0; i < COUNT(conversions); i++)
    if (strcmp(name, conversions[i].name) == 0)
      return value_term(conversions[i].convert(r->p, x, conversions[i].elem));
  if (strcmp(name, "like") == 0)
    return value_term(part_cast(r->p, x, dtype_id(arguments[1].value)));
  if (r->inlines && formula_text(name)) return value_term(expand(r->p, name, arguments));
  if (count == 1) return value_term(part_math(r->p, name, VALUES(x)));
  if (strcmp(name, "poly") == 0) {
    Term total = arguments[--count];
    while (--count)
      total = binary(r, "add", binary(r, "mul", arguments[0], total), arguments[count]);
    return total;
  }
  const MathRow *row = math_row_named(name);
  if (row && row->kind == MATH_BINARY) return binary(r, name, arguments[0], arguments[1]);
  return value_term(part_along(r->p, name, VALUES(x), (int)arguments[1].number));
}

static Term read_value(Reader *r);

static Term read_factor(Reader *r) {
  if (accept(r, "-")) {
    Term term = read_factor(r);
    return term.value.ptr ? call(r, "neg", &term, 1) : number_term(-term.number);
  }
  if (isdigit(*r->at)) return number_term(read_number(r));
  const char *name = read_name(r);
  if (!accept(r, "(")) {
    int i = r->name_count - 1;
    while (i && strcmp(r->names[i].name, name) != 0) i--;
    assert(strcmp(r->names[i].name, name) == 0);
    return r->names[i].term;
  }
  Term arguments[MAX_ARGUMENTS] = {0};
  int count = 0;
  do arguments[count++] = read_value(r);
  while (count < MAX_ARGUMENTS && accept(r, ","));
  expect(r, ")");
  return *name ? call(r, name, arguments, count) : arguments[0];
}

// Takes the operators of that level of precedence, and those above it.
static Term read_term(Reader *r, int level) {
  static const struct Operator {
    const char *sign, *mnemonic;
    int level;
  } operators[] = {{"*", "mul", 5},         {"/", "div", 5},          {"%", "remainder", 5},
                   {"+", "add", 4},         {"-", "sub", 4},          {"<<", "shift_left", 3},
                   {"&", "bitwise_and", 2}, {">>", "shift_right", 3}, {"^", "bitwise_xor", 1},
                   {"|", "bitwise_or", 0}};
  Term term = read_factor(r);
  for (size_t i = 0; i < COUNT(operators);) {
    const struct Operator *next = &operators[i++];
    if (next->level >= level && accept(r, next->sign))
      term = binary(r, next->mnemonic, term, read_term(r, next->level + 1)), i = 0;
  }
  return term;
}

static Term read_value(Reader *r) {
  static const char *const signs[] = {[IS_EQ] = "==", [IS_NE] = "!=", [IS_LT] = "<",
                                      [IS_LE] = "<=", [IS_GT] = ">",  [IS_GE] = ">="};
  Term lhs = read_term(r, 0), rhs = {0}, yes = {0}, no = {0};
  int predicate = IS_GE; // downwards, so that <= is tried before <
  while (predicate >= 0 && !accept(r, signs[predicate])) predicate--;
  if (predicate >= 0) rhs = read_term(r, 0);
  bool chooses = accept(r, "?");
  if (!chooses && predicate < 0) return lhs;
  if (chooses) yes = read_value(r), expect(r, ":"), no = read_value(r);
  Value v[] = {operand(r, lhs, rhs), operand(r, rhs, lhs), operand(r, yes, no),
               operand(r, no, yes)};
  if (!chooses) return value_term(part_compare(r->p, v[0], (Predicate)predicate, v[1]));
  return value_term(
      part_choose(r->p, v[0], predicate < 0 ? IS_NE : (Predicate)predicate, v[1], v[2], v[3]));
}

static Value read_formula(Reader r, const char *text, const char *names, const Term *arguments) {
  r.at = names;
  do define(&r, read_name(&r), *arguments++);
  while (accept(&r, ","));
  define(&r, "inf", number_term(INFINITY));
  define(&r, "nan", number_term(NAN));
  for (r.at = text; strchr(r.at, ';'); expect(&r, ";")) {
    const char *defined = read_name(&r);
    expect(&r, "=");
    define(&r, defined, read_value(&r));
  }
  Value result = read_value(&r).value;
  assert(!*r.at);
  return result;
}

static Value expand(Parts p, const char *name, const Term *arguments) {
  const char *text = NULL;
  if (!has_floats(arguments[0].value))
    text = formula_text(arena_printf(p.b->arena, "%s_i32", name));
  return read_formula((Reader){p, .inlines = true}, text ? text : formula_text(name), "x, y, w",
                      arguments);
}

Value part_formula(Parts p, const char *name, Value x, Value y) {
  return expand(p, name, (Term[3]){value_term(x), value_term(y)});
}

Value evaluate(Parts p, const char *text, const char *names, const Term *arguments) {
  return read_formula((Reader){.p = p}, text, names, arguments);
}
