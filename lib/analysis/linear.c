#include "analysis/linear.h"
#include <string.h>

#define ANY ((Range){-UNBOUNDED, UNBOUNDED})

// A value that is no sum of others.
typedef struct Symbol {
  enum { SYMBOL_OPAQUE, SYMBOL_COUNTER, SYMBOL_QUOTIENT, SYMBOL_REMAINDER } kind;
  int depth; // of the block that defines it
  Range range;
  Range step;     // of a counter, which starts at 0
  Linear operand; // the step again, or the dividend of a quotient or remainder
  int64_t divisor;
} Symbol;

static bool is_bounded(int64_t x) { return x > -UNBOUNDED && x < UNBOUNDED; }
static int64_t unbounded(bool negative) { return negative ? -UNBOUNDED : UNBOUNDED; }

int64_t bound_add(int64_t a, int64_t b) {
  int64_t sum;
  if (!is_bounded(a)) return a;
  if (!is_bounded(b) || __builtin_add_overflow(a, b, &sum)) return unbounded(b < 0);
  return MAX(sum, -UNBOUNDED);
}

static int64_t bound_mul(int64_t a, int64_t b) {
  int64_t product;
  if (!a || !b) return 0;
  if (__builtin_mul_overflow(a, b, &product)) return unbounded((a < 0) != (b < 0));
  return MAX(product, -UNBOUNDED);
}

static Range exactly(int64_t x) { return is_bounded(x) ? (Range){x, x} : ANY; }

static Range range_add(Range a, Range b) {
  return (Range){MIN(a.min, b.min) == -UNBOUNDED ? -UNBOUNDED : bound_add(a.min, b.min),
                 MAX(a.max, b.max) == UNBOUNDED ? UNBOUNDED : bound_add(a.max, b.max)};
}

static Range range_mul(Range a, Range b) {
  int64_t w = bound_mul(a.min, b.min), x = bound_mul(a.min, b.max);
  int64_t y = bound_mul(a.max, b.min), z = bound_mul(a.max, b.max);
  return (Range){MIN(MIN(w, x), MIN(y, z)), MAX(MAX(w, x), MAX(y, z))};
}

// *sum += x * factor, unless that overflows.
static bool accumulate(int64_t *sum, int64_t x, int64_t factor) {
  return !__builtin_mul_overflow(x, factor, &x) && !__builtin_add_overflow(*sum, x, sum) &&
         is_bounded(*sum);
}

static int find_term(const Linear *x, const Symbol *symbol) {
  int i = 0;
  while (i < x->count && x->terms[i].symbol != symbol) i++;
  return i;
}

Linear linear_add(Linear a, Linear b, int64_t factor) {
  const Linear unknown = {.unknown = true};
  if (a.unknown || b.unknown || !accumulate(&a.constant, b.constant, factor)) return unknown;
  for (const struct Term *term = b.terms; term < b.terms + b.count; term++) {
    int i = find_term(&a, term->symbol);
    if (i == LINEAR_MAX_TERMS) return unknown;
    if (i == a.count) a.terms[a.count++] = (struct Term){term->symbol, 0};
    if (!accumulate(&a.terms[i].factor, term->factor, factor)) return unknown;
    if (!a.terms[i].factor) a.terms[i] = a.terms[--a.count];
  }
  return a;
}

Range linear_range(const Linear *x) {
  Range range = x->unknown ? ANY : exactly(x->constant);
  for (int i = 0; i < x->count; i++)
    range = range_add(range, range_mul(x->terms[i].symbol->range, exactly(x->terms[i].factor)));
  return range;
}

int region_depth(Op op) {
  int depth = 0;
  while ((op = op_parent(op)).ptr) depth++;
  return depth;
}

static Range range_of(Linears *linears, Value value) {
  Linear x = linear_of(linears, value);
  return linear_range(&x);
}

