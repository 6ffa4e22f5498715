#include "passes/tensor/diagonals.h"
#include <math.h>

enum { DEEPEST = 8 }; // ops that are looked through

static const double negligible = -1e30; // beside any score of ordinary size

// ---- Finding one ----

// Whether it counts up along one axis, from a start that is added to `start` unless that is null.
static bool is_count(Builder *b, Value tensor, Value *start) {
  Op op = value_def(tensor);
  if (!is_tensor(tensor) || dtype_id(tensor) != PTO_I32) return false;
  if (is_tensor_reshape(op)) return is_count(b, source_of(op), start);
  if (!is_tensor_add(op) && !is_tensor_sub(op)) return is_tensor_iota(op);
  Value lhs = tensor_binary_lhs(op), rhs = tensor_binary_rhs(op);
  if (is_tensor_add(op) && !is_tensor(lhs)) SWAP(lhs, rhs);
  if (is_tensor(rhs) || !is_count(b, lhs, start)) return false;
  if (!start) return true;
  int64_t constant;
  Value step = value_constant(rhs, &constant)
                   ? index_const(b, constant)
                   : BUILD_VALUE(b, ARITH_INDEX_CAST, index_type(b), .operands = VALUES(rhs));
  *start = (is_tensor_add(op) ? index_add : index_sub)(b, *start, step);
  return true;
}

// ROWS or COLS, if that axis has all its elements; or else NO_AXIS.
static int only_axis(Value tensor) {
  Shape shape = value_shape(tensor);
  int found = NO_AXIS;
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] == 1) continue;
    if (found != NO_AXIS || d < shape.rank - 2) return NO_AXIS;
    found = d == shape.rank - 1 ? COLS : ROWS;
  }
  return found;
}

static Diagonal diagonal_of(Builder *b, Op choice) {
  Value counts[] = {tensor_choose_lhs(choice), tensor_choose_rhs(choice)}, starts[2];
  Predicate predicate = predicate_of(choice);
  if (predicate == IS_EQ || predicate == IS_NE || !is_count(b, counts[0], NULL) ||
      !is_count(b, counts[1], NULL) || only_axis(counts[0]) == NO_AXIS ||
      only_axis(counts[1]) != !only_axis(counts[0]))
    return (Diagonal){0};
  for (int i = 0; i < 2; i++) {
    Value *start = &starts[only_axis(counts[i])];
    *start = index_const(b, 0);
    is_count(b, counts[i], start);
  }
  bool below = (predicate == IS_LE || predicate == IS_LT) == (only_axis(counts[0]) == COLS);
  bool equal_is_below = (predicate == IS_LE || predicate == IS_GE) == below;
  Value offset = index_sub(b, starts[ROWS], starts[COLS]);
  return (Diagonal){choice, index_sub(b, offset, index_const(b, !equal_is_below)), below};
}

static Diagonal search(Builder *b, const Chain *chain, Value tensor, int depth) {
  Op op = value_def(tensor);
  if (!depth || !op.ptr || !map_get(&chain->ops, op.ptr)) return (Diagonal){0};
  Diagonal found = is_tensor_choose(op) ? diagonal_of(b, op) : (Diagonal){0};
  for (int i = 0; !found.choice.ptr && i < op_operand_count(op); i++)
    found = search(b, chain, op_operand(op, i), depth - 1);
  return found;
}

Diagonal find_diagonal(Builder *b, const Chain *chain, Value tensor) {
  return search(b, chain, tensor, DEEPEST);
}

// ---- What is known on one side of it ----

typedef struct {
  const Diagonal *diagonal;
  bool below;
  double vanishing; // the greatest score that has no weight
} Half;

static Value chosen(Half half, Op op, int depth);

// The one value that it has there, which any type holds exactly; or else NaN.
static double constant_in(Half half, Value value, int depth) {
  Op op = value_def(value);
  int64_t integer;
  if (!op.ptr || !depth--) return NAN;
  if (value_constant(value, &integer)) return (double)integer;
  if (is_arith_constant(op) && mlirAttributeIsAFloat(arith_constant_value(op)))
    return mlirFloatAttrGetValueDouble(arith_constant_value(op));
  Value from =
      is_tensor_full(op) || is_tensor_cast(op) ? op_operand(op, 0) : chosen(half, op, depth);
  double known = from.ptr ? constant_in(half, from, depth) : NAN;
  bool wide =
      from.ptr && element_in(element_of(value), 1 << PTO_F32 | 1 << PTO_BF16 | 1 << PTO_F16);
  return known == 0 || known == 1 || (wide && known <= negligible) ? known : NAN;
}

static Value chosen(Half half, Op op, int depth) {
  if (!is_tensor_choose(op)) return (Value){0};
  bool yes = half.below == half.diagonal->yes_below;
  if (!SAME(op, half.diagonal->choice)) {
    double lhs = constant_in(half, tensor_choose_lhs(op), depth);
    double rhs = constant_in(half, tensor_choose_rhs(op), depth);
    Predicate predicate = predicate_of(op);
    if (!(lhs >= 0 && rhs >= 0) || (predicate != IS_EQ && predicate != IS_NE)) return (Value){0};
    yes = (lhs == rhs) == (predicate == IS_EQ);
  }
  return yes ? tensor_choose_yes(op) : tensor_choose_no(op);
}

Value chosen_beside(const Diagonal *diagonal, bool below, Op op) {
  return chosen((Half){diagonal, .below = below}, op, DEEPEST);
}

// What is added to such a value, or a scale of it, is taken to be of an ordinary size.
static bool vanishes(Half half, Value value, int depth) {
  Op op = value_def(value);
  if (!op.ptr || !depth--) return false;
  if (constant_in(half, value, DEEPEST) <= half.vanishing) return true;
  if (is_tensor_add(op))
    return vanishes(half, tensor_binary_lhs(op), depth) ||
           vanishes(half, tensor_binary_rhs(op), depth);
  if (is_tensor_mul(op) || is_tensor_div(op)) {
    Op factor = value_def(tensor_binary_rhs(op));
    double size = is_arith_constant(factor) && mlirAttributeIsAFloat(arith_constant_value(factor))
                      ? mlirFloatAttrGetValueDouble(arith_constant_value(factor))
                      : 0;
    return size > 1e-6 && size < 1e6 && vanishes(half, tensor_binary_lhs(op), depth);
  }
  Value from =
      is_tensor_cast(op) && dtype_id(value) == PTO_F32 ? source_of(op) : chosen(half, op, depth);
  return from.ptr && vanishes(half, from, depth);
}

// A row that has nothing below the diagonal would share its weight among finite scores.
bool vanishes_above(const Diagonal *diagonal, Value tensor) {
  if (!diagonal->choice.ptr) return false;
  double vanishing = proven_at_least(diagonal->offset, 0) ? negligible : -INFINITY;
  return vanishes((Half){diagonal, false, vanishing}, tensor, DEEPEST);
}
