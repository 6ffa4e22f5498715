// Building index arithmetic. What is known at compile time is folded; new values have no name.
#ifndef PTO_INDEX_INDEX_H
#define PTO_INDEX_INDEX_H

#include "index/facts.h"
#include "ir/build.h"
#include "ir/types.h"

static inline Value index_const(Builder *b, int64_t value) {
  return build_int(b, index_type(b), value);
}
Value index_add(Builder *b, Value x, Value y);
Value index_sub(Builder *b, Value x, Value y);
Value index_mul(Builder *b, Value x, Value y);
Value index_min(Builder *b, Value x, Value y);
Value index_max(Builder *b, Value x, Value y);
Value index_select(Builder *b, Value condition, Value yes, Value no);
// For x >= 0 and y > 0.
Value index_div(Builder *b, Value x, Value y);
Value index_rem(Builder *b, Value x, Value y);
Value index_ceil_div(Builder *b, Value x, Value y);

// Conditions.
Value index_is_equal(Builder *b, Value x, Value y);
Value index_is_le(Builder *b, Value x, Value y);
Value index_both(Builder *b, Value x, Value y);
Value index_either(Builder *b, Value x, Value y);
static inline Value index_is_at_least(Builder *b, Value x, int64_t bound) {
  return index_is_le(b, index_const(b, bound), x);
}

Value buffer_dim(Builder *b, Value buffer, int axis);
// Those of the sizes, which has one for each axis, that are dynamic in the shape.
Values dynamic_sizes(Arena *arena, Shape shape, const Value *sizes);
// The operand that gave a buffer's dynamic axis its size; null for an argument.
Value buffer_given_dim(Value buffer, int axis);

// The values of arith.cmpi's `predicate`.
enum { CMP_EQ, CMP_NE, CMP_SLT, CMP_SLE, CMP_SGT, CMP_SGE };
Value build_compare(Builder *b, int predicate, Value x, Value y);

#endif