static Range step_of(Linears *linears, Op loop) {
  Range step = range_of(linears, op_operand(loop, 2));
  return (Range){MAX(step.min, 1), MAX(step.max, 1)}; // scf.for requires a positive step
}

Range loop_trips(Linears *linears, Op loop) {
  if (op_has_attr(loop, "unsignedCmp")) return (Range){0, UNBOUNDED};
  Linear length = linear_add(linear_of(linears, op_operand(loop, 1)),
                             linear_of(linears, op_operand(loop, 0)), -1);
  Range span = linear_range(&length), step = step_of(linears, loop);
  return (Range){ceil_div(MAX(span.min, 0), step.max),
                 span.max == UNBOUNDED ? UNBOUNDED : ceil_div(MAX(span.max, 0), step.min)};
}

static Linear new_symbol(Linears *linears, Symbol symbol) {
  Symbol *kept = ARENA_NEW(linears->arena, Symbol, 1);
  *kept = symbol;
  return (Linear){.count = 1, .terms = {{kept, 1}}};
}

// A loop's variable is its start, and how far it has moved from there.
static Linear loop_variable(Linears *linears, Op loop, int depth) {
  Range step = step_of(linears, loop);
  Range moved = range_mul(step, (Range){0, MAX(bound_add(loop_trips(linears, loop).max, -1), 0)});
  Symbol counter = {SYMBOL_COUNTER, depth, moved, step,
                    .operand = linear_of(linears, op_operand(loop, 2))};
  return linear_add(linear_of(linears, op_operand(loop, 0)), new_symbol(linears, counter), 1);
}

// How far a loop has moved, divided by its step, counts the trips.
static bool counts_trips(const Linear *x, const Linear *y) {
  if (x->unknown || x->constant || x->count != 1 || x->terms[0].factor != 1) return false;
  const Symbol *moved = x->terms[0].symbol;
  Linear surplus = linear_add(*y, moved->operand, -1);
  return moved->kind == SYMBOL_COUNTER && linear_is_constant(&surplus) && !surplus.constant;
}

static bool is_division(const char *name) {
  return strcmp(name, "divsi") == 0 || strcmp(name, "divui") == 0;
}

static void describe_division(const char *name, Linear x, int64_t n, Symbol *symbol) {
  Range range = linear_range(&x);
  bool mask = strcmp(name, "andi") == 0;
  if (mask) n = bound_add(n, 1);
  if (n <= 0 || n == UNBOUNDED) return;
  bool power_of_two = (n & (n - 1)) == 0, is_unsigned = strcmp(name, "remui") == 0;
  symbol->operand = x;
  symbol->divisor = n;
  if (strcmp(name, "remsi") == 0) {
    symbol->kind = SYMBOL_REMAINDER;
    symbol->range = (Range){range.min < 0 ? 1 - n : 0, n - 1};
  } else if (mask || is_unsigned) {
    // Read as unsigned, a negative dividend keeps its residue only modulo a power of two.
    if (power_of_two || (is_unsigned && range.min >= 0)) symbol->kind = SYMBOL_REMAINDER;
    symbol->range = (Range){0, n - 1};
  } else if (range.min >= 0 && is_division(name)) {
    symbol->kind = SYMBOL_QUOTIENT;
    symbol->range = (Range){range.min / n, range.max == UNBOUNDED ? UNBOUNDED : range.max / n};
  }
}

