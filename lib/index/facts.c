// `a <= b` is split along min, max, branches and loops, until ranges or linear forms decide it.
#include "index/facts.h"
#include "index/linear.h"
#include "ir/ops.h"

enum { PROOF_STEPS = 300 };

// A value, or else a constant.
typedef struct {
  Value value;
  int64_t constant;
} Term;

// The goals that an induction over a loop's iterations may assume.
typedef struct Assumed {
  Term a, b;
  const struct Assumed *outer;
} Assumed;

typedef struct {
  Linears linears;
  int steps; // that are left
} Proof;

static Term term(Value value) {
  Term t = {0};
  if (!value_constant(value, &t.constant)) t.value = value;
  return t;
}

static Term number(int64_t constant) { return (Term){.constant = constant}; }
static Op term_def(Term t) { return t.value.ptr ? value_def(t.value) : (Op){0}; }
static Term side(Op op, bool right) {
  return term(right ? arith_addi_rhs(op) : arith_addi_lhs(op));
}

static Linear form(Proof *p, Term t) {
  return t.value.ptr ? linear_of(&p->linears, t.value)
                     : linear_add((Linear){0}, (Linear){.constant = t.constant}, 1);
}

static Range range(Proof *p, Term t) {
  return t.value.ptr ? range_of(&p->linears, t.value) : (Range){t.constant, t.constant};
}

static bool same(Term a, Term b) { return SAME(a.value, b.value) && a.constant == b.constant; }

static bool is_plainly_le(Proof *p, Term a, Term b) {
  int64_t most = range(p, a).max, least = range(p, b).min;
  if (most <= least && (least != -UNBOUNDED || !b.value.ptr)) return true;
  Linear gap = linear_add(form(p, b), form(p, a), -1);
  return linear_range(&gap).min >= 0;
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
    if (is_arith_select(op))
      out[i] = term(i ? arith_select_false_value(op) : arith_select_true_value(op));
    else if (is_scf_if(op)) out[i] = term(yielded(op, i, index));
    else if (!is_scf_for(op) || index < 0) return false;
    else out[i] = term(i ? yielded(op, 0, index) : for_initial(op, index));
  }
  *loop = is_scf_for(op) ? op : (Op){0};
  return true;
}

// Whether it is `stop - index` of a loop, which is positive inside it.
static bool is_distance_to_stop(Proof *p, Term t) {
  Op op = term_def(t);
  if (!is_arith_subi(op)) return false;
  Op loop = value_owner(arith_subi_rhs(op));
  return is_scf_for(loop) && SAME(arith_subi_rhs(op), for_index(loop)) &&
         is_plainly_le(p, term(scf_for_upperBound(loop)), term(arith_subi_lhs(op)));
}

static bool le(Proof *p, Term a, Term b, const Assumed *assumed);

// Proves the goal for each alternative of one side. Over a loop that is an induction, for which the
// other side must be the same on every iteration.
static bool le_by_cases(Proof *p, Term a, Term b, bool left, const Assumed *assumed) {
  Term cases[2], other = left ? b : a;
  Op loop;
  if (!alternatives(left ? a : b, cases, &loop)) return false;
  if (loop.ptr && other.value.ptr && value_is_inside(other.value, loop)) return false;
  Assumed goal = {a, b, assumed};
  for (int i = 0; i < 2; i++)
    if (!le(p, left ? cases[i] : a, left ? b : cases[i], loop.ptr && i ? &goal : assumed))
      return false;
  return true;
}

// Extents are multiplied by factors of 0 or 1: x * y <= x when y <= 1, and x <= x * y when y >= 1.
static bool le_by_factor(Proof *p, Term a, Term b, bool left, const Assumed *assumed) {
  Op product = term_def(left ? a : b);
  if (!is_arith_muli(product)) return false;
  Term x = side(product, 0), y = side(product, 1);
  bool factor = left ? le(p, y, number(1), assumed) : le(p, number(1), y, assumed);
  return factor && le(p, left ? x : a, left ? b : x, assumed) && le(p, number(0), x, assumed);
}

static bool le(Proof *p, Term a, Term b, const Assumed *assumed) {
  if (--p->steps < 0) return false;
  if (same(a, b) || is_plainly_le(p, a, b)) return true;
  for (const Assumed *goal = assumed; goal; goal = goal->outer)
    if (same(a, goal->a) && same(b, goal->b)) return true;
  Op x = term_def(a), y = term_def(b);
  if (is_arith_minsi(y)) return le(p, a, side(y, 0), assumed) && le(p, a, side(y, 1), assumed);
  if (is_arith_maxsi(x)) return le(p, side(x, 0), b, assumed) && le(p, side(x, 1), b, assumed);
  if (is_distance_to_stop(p, b) && !a.value.ptr && a.constant <= 1) return true;
  for (int i = 0; i < 2; i++)
    if ((is_arith_minsi(x) && le(p, side(x, i), b, assumed)) ||
        (is_arith_maxsi(y) && le(p, a, side(y, i), assumed)))
      return true;
  if (is_arith_muli(y) && same(a, number(0)))
    return le(p, a, side(y, 0), assumed) && le(p, a, side(y, 1), assumed);
  for (int left = 0; left < 2; left++)
    if (le_by_factor(p, a, b, left, assumed) || le_by_cases(p, a, b, left, assumed)) return true;
  return false;
}

static bool prove(Term a, Term b) {
  Arena arena = {0};
  bool holds = le(&(Proof){{.arena = &arena}, PROOF_STEPS}, a, b, NULL);
  arena_free(&arena);
  return holds;
}

bool proven_le(Value a, Value b) { return prove(term(a), term(b)); }
bool proven_at_least(Value value, int64_t bound) { return prove(number(bound), term(value)); }
bool proven_at_most(Value value, int64_t bound) { return prove(term(value), number(bound)); }
