#include "index/linear.h"
#include "ops/tensor.h"
#include "tile/tile.h"

#define ANY ((Range){-UNBOUNDED, UNBOUNDED})

#define NATURAL ((Range){0, UNBOUNDED})
#define UNKNOWN ((Linear){.unknown = true})
enum { MAX_DEGREE = 32, MAX_NESTING = 32 }; // of a product; of the calls that find a value's form

typedef struct Symbol {
  enum { SYMBOL_OPAQUE, SYMBOL_COUNTER, SYMBOL_QUOTIENT, SYMBOL_REMAINDER } kind;
  int depth; // of the block from which on it can change
  Range range;
  Range step;            // of a counter, which starts at 0
  const Linear *operand; // the step again, or the dividend of a quotient or remainder
  int64_t divisor;

  // What tells it from others: an op's name, type, attribute and operands, or else a product's
  // factors, of which `head` is the one with the lowest address.
  const void *name, *type;
  int64_t attribute;
  const Linear *arguments[3];
  const struct Symbol *head, *rest;
  int degree; // less one
} Symbol;

typedef struct {
  Linear form;
  Range range;
} Known;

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

static Range exactly(int64_t x) {
  return (Range){MAX(MIN(x, UNBOUNDED - 1), -UNBOUNDED), MAX(x, 1 - UNBOUNDED)};
}

