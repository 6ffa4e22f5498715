// `a <= b` is split along min, max, branches and loops, until intervals or identity decide it.
#include "index/facts.h"
#include "ir/build.h"
#include "tile/tile.h"

enum { PROOF_STEPS = 300, INTERVAL_DEPTH = 6, SAME_DEPTH = 6 };

typedef struct {
  int64_t low, high;
} Interval;
static const Interval anything = {INT64_MIN, INT64_MAX};

// A value, or else a constant.
typedef struct {
  Value value;
  int64_t constant;
} Term;

// The goals that an induction over a loop's trips may assume.
typedef struct Assumed {
  Term a, b;
  const struct Assumed *outer;
} Assumed;

static Term term(Value value) {
  Term t = {0};
  if (!value_constant(value, &t.constant)) t.value = value;
  return t;
}

static Term number(int64_t constant) { return (Term){.constant = constant}; }
static Op term_def(Term t) { return t.value.ptr ? value_def(t.value) : (Op){0}; }
static Term operand(Op op, int i) { return term(op_operand(op, i)); }

static int64_t saturate(__int128 x) { return (int64_t)MAX(MIN(x, INT64_MAX), INT64_MIN); }

static Interval interval_of_argument(Value value, int depth);

static Interval interval(Term t, int depth) {
  if (!t.value.ptr) return (Interval){t.constant, t.constant};
  Op op = term_def(t);
  if (!depth) return anything;
  if (!op.ptr) return interval_of_argument(t.value, depth - 1);
  if (op_is(op, "memref.dim") || op_is(op, "pto_tensor.extent")) return (Interval){0, UINT32_MAX};
  if (!op_in_dialect(op, "arith") || op_operand_count(op) != 2) return anything;
  Interval x = interval(operand(op, 0), depth - 1), y = interval(operand(op, 1), depth - 1);
  if (op_is(op, "arith.minsi")) return (Interval){MIN(x.low, y.low), MIN(x.high, y.high)};
  if (op_is(op, "arith.maxsi")) return (Interval){MAX(x.low, y.low), MAX(x.high, y.high)};
  if (op_is(op, "arith.addi"))
    return (Interval){saturate((__int128)x.low + y.low), saturate((__int128)x.high + y.high)};
  if (op_is(op, "arith.subi"))
    return (Interval){saturate((__int128)x.low - y.high), saturate((__int128)x.high - y.low)};
  if (x.low < 0 || y.low < 0) return anything;
  if (op_is(op, "arith.muli"))
    return (Interval){saturate((__int128)x.low * y.low), saturate((__int128)x.high * y.high)};
  if (op_is(op, "arith.remsi") && y.low > 0) return (Interval){0, MIN(x.high, y.high - 1)};
  bool divides =
      op_is(op, "arith.divsi") || op_is(op, "arith.floordivsi") || op_is(op, "arith.ceildivsi");
  return divides && y.low > 0 && y.high > 0 && x.high >= 0
             ? (Interval){x.low / y.high, ceil_div(x.high, y.low)}
             : anything;
}

static Interval interval_of_argument(Value value, int depth) {
  Op owner = value_owner(value);
  int index = value_index(value);
  int64_t step, extent;
  if (op_is(owner, "pto_tile.grid")) {
    step = grid_step(owner, index / 2);
    bool even =
        step == 1 || (value_constant(grid_extent(owner, index / 2), &extent) && extent % step == 0);
    return index % 2 ? (Interval){even ? step : 1, step} : (Interval){0, UINT32_MAX};
  }
  if (op_is(owner, "pto_tile.launch")) { // its block, how many there are, and its vector core
    int64_t blocks = interval(operand(owner, 0), depth).high;
    return index == 2 ? (Interval){0, 1} : (Interval){index, MAX(blocks, 1) - !index};
  }
  if (!op_is(owner, "scf.for") || index) return anything;
  Interval range = {interval(operand(owner, 0), depth).low,
                    saturate((__int128)interval(operand(owner, 1), depth).high - 1)};
  if (value_is(op_operand(owner, 0), 0) && value_constant(op_operand(owner, 2), &step) && step > 0)
    range.high = MAX(range.high - range.high % step, 0);
  return range;
}

// Whether both are one expression, perhaps written twice.
static bool same(Term a, Term b, int depth) {
  if (SAME(a.value, b.value)) return a.constant == b.constant;
  Op x = term_def(a), y = term_def(b);
  bool plain = op_is(x, "memref.dim") || (op_in_dialect(x, "arith") && !op_is(x, "arith.cmpi"));
  if (!depth || !plain || op_operand_count(x) != 2 || !op_is(y, op_name(x))) return false;
  return same(operand(x, 0), operand(y, 0), depth - 1) &&
         same(operand(x, 1), operand(y, 1), depth - 1);
}

