// Removes tensor ops that change nothing, or that their user can do for free. No value changes.
// The driver also applies the dialect's folds.
#include "common/checks.h"
#include "passes/passes.h"
#include "tensor/tensor.h"

// pto-resolve-conflicts puts back the copies that are needed.
static bool drop(Rewrite *r, Op op) {
  replace_op(r->builder, op, VALUES(source_of(op)));
  return true;
}

static bool drop_unit_factor(Rewrite *r, Op op) {
  Op constant = value_def(tensor_binary_rhs(op));
  Attr factor = is_arith_constant(constant) ? arith_constant_value(constant) : (Attr){0};
  return factor.ptr && mlirAttributeIsAFloat(factor) && mlirFloatAttrGetValueDouble(factor) == 1 &&
         drop(r, op);
}

static bool absorb_transpose(Rewrite *r, Op matmul) {
  int rank = value_shape(op_result(matmul, 0)).rank;
  for (int side = 0; side < 2; side++) {
    Op transpose = value_def(op_operand(matmul, side));
    const char *flag = side ? "b_trans" : "a_trans";
    if (transposed_axis(transpose, rank - 2) != rank - 1) continue;
    op_set_attr(matmul, flag, attr_flag(r->builder, !op_has_attr(matmul, flag)));
    set_operand(r->builder, matmul, side, source_of(transpose));
    return true;
  }
  return false;
}

// A matmul that reads its operands in place widens them as it goes.
static bool absorb_widening(Rewrite *r, Op matmul) {
  for (int side = 0; side < 2 && !r->target->staged; side++) {
    Value operand = op_operand(matmul, side);
    Op cast = value_def(operand);
    if (!is_tensor_cast(cast) || !type_is(value_shape(operand).elem, PTO_F32) ||
        !element_in(value_shape(source_of(cast)).elem, 1 << PTO_F16 | 1 << PTO_BF16))
      continue;
    op_set_attr(matmul, "mixed", attr_flag(r->builder, true));
    set_operand(r->builder, matmul, side, source_of(cast));
    return true;
  }
  return false;
}

static bool join_reshapes(Rewrite *r, Op op) {
  Op inner = value_def(source_of(op));
  if (!is_tensor_reshape(inner) || given_valid(op).count || given_valid(inner).count ||
      !shape_is_static(value_shape(source_of(inner))))
    return false;
  set_operand(r->builder, op, TENSOR_RESHAPE_SOURCE, source_of(inner));
  return true;
}

bool simplify_tensors(Pass *pass) {
  static const Pattern patterns[] = {
      {TENSOR_COPY, drop},
      {TENSOR_MUL, drop_unit_factor},
      {TENSOR_DIV, drop_unit_factor},
      {TENSOR_RESHAPE, join_reshapes},
      {TENSOR_MATMUL, absorb_transpose},
      {TENSOR_MATMUL, absorb_widening},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