static Range range_both(Range a, Range b) { return (Range){MAX(a.min, b.min), MIN(a.max, b.max)}; }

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
  if (a.unknown || b.unknown || !accumulate(&a.constant, b.constant, factor)) return UNKNOWN;
  for (const struct Multiple *term = b.terms; term < b.terms + b.count; term++) {
    int i = find_term(&a, term->symbol);
    if (i == LINEAR_MAX_TERMS) return UNKNOWN;
    if (i == a.count) a.terms[a.count++] = (struct Multiple){term->symbol, 0};
    if (!accumulate(&a.terms[i].factor, term->factor, factor)) return UNKNOWN;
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

bool linear_same(const Linear *a, const Linear *b) {
  if (a->count != b->count || a->constant != b->constant) return false;
  Linear gap = linear_add(*a, *b, -1);
  return linear_is_constant(&gap);
}

bool linear_ratio(const Linear *a, const Linear *b, int64_t *out) {
  if (!b->count) return false;
  int at = find_term(a, b->terms[0].symbol);
  *out = at < a->count ? a->terms[at].factor / b->terms[0].factor : 0;
  Linear multiple = linear_add((Linear){0}, *b, *out);
  return linear_same(a, &multiple);
}

//===--- Symbols ---===//

static const Symbol *keep(Linears *linears, Symbol symbol) {
  Symbol *kept = ARENA_NEW(linears->arena, Symbol, 1);
  return *kept = symbol, kept;
}

static bool means_same(const Symbol *a, const Symbol *b) {
  bool same = a->name == b->name && a->type == b->type && a->attribute == b->attribute &&
              a->head == b->head && a->rest == b->rest;
  for (size_t i = 0; same && i < COUNT(a->arguments) && a->arguments[i]; i++)
    same = linear_same(a->arguments[i], b->arguments[i]);
  return same;
}

static const Symbol *intern(Linears *linears, Symbol symbol) {
  uintptr_t key = (uintptr_t)symbol.name + (uintptr_t)symbol.attribute * 16 +
                  (uintptr_t)symbol.head * 31 + (uintptr_t)symbol.rest;
  for (size_t i = 0; i < COUNT(symbol.arguments) && symbol.arguments[i]; i++) {
    const Linear *x = symbol.arguments[i];
    key = key * 8191 + (uintptr_t)x->constant * 1024;
    for (const struct Multiple *term = x->terms; term < x->terms + x->count; term++) {
      key += (uintptr_t)term->symbol * (uintptr_t)term->factor;
      if (symbol.kind != SYMBOL_COUNTER) symbol.depth = MAX(symbol.depth, term->symbol->depth);
    }
  }
  const Symbol *found;
  for (key |= 1; (found = map_get(&linears->symbols, (void *)key)); key += 2)
    if (means_same(found, &symbol)) return found;
  map_put(linears->arena, &linears->symbols, (void *)key, found = keep(linears, symbol));
  return found;
}

static Linear alone(const Symbol *symbol) { return (Linear){.count = 1, .terms = {{symbol, 1}}}; }
static const Symbol *head_of(const Symbol *s) { return s->head ? s->head : s; }

static const Symbol *multiply_symbols(Linears *linears, const Symbol *s, const Symbol *t) {
  if ((uintptr_t)head_of(s) > (uintptr_t)head_of(t)) SWAP(s, t);
  const Symbol *head = head_of(s), *rest = s->head ? multiply_symbols(linears, s->rest, t) : t;
  return intern(linears, (Symbol){.depth = MAX(head->depth, rest->depth),
                                  .range = range_mul(head->range, rest->range),
                                  .head = head,
                                  .rest = rest,
                                  .degree = rest->degree + 1});
}

static Linear multiply(Linears *linears, const Linear *x, const Linear *y) {
  Linear sum = linear_add((Linear){0}, *x, y->constant);
  for (const struct Multiple *t = y->terms; t < y->terms + y->count; t++) {
    Linear part = linear_add((Linear){0}, alone(t->symbol), x->constant);
    for (const struct Multiple *s = x->terms; s < x->terms + x->count; s++) {
      if (s->symbol->degree + t->symbol->degree >= MAX_DEGREE) return UNKNOWN;
      part = linear_add(part, alone(multiply_symbols(linears, s->symbol, t->symbol)), s->factor);
    }
    sum = linear_add(sum, part, t->factor);
  }
  return y->unknown ? UNKNOWN : sum;
}

// The terms of a long sum as one symbol, which leaves room for more.
static Linear gathered(Linears *linears, const Linear *x) {
  if (x->count <= LINEAR_MAX_TERMS / 2) return *x;
  Linear *terms = ARENA_NEW(linears->arena, Linear, 1);
  *terms = *x, terms->constant = 0;
  Linear one = alone(intern(linears, (Symbol){.range = linear_range(terms), .arguments = {terms}}));
  return one.constant = x->constant, one;
}

static Linear add(Linears *linears, const Linear *x, const Linear *y, int64_t factor) {
  Linear sum = linear_add(*x, *y, factor);
  return sum.unknown ? linear_add(gathered(linears, x), gathered(linears, y), factor) : sum;
}

// Unknown unless `n` divides every factor.
static Linear divide(Linear x, int64_t n) {
  if (!n || x.unknown || x.constant % n) return UNKNOWN;
  x.constant /= n;
  for (struct Multiple *term = x.terms; term < x.terms + x.count; term++) {
    if (term->factor % n) return UNKNOWN;
    term->factor /= n;
  }
  return x;
}

//===--- Values ---===//

static Known *known_of(Linears *linears, Value value);
Linear linear_of(Linears *linears, Value value) { return known_of(linears, value)->form; }
Range range_of(Linears *linears, Value value) { return known_of(linears, value)->range; }

void assume_natural(Linears *linears, Value value) {
  Known *known = known_of(linears, value);
  const Linear *x = &known->form;
  known->range.min = MAX(known->range.min, 0);
  if (x->count == 1 && x->terms[0].factor == 1 && !x->constant)
    ((Symbol *)x->terms[0].symbol)->range.min = known->range.min;
}

int region_depth(Op op) {
  int depth = 0;
  while (op.ptr && (op = op_parent(op)).ptr) depth++;
  return depth;
}

static Range step_of(Linears *linears, Op loop) {
  Range step = range_of(linears, scf_for_step(loop));
  return (Range){MAX(step.min, 1), MAX(step.max, 1)}; // scf.for requires a positive step
}

Range loop_iterations(Linears *linears, Op loop) {
  if (scf_for_unsignedCmp(loop)) return NATURAL;
  Linear length = linear_add(linear_of(linears, scf_for_upperBound(loop)),
                             linear_of(linears, scf_for_lowerBound(loop)), -1);
  Range span = linear_range(&length), step = step_of(linears, loop);
  return (Range){ceil_div(MAX(span.min, 0), step.max),
                 span.max == UNBOUNDED ? UNBOUNDED : ceil_div(MAX(span.max, 0), step.min)};
}

// A loop's variable is its start, and how far it has moved from there.
static Known loop_variable(Linears *linears, Op loop, int depth) {
  Range step = step_of(linears, loop), stop = range_of(linears, scf_for_upperBound(loop));
  Range moved =
      range_mul(step, (Range){0, MAX(bound_add(loop_iterations(linears, loop).max, -1), 0)});
  const Known *start = known_of(linears, scf_for_lowerBound(loop));
  Symbol counter = {SYMBOL_COUNTER, depth, moved, step,
                    .operand = &known_of(linears, scf_for_step(loop))->form};
  return (Known){linear_add(start->form, alone(keep(linears, counter)), 1),
                 {start->range.min, MAX(bound_add(stop.max, -1), start->range.min)}};
}

// Of a value that a task is given.
static Range range_in_task(Linears *linears, Value value) {
  Op owner = value_owner(value);
  int index = value_index(value);
  if (is_tile_lane(owner)) return (Range){0, 1};
  if (is_tile_block_index(owner) || is_tile_block_count(owner)) {
    Op task = op_enclosing(owner, TILE_TASK);
    Value blocks = task.ptr ? tile_task_blocks(task) : (Value){0};
    int64_t most = blocks.ptr ? MAX(range_of(linears, blocks).max, 1) : UNBOUNDED;
    return is_tile_block_count(owner) ? (Range){1, most} : (Range){0, bound_add(most, -1)};
  }
  if ((is_tile_task(owner) || is_tile_stage(owner)) && !value_def(value).ptr) {
    int64_t step = grid_step(owner, index / 2), extent;
    bool even =
        step == 1 || (value_constant(grid_extent(owner, index / 2), &extent) && extent % step == 0);
    return index % 2 ? (Range){even ? step : 1, step} : (Range){0, UINT32_MAX};
  }
  return ANY;
}

// How far a loop has moved, divided by its step, counts the iterations.
static bool counts_iterations(const Linear *x, const Linear *y) {
  if (x->unknown || x->constant || x->count != 1 || x->terms[0].factor != 1) return false;
  return x->terms[0].symbol->kind == SYMBOL_COUNTER && linear_same(y, x->terms[0].symbol->operand);
}

static Linear describe_quotient(Op op, const Known *x, const Known *y, Symbol *symbol) {
  static const Linear one = {.constant = 1};
  Range a = x->range, b = y->range;
  bool by_constant = linear_is_constant(&y->form), natural = a.min >= 0 && b.min >= 0;
  bool up = is_arith_ceildivsi(op);
  if (natural) {
    int64_t least = MAX(b.min, 1), most = up ? ceil_div(a.max, least) : a.max / least;
    symbol->range = (Range){a.min / MAX(b.max, 1), a.max == UNBOUNDED ? UNBOUNDED : most};
  }
  if (!by_constant && counts_iterations(&x->form, &y->form)) {
    symbol->kind = SYMBOL_COUNTER, symbol->depth = x->form.terms[0].symbol->depth;
    symbol->range = a, symbol->step = exactly(1), symbol->operand = &one;
  } else if (by_constant && natural && b.min && !up) {
    symbol->kind = SYMBOL_QUOTIENT, symbol->operand = &x->form, symbol->divisor = b.min;
  }
  return by_constant && (natural || !is_arith_divui(op)) ? divide(x->form, y->form.constant)
                                                         : UNKNOWN;
}

// Also of a mask, which takes the remainder by the next number.
static Linear describe_remainder(Op op, const Known *x, const Known *y, Symbol *symbol) {
  Range a = x->range, b = y->range;
  bool mask = is_arith_andi(op), is_signed = is_arith_remsi(op);
  if (a.min >= 0) symbol->range = (Range){0, a.max};
  if (b.min < !mask) return UNKNOWN;
  int64_t n = bound_add(b.max, mask), top = bound_add(n, -1);
  symbol->range = range_both(symbol->range, (Range){is_signed ? -top : 0, top});
  if (!linear_is_constant(&y->form) || !is_bounded(n)) return UNKNOWN;
  // Read as unsigned, a negative dividend keeps its residue only modulo a power of two.
  if (!is_signed && n & (n - 1) && (mask || a.min < 0)) return UNKNOWN;
  symbol->kind = SYMBOL_REMAINDER, symbol->operand = &x->form, symbol->divisor = n;
  return divide(x->form, n).unknown ? UNKNOWN : (Linear){0};
}

// The sum that an op computes, if there is one. It also says what it can about `symbol`.
static Linear describe(Linears *linears, Op op, const Known *const *v, Symbol *symbol) {
  Range *range = &symbol->range, a = v[0]->range;
  if (is_memref_dim(op) || is_tensor_extent(op)) return *range = (Range){0, UINT32_MAX}, UNKNOWN;
  if (is_arith_index_cast(op) || is_arith_extsi(op)) // true becomes -1
    return type_is(value_type(arith_extsi_in(op)), PTO_BOOL) ? UNKNOWN : (*range = a, v[0]->form);
  if (!v[1]) return UNKNOWN;
  const Linear *x = &v[0]->form, *y = &v[1]->form;
  Range b = v[1]->range;
  if (v[2]) { // a select
    Linear gap = linear_add(*y, v[2]->form, -1);
    *range = (Range){MIN(b.min, v[2]->range.min), MAX(b.max, v[2]->range.max)};
    return linear_is_constant(&gap) ? linear_add(v[2]->form, *x, gap.constant) : UNKNOWN;
  }
  if (is_arith_addi(op)) return *range = range_add(a, b), add(linears, x, y, 1);
  if (is_arith_subi(op))
    return *range = range_add(a, (Range){-b.max, -b.min}), add(linears, x, y, -1);
  if (is_arith_muli(op)) return *range = range_mul(a, b), multiply(linears, x, y);
  if (is_arith_divsi(op) || is_arith_divui(op) || is_arith_floordivsi(op) || is_arith_ceildivsi(op))
    return describe_quotient(op, v[0], v[1], symbol);
  if (is_arith_remsi(op) || is_arith_remui(op) || is_arith_andi(op))
    return describe_remainder(op, v[0], v[1], symbol);
  if (is_arith_minsi(op)) *range = (Range){MIN(a.min, b.min), MIN(a.max, b.max)};
  else if (is_arith_maxsi(op)) *range = (Range){MAX(a.min, b.min), MAX(a.max, b.max)};
  else if (is_arith_shrsi(op) && a.min >= 0) *range = (Range){0, a.max};
  else if ((is_arith_ori(op) || is_arith_xori(op)) && MIN(a.min, b.min) >= 0) *range = NATURAL;
  return UNKNOWN;
}

// A condition is 0 or 1.
static Range range_of_type(Type type) {
  unsigned width = mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type)
                       ? mlirIntegerTypeGetWidth(type)
                       : 64;
  if (width >= 64) return ANY;
  return width > 1 ? (Range){-(INT64_C(1) << (width - 1)), (INT64_C(1) << (width - 1)) - 1}
                   : (Range){0, 1};
}