// Whether a loop or a branch, which a pass may still be building, has that result and yields it.
static bool is_finished(Op op, int result) {
  for (int i = 0; i < op_region_count(op); i++)
    if (!op_body(op, i).ptr || !block_terminator(op_body(op, i)).ptr) return false;
  return result < op_result_count(op);
}

// The two values of which `t` is always one. `*loop` is set to the loop, if one carries them.
static bool alternatives(Term t, Term out[2], Op *loop) {
  if (!t.value.ptr) return false;
  Op op = value_owner(t.value);
  int index = value_index(t.value) - !value_def(t.value).ptr;
  if (op_region_count(op) && !is_finished(op, index)) return false;
  for (int i = 0; i < 2; i++) {
    if (op_is(op, "arith.select")) out[i] = operand(op, i + 1);
    else if (op_is(op, "scf.if")) out[i] = term(yielded(op, i, index));
    else if (!op_is(op, "scf.for") || index < 0) return false;
    else out[i] = term(i ? yielded(op, 0, index) : for_initial(op, index));
  }
  *loop = op_is(op, "scf.for") ? op : (Op){0};
  return true;
}

// Whether it is `stop - index` of a loop, which is positive inside it.
static bool is_trips_left(Term t) {
  Op op = term_def(t);
  if (!op_is(op, "arith.subi")) return false;
  Op loop = value_owner(op_operand(op, 1));
  return op_is(loop, "scf.for") && SAME(op_operand(op, 1), for_index(loop)) &&
         same(operand(op, 0), operand(loop, 1), SAME_DEPTH);
}

static bool le(Term a, Term b, const Assumed *assumed, int *steps);

// Proves the goal for each alternative of one side. Over a loop that is an induction, for which the
// other side must be the same on every trip.
static bool le_by_cases(Term a, Term b, bool left, const Assumed *assumed, int *steps) {
  Term cases[2], other = left ? b : a;
  Op loop;
  if (!alternatives(left ? a : b, cases, &loop)) return false;
  if (loop.ptr && other.value.ptr && value_is_inside(other.value, loop)) return false;
  Assumed goal = {a, b, assumed};
  for (int i = 0; i < 2; i++)
    if (!le(left ? cases[i] : a, left ? b : cases[i], loop.ptr && i ? &goal : assumed, steps))
      return false;
  return true;
}

// Extents are multiplied by factors of 0 or 1: x * y <= x when y <= 1, and x <= x * y when y >= 1.
static bool le_by_factor(Term a, Term b, bool left, const Assumed *assumed, int *steps) {
  Op product = term_def(left ? a : b);
  if (!op_is(product, "arith.muli")) return false;
  Term x = operand(product, 0), y = operand(product, 1);
  bool factor = left ? le(y, number(1), assumed, steps) : le(number(1), y, assumed, steps);
  return factor && le(left ? x : a, left ? b : x, assumed, steps) &&
         le(number(0), x, assumed, steps);
}

static bool le(Term a, Term b, const Assumed *assumed, int *steps) {
  if (--*steps < 0) return false;
  if (same(a, b, SAME_DEPTH)) return true;
  for (const Assumed *goal = assumed; goal; goal = goal->outer)
    if (same(a, goal->a, 0) && same(b, goal->b, 0)) return true;
  Op x = term_def(a), y = term_def(b);
  if (op_is(y, "arith.minsi"))
    return le(a, operand(y, 0), assumed, steps) && le(a, operand(y, 1), assumed, steps);
  if (op_is(x, "arith.maxsi"))
    return le(operand(x, 0), b, assumed, steps) && le(operand(x, 1), b, assumed, steps);
  if (is_trips_left(b) && !a.value.ptr && a.constant <= 1) return true;
  if (interval(a, INTERVAL_DEPTH).high <= interval(b, INTERVAL_DEPTH).low) return true;
  for (int i = 0; i < 2; i++)
    if ((op_is(x, "arith.minsi") && le(operand(x, i), b, assumed, steps)) ||
        (op_is(y, "arith.maxsi") && le(a, operand(y, i), assumed, steps)))
      return true;
  if (op_is(y, "arith.muli") && same(a, number(0), 0))
    return le(a, operand(y, 0), assumed, steps) && le(a, operand(y, 1), assumed, steps);
  for (int left = 0; left < 2; left++)
    if (le_by_factor(a, b, left, assumed, steps) || le_by_cases(a, b, left, assumed, steps))
      return true;
  return false;
}

static bool prove(Term a, Term b) { return le(a, b, NULL, &(int){PROOF_STEPS}); }

bool proven_le(Value a, Value b) { return prove(term(a), term(b)); }
bool proven_at_least(Value value, int64_t bound) { return prove(number(bound), term(value)); }
bool proven_at_most(Value value, int64_t bound) { return prove(term(value), number(bound)); }
