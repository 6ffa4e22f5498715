// Builds the tensor ops of a formula of formulas.def, as it reads it.
//
//   formula = {name "=" value ";"} value
//   value   = sum [comparison sum "?" value ":" value]
//
// A sum has C's four operators, signs, brackets and numbers, with `inf` and `nan`. A call is to
// another formula, a conversion, poly(x, c0, c1, ...) or an op of math.def. The text is ours, so a
// mistake in it is an assertion's business.
#include "passes/tensor/parts.h"
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 24, MAX_ARGUMENTS = 12 };

// A tensor, or else a number, which takes the type of what it meets.
typedef struct {
  Value tensor;
  double number;
} Term;

typedef struct {
  Parts p;
  const char *at;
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

// Two numbers take the type of the formula's x.
static Value operand(Reader *r, Term term, Term partner) {
  if (term.tensor.ptr) return term.tensor;
  Value like = partner.tensor.ptr ? partner.tensor : r->names[0].term.tensor;
  return type_is_float(element_of(like)) ? part_real(r->p, term.number)
                                         : part_integer(r->p, (int64_t)term.number);
}

static Term binary(Reader *r, const char *mnemonic, Term x, Term y) {
  Value lhs = operand(r, x, y), rhs = operand(r, y, x);
  return (Term){.tensor = part_math(r->p, mnemonic, VALUES(lhs, rhs))};
}

static Value expand(Parts p, const char *name, Value x, Value y, Value w);

static Term call(Reader *r, const char *name, const Term *arguments, int count) {
  static const struct {
    const char *name;
    Value (*convert)(Parts p, Value value, PtoDType elem);
    PtoDType elem;
  } conversions[] = {{"integer", part_cast, PTO_I32},
                     {"real", part_cast, PTO_F32},
                     {"bits", part_bitcast, PTO_I32},
                     {"from_bits", part_bitcast, PTO_F32}};
  Value x = arguments[0].tensor;
  for (size_t i = 0; i < COUNT(conversions); i++)
    if (strcmp(name, conversions[i].name) == 0)
      return (Term){.tensor = conversions[i].convert(r->p, x, conversions[i].elem)};
  if (formula_text(name))
    return (Term){.tensor = expand(r->p, name, x, arguments[1].tensor, arguments[2].tensor)};
  if (count == 1) return (Term){.tensor = part_math(r->p, name, VALUES(x))};
  if (strcmp(name, "poly") != 0) return binary(r, name, arguments[0], arguments[1]);
  Term total = arguments[--count];
  while (--count) total = binary(r, "add", binary(r, "mul", arguments[0], total), arguments[count]);
  return total;
}

static Term read_value(Reader *r);

static Term read_factor(Reader *r) {
  if (accept(r, "-")) {
    Term term = read_factor(r);
    return term.tensor.ptr ? call(r, "neg", &term, 1) : (Term){.number = -term.number};
  }
  if (isdigit(*r->at)) return (Term){.number = read_number(r)};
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

static Term read_product(Reader *r) {
  Term term = read_factor(r);
  for (bool times; (times = accept(r, "*")) || accept(r, "/");) {
    Term next = read_factor(r);
    if (term.tensor.ptr || next.tensor.ptr) term = binary(r, times ? "mul" : "div", term, next);
    else term.number = times ? term.number * next.number : term.number / next.number;
  }
  return term;
}

static Term read_sum(Reader *r) {
  Term term = read_product(r);
  for (bool plus; (plus = accept(r, "+")) || accept(r, "-");)
    term = binary(r, plus ? "add" : "sub", term, read_product(r));
  return term;
}

static Term read_value(Reader *r) {
  static const char *const signs[] = {[IS_EQ] = "==", [IS_NE] = "!=", [IS_LT] = "<",
                                      [IS_LE] = "<=", [IS_GT] = ">",  [IS_GE] = ">="};
  Term lhs = read_sum(r);
  int predicate = IS_GE; // downwards, so that <= is tried before <
  while (predicate >= 0 && !accept(r, signs[predicate])) predicate--;
  if (predicate < 0) return lhs;
  Term rhs = read_sum(r);
  expect(r, "?");
  Term yes = read_value(r);
  expect(r, ":");
  Term no = read_value(r);
  Value v[] = {operand(r, lhs, rhs), operand(r, rhs, lhs), operand(r, yes, no),
               operand(r, no, yes)};
  return (Term){.tensor = part_choose(r->p, v[0], (Predicate)predicate, v[1], v[2], v[3])};
}

static Value expand(Parts p, const char *name, Value x, Value y, Value w) {
  Reader r = {p, .at = NULL};
  if (!type_is_float(element_of(x))) r.at = formula_text(arena_printf(p.b->arena, "%s_i32", name));
  if (!r.at) r.at = formula_text(name);
  define(&r, "x", (Term){.tensor = x});
  define(&r, "y", (Term){.tensor = y});
  define(&r, "w", (Term){.tensor = w});
  define(&r, "inf", (Term){.number = INFINITY});
  define(&r, "nan", (Term){.number = NAN});
  while (strchr(r.at, ';')) {
    const char *defined = read_name(&r);
    expect(&r, "=");
    define(&r, defined, read_value(&r));
    expect(&r, ";");
  }
  Value result = read_value(&r).tensor;
  assert(!*r.at);
  return result;
}

Value part_formula(Parts p, const char *name, Value x, Value y) {
  return expand(p, name, x, y, (Value){0});
}