// Arithmetic of 64 bits is taken not to overflow; anything narrower must be seen not to.
static Known of_op(Linears *linears, Op op, Type type) {
  const Known *v[3] = {0};
  Symbol symbol = {.range = ANY, .name = op_name(op), .type = type.ptr};
  if (is_tensor_extent(op)) symbol.attribute = tensor_extent_axis(op);
  if (is_arith_cmpi(op) || is_arith_cmpf(op)) symbol.attribute = op_int_attr(op, "predicate", 0);
  for (int i = 0; i < op_operand_count(op); i++)
    v[i] = known_of(linears, op_operand(op, i)), symbol.arguments[i] = &v[i]->form;
  Range all = range_of_type(type);
  Linear form = all.min && v[0] ? describe(linears, op, v, &symbol) : UNKNOWN;
  Range range = range_both(symbol.range, linear_range(&form));
  if (range.min < all.min || range.max > all.max) form = UNKNOWN, range = all;
  symbol.range = range;
  return (Known){form.unknown ? alone(intern(linears, symbol)) : form, range};
}

static Known of_value(Linears *linears, Value value) {
  int64_t constant;
  if (value_constant(value, &constant))
    return (Known){{.constant = constant, .unknown = !is_bounded(constant)}, exactly(constant)};
  Op def = value_def(value), owner = value_owner(value);
  Type type = value_type(value);
  bool integer =
      mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) <= 64);
  bool opens = integer && linears->nesting < MAX_NESTING;
  if (opens && (op_in_dialect(def, "arith") || is_memref_dim(def) || is_tensor_extent(def)) &&
      op_result_count(def) == 1)
    return of_op(linears, def, type);
  Symbol symbol = {.depth = region_depth(owner) + !def.ptr, .range = range_of_type(type)};
  if (opens && is_scf_for(owner) && SAME(value, for_index(owner)) && !scf_for_unsignedCmp(owner)) {
    Known variable = loop_variable(linears, owner, symbol.depth);
    if (!variable.form.unknown) return variable;
  }
  if (opens) symbol.range = range_both(symbol.range, range_in_task(linears, value));
  return (Known){alone(keep(linears, symbol)), symbol.range};
}