// The sum that an arith op computes. Where there is none, it says what it can about `symbol`.
static Linear expand(Linears *linears, Op op, Symbol *symbol) {
  const Linear none = {.unknown = true};
  const char *name = op_mnemonic(op);
  if (strcmp(name, "index_cast") == 0 || strcmp(name, "extsi") == 0)
    return linear_of(linears, op_operand(op, 0));
  if (op_operand_count(op) != 2) return none;
  Linear x = linear_of(linears, op_operand(op, 0)), y = linear_of(linears, op_operand(op, 1));
  Range a = linear_range(&x), b = linear_range(&y);
  if (strcmp(name, "addi") == 0) return linear_add(x, y, 1);
  if (strcmp(name, "subi") == 0) return linear_add(x, y, -1);
  if (strcmp(name, "muli") == 0) {
    if (linear_is_constant(&x)) SWAP(x, y);
    if (linear_is_constant(&y)) return linear_add((Linear){0}, x, y.constant);
  } else if (strcmp(name, "minsi") == 0) {
    symbol->range = (Range){MIN(a.min, b.min), MIN(a.max, b.max)};
  } else if (strcmp(name, "maxsi") == 0) {
    symbol->range = (Range){MAX(a.min, b.min), MAX(a.max, b.max)};
  } else if (linear_is_constant(&y)) {
    describe_division(name, x, y.constant, symbol);
  } else if (is_division(name) && counts_trips(&x, &y)) {
    *symbol =
        (Symbol){SYMBOL_COUNTER, x.terms[0].symbol->depth, a, exactly(1), .operand.constant = 1};
  }
  return none;
}

// Arithmetic of 64 bits is taken not to overflow; anything narrower must be seen not to.
static bool fits(const Linear *x, Type type) {
  if (x->unknown) return false;
  if (!mlirTypeIsAInteger(type)) return mlirTypeIsAIndex(type);
  unsigned width = mlirIntegerTypeGetWidth(type);
  if (width >= 64 || width < 2) return width == 64;
  Range range = linear_range(x);
  int64_t limit = INT64_C(1) << (width - 1);
  return range.min >= -limit && range.max < limit;
}

Linear linear_of(Linears *linears, Value value) {
  enum { MAX_NESTING = 32 }; // of this function's calls
  const Linear *known = map_get(&linears->known, value.ptr);
  if (known) return *known;
  Linear x = {.unknown = true};
  if (value_constant(value, &x.constant))
    return (Linear){.constant = x.constant, .unknown = !is_bounded(x.constant)};

  Op owner = value_owner(value);
  bool is_argument = !value_def(value).ptr;
  Symbol symbol = {.depth = region_depth(owner) + is_argument, .range = ANY};
  if (linears->nesting++ < MAX_NESTING) {
    if (op_in_dialect(owner, "arith")) {
      x = expand(linears, owner, &symbol);
      x.unknown |= !fits(&x, value_type(value));
    } else if (op_is(owner, "scf.for") && SAME(value, block_arg(op_body(owner, 0), 0)) &&
               !op_has_attr(owner, "unsignedCmp")) {
      x = loop_variable(linears, owner, symbol.depth);
    }
  }
  linears->nesting--;
  if (x.unknown) x = new_symbol(linears, symbol);
  Linear *kept = ARENA_NEW(linears->arena, Linear, 1);
  *kept = x;
  map_put(linears->arena, &linears->known, value.ptr, kept);
  return x;
}

static bool is_stable(const Symbol *symbol, Apart apart) {
  return !apart.trips.max || symbol->depth < apart.depth;
}

// What each trip of the loop at `depth` adds to a symbol.
static Range growth(const Symbol *symbol, int depth) {
  if (symbol->depth < depth) return exactly(0);
  if (symbol->kind == SYMBOL_COUNTER && symbol->depth == depth) return symbol->step;
  const Linear *x = &symbol->operand;
  if (symbol->kind != SYMBOL_QUOTIENT || x->count != 1) return ANY;
  if (x->terms[0].symbol->kind != SYMBOL_COUNTER) return ANY;
  Range step = range_mul(growth(x->terms[0].symbol, depth), exactly(x->terms[0].factor));
  bool whole = step.min == step.max && step.min % symbol->divisor == 0;
  return whole ? exactly(step.min / symbol->divisor) : ANY;
}

