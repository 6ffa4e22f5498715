// Removes tensor ops that change nothing, or that their user can do for free. No value changes.
#include "common/checks.h"
#include "passes/passes.h"
#include "tensor/tensor.h"

static bool forward(Rewrite *r, Op op, Value value) {
  if (!SAME(value_type(value), value_type(op_result(op, 0)))) return false;
  replace_op(r->builder, op, VALUES(value));
  return true;
}

// The op that made the first operand, if it is of the same kind.
static Op repeated(Op op) {
  Op inner = value_def(op_operand(op, 0));
  return op_is(inner, op_name(op)) ? inner : (Op){0};
}

static bool swaps(Op transpose, int64_t a, int64_t b) {
  int64_t axes[2];
  return op_is(transpose, "pto_tensor.transpose") && op_ints_attr(transpose, "axes", axes, 2) &&
         ((axes[0] == a && axes[1] == b) || (axes[0] == b && axes[1] == a));
}

// pto-resolve-conflicts puts back the copies that are needed.
static bool drop_copy(Rewrite *r, Op op) { return forward(r, op, op_operand(op, 0)); }

static bool cancel_transposes(Rewrite *r, Op op) {
  int64_t axes[2];
  op_ints_attr(op, "axes", axes, 2);
  if (axes[0] == axes[1]) return forward(r, op, op_operand(op, 0));
  return swaps(repeated(op), axes[0], axes[1]) && forward(r, op, op_operand(repeated(op), 0));
}

static bool absorb_transpose(Rewrite *r, Op matmul) {
  int rank = value_shape(op_result(matmul, 0)).rank;
  for (int side = 0; side < 2; side++) {
    Op transpose = value_def(op_operand(matmul, side));
    const char *flag = side ? "b_trans" : "a_trans";
    if (!swaps(transpose, rank - 2, rank - 1)) continue;
    op_set_attr(matmul, flag, attr_flag(r->builder, !op_has_attr(matmul, flag)));
    set_operand(r->builder, matmul, side, op_operand(transpose, 0));
    return true;
  }
  return false;
}

// A product that reads its factors in place widens them as it goes.
static bool absorb_widening(Rewrite *r, Op matmul) {
  for (int side = 0; side < 2 && !r->target->staged; side++) {
    Value factor = op_operand(matmul, side);
    Op cast = value_def(factor);
    if (!op_is(cast, "pto_tensor.cast") || !type_is(value_shape(factor).elem, PTO_F32) ||
        !element_in(value_shape(op_operand(cast, 0)).elem, 1 << PTO_F16 | 1 << PTO_BF16))
      continue;
    op_set_attr(matmul, "mixed", attr_flag(r->builder, true));
    set_operand(r->builder, matmul, side, op_operand(cast, 0));
    return true;
  }
  return false;
}

static bool join_reshapes(Rewrite *r, Op op) {
  if (op_operand_count(op) > 1) return false;
  if (forward(r, op, op_operand(op, 0))) return true;
  Op inner = repeated(op);
  if (!inner.ptr || op_operand_count(inner) > 1 ||
      !shape_is_static(value_shape(op_operand(inner, 0))))
    return false;
  set_operand(r->builder, op, 0, op_operand(inner, 0));
  return true;
}

// Widening a float is exact, so what is then made of it can be made of the original.
static bool skip_widening(Rewrite *r, Op op) {
  Op inner = repeated(op);
  return inner.ptr && type_is_float(value_shape(op_operand(inner, 0)).elem) &&
         type_is(value_shape(op_result(inner, 0)).elem, PTO_F32) &&
         forward(r, op, op_operand(inner, 0));
}

static bool drop_unit_factor(Rewrite *r, Op op) {
  Op constant = value_def(op_operand(op, 1));
  Attr factor = op_is(constant, "arith.constant") ? op_attr(constant, "value") : (Attr){0};
  return factor.ptr && mlirAttributeIsAFloat(factor) && mlirFloatAttrGetValueDouble(factor) == 1 &&
         forward(r, op, op_operand(op, 0));
}

static bool drop_whole_slice(Rewrite *r, Op op) {
  for (int i = 1; i < op_operand_count(op); i++)
    if (!value_is(op_operand(op, i), 0)) return false;
  return !op_group(op, PART_VALID).count && forward(r, op, op_operand(op, 0));
}

bool simplify_tensors(Pass *pass) {
  static const Pattern patterns[] = {
      {"pto_tensor.copy", drop_copy},          {"pto_tensor.transpose", cancel_transposes},
      {"pto_tensor.matmul", absorb_transpose}, {"pto_tensor.reshape", join_reshapes},
      {"pto_tensor.cast", skip_widening},      {"pto_tensor.mul", drop_unit_factor},
      {"pto_tensor.div", drop_unit_factor},    {"pto_tensor.slice", drop_whole_slice},
      {"pto_tensor.matmul", absorb_widening},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