static Known *known_of(Linears *linears, Value value) {
  Known *known = map_get(&linears->known, value.ptr);
  if (known) return known;
  known = ARENA_NEW(linears->arena, Known, 1);
  linears->nesting++;
  *known = of_value(linears, value);
  linears->nesting--;
  known->range = range_both(known->range, linear_range(&known->form));
  map_put(linears->arena, &linears->known, value.ptr, known);
  return known;
}

//===--- Across the iterations of a loop ---===//

static bool is_stable(const Symbol *symbol, Apart apart) {
  return !apart.iterations.max || symbol->depth < apart.depth;
}

// What each iteration of the loop at `depth` adds to a symbol.
static Range growth(const Symbol *symbol, int depth) {
  if (symbol->depth < depth) return exactly(0);
  if (symbol->kind == SYMBOL_COUNTER && symbol->depth == depth) return symbol->step;
  const Linear *x = symbol->operand;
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
  for (const struct Multiple *term = b->terms; term < b->terms + b->count; term++) {
    if (is_stable(term->symbol, apart)) continue;
    Range moved = range_mul(growth(term->symbol, apart.depth), apart.iterations);
    related = range_add(related, range_mul(moved, exactly(term->factor)));
  }
  Range unrelated = range_add(linear_range(b), range_mul(linear_range(a), exactly(-1)));
  return range_both(related, unrelated);
}