// b - a.
static Range difference(const Linear *a, const Linear *b, Apart apart) {
  Linear now = linear_add(*b, *a, -1);
  Range related = linear_range(&now);
  for (const struct Term *term = b->terms; term < b->terms + b->count; term++) {
    if (is_stable(term->symbol, apart)) continue;
    Range moved = range_mul(growth(term->symbol, apart.depth), apart.trips);
    related = range_add(related, range_mul(moved, exactly(term->factor)));
  }
  Range unrelated = range_add(linear_range(b), range_mul(linear_range(a), exactly(-1)));
  return (Range){MAX(related.min, unrelated.min), MIN(related.max, unrelated.max)};
}

// Moves a term that is a remainder out of `x`.
static struct Term take_remainder(Linear *x) {
  for (int i = 0; i < x->count; i++) {
    struct Term term = x->terms[i];
    if (term.symbol->kind != SYMBOL_REMAINDER) continue;
    x->terms[i] = x->terms[--x->count];
    return term;
  }
  return (struct Term){0};
}

// Both are `rest + stride * (y % n)`, with residues that differ, and neither leaves its slot.
static bool in_different_slots(Linear a, int64_t a_size, Linear b, int64_t b_size, Apart apart) {
  struct Term s = take_remainder(&a), t = take_remainder(&b);
  if (!s.symbol || !t.symbol || s.factor != t.factor || s.factor < 0) return false;
  if (s.symbol->divisor != t.symbol->divisor) return false;
  Range turns = difference(&s.symbol->operand, &t.symbol->operand, apart);
  if (turns.min != turns.max || turns.min % s.symbol->divisor == 0) return false;
  Range rest = difference(&a, &b, apart);
  return bound_add(rest.min, s.factor) >= a_size && bound_add(rest.max, -s.factor) <= -b_size;
}

bool linear_disjoint(const Linear *a, int64_t a_size, const Linear *b, int64_t b_size,
                     Apart apart) {
  Range gap = difference(a, b, apart);
  return (is_bounded(a_size) && gap.min >= a_size) || (is_bounded(b_size) && gap.max <= -b_size) ||
         in_different_slots(*a, a_size, *b, b_size, apart);
}

bool linear_equal(const Linear *a, const Linear *b, Apart apart) {
  Range gap = difference(a, b, apart);
  return gap.min == 0 && gap.max == 0;
}

// How far a multiple of a loop's counter, or of its quotient, goes in so many trips; or UNBOUNDED.
static int64_t advance(const Linear *x, int depth, int64_t trips) {
  if (x->unknown || x->count != 1 || linear_range(x).min < 0) return UNBOUNDED;
  const Symbol *symbol = x->terms[0].symbol;
  int64_t moved = UNBOUNDED;
  if (symbol->kind == SYMBOL_COUNTER && symbol->depth == depth &&
      symbol->step.min == symbol->step.max) {
    moved = bound_mul(symbol->step.min, trips);
  } else if (symbol->kind == SYMBOL_QUOTIENT) {
    moved = advance(&symbol->operand, depth, trips);
    moved = is_bounded(moved) && moved % symbol->divisor == 0 ? moved / symbol->divisor : UNBOUNDED;
  }
  return is_bounded(moved) && x->terms[0].factor > 0 ? bound_mul(moved, x->terms[0].factor)
                                                     : UNBOUNDED;
}

bool linear_comes_round(const Linear *x, int depth, int64_t trips) {
  for (int i = 0; i < x->count; i++) {
    const Symbol *symbol = x->terms[i].symbol;
    if (symbol->kind != SYMBOL_REMAINDER) return false;
    int64_t moved = advance(&symbol->operand, depth, trips);
    if (!is_bounded(moved) || moved % symbol->divisor) return false;
  }
  return !x->unknown;
}

int64_t linear_period(const Linear *x, int depth) {
  int64_t period = 1;
  for (int i = 0; i < x->count; i++) {
    const Symbol *symbol = x->terms[i].symbol;
    if (symbol->kind == SYMBOL_REMAINDER && symbol->depth >= depth)
      period = MAX(period, symbol->divisor);
  }
  return period;
}
