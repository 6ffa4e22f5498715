// Integer values as sums of symbols, so that two can be compared without knowing either. A symbol
// is a product of others, or a value that is no sum; one expression written twice is one symbol.
// Passes, analyses and front ends all reason about integers through this.
#ifndef PTO_INDEX_LINEAR_H
#define PTO_INDEX_LINEAR_H

#include "ir/ir.h"

// Both ends are included. An end of UNBOUNDED, or of -UNBOUNDED, is no limit.
#define UNBOUNDED INT64_MAX
typedef struct {
  int64_t min, max;
} Range;
int64_t bound_add(int64_t a, int64_t b); // saturating; an unbounded `a` stays as it is

// A zeroed Linear is 0.
enum { LINEAR_MAX_TERMS = 12 };
typedef struct {
  int64_t constant;
  bool unknown; // too large or too long to hold: it may be anything
  int count;
  struct Multiple {
    const struct Symbol *symbol;
    int64_t factor;
  } terms[LINEAR_MAX_TERMS];
} Linear;

// Remembers each value's form, so the values must outlive it. Start with (Linears){.arena = arena}.
typedef struct {
  Arena *arena;
  Map known, symbols;
  int nesting;
} Linears;

Linear linear_of(Linears *linears, Value value);
Range range_of(Linears *linears, Value value); // may be narrower than that of its form
void assume_natural(Linears *linears, Value value);
Linear linear_add(Linear a, Linear b, int64_t factor); // a + b * factor
Range linear_range(const Linear *x);
static inline bool linear_is_constant(const Linear *x) { return !x->unknown && !x->count; }
bool linear_same(const Linear *a, const Linear *b);
bool linear_ratio(const Linear *a, const Linear *b, int64_t *out); // whether a = b * a constant
// The largest n of any `y % n` in it that changes with the iterations of the loop at `depth`, or 1.
int64_t linear_period(const Linear *x, int depth);

// Whether it depends only on the iteration of the loop at `depth`, in a way that comes round after
// `iterations`: one run of that loop then carries on where another left off.
bool linear_comes_round(const Linear *x, int depth, int64_t iterations);

// When two expressions are evaluated: the second comes `iterations` later in the loop around both
// whose body is `depth` regions deep. Zeroed, both are evaluated in one run of a block.
typedef struct {
  int depth;
  Range iterations;
} Apart;
int region_depth(Op op); // of the block that holds it

// Whether [a, a + a_size) and [b, b + b_size) are proved to have nothing in common.
bool linear_disjoint(const Linear *a, int64_t a_size, const Linear *b, int64_t b_size, Apart apart);
bool linear_equal(const Linear *a, const Linear *b, Apart apart); // proved so

Range loop_iterations(Linears *linears, Op loop); // of an scf.for

#endif