// Moves a term that is a remainder out of `x`.
static struct Multiple take_remainder(Linear *x) {
  for (int i = 0; i < x->count; i++) {
    struct Multiple term = x->terms[i];
    if (term.symbol->kind != SYMBOL_REMAINDER) continue;
    x->terms[i] = x->terms[--x->count];
    return term;
  }
  return (struct Multiple){0};
}

// Both are `rest + stride * (y % n)`, with residues that differ, and neither leaves its slot.
static bool in_different_slots(Linear a, int64_t a_size, Linear b, int64_t b_size, Apart apart) {
  struct Multiple s = take_remainder(&a), t = take_remainder(&b);
  if (!s.symbol || !t.symbol || s.factor != t.factor || s.factor < 0) return false;
  if (s.symbol->divisor != t.symbol->divisor) return false;
  Range turns = difference(s.symbol->operand, t.symbol->operand, apart);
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

// How far a multiple of a loop's counter, or of its quotient, goes in so many iterations; or
// UNBOUNDED.
static int64_t advance(const Linear *x, int depth, int64_t iterations) {
  if (x->unknown || x->count != 1 || linear_range(x).min < 0) return UNBOUNDED;
  const Symbol *symbol = x->terms[0].symbol;
  int64_t moved = UNBOUNDED;
  if (symbol->kind == SYMBOL_COUNTER && symbol->depth == depth &&
      symbol->step.min == symbol->step.max) {
    moved = bound_mul(symbol->step.min, iterations);
  } else if (symbol->kind == SYMBOL_QUOTIENT) {
    moved = advance(symbol->operand, depth, iterations);
    moved = is_bounded(moved) && moved % symbol->divisor == 0 ? moved / symbol->divisor : UNBOUNDED;
  }
  return is_bounded(moved) && x->terms[0].factor > 0 ? bound_mul(moved, x->terms[0].factor)
                                                     : UNBOUNDED;
}

bool linear_comes_round(const Linear *x, int depth, int64_t iterations) {
  for (int i = 0; i < x->count; i++) {
    const Symbol *symbol = x->terms[i].symbol;
    if (symbol->kind != SYMBOL_REMAINDER) return false;
    int64_t moved = advance(symbol->operand, depth, iterations);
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
