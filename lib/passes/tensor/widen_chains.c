// In a lossless function, a chain of additions, subtractions and multiplications of f16 tensors is
// computed in f32, so each of its values is rounded once. A lone op already is; one with a scalar
// ends the chain, as in PyPTO.
#include "passes/passes.h"
#include "passes/tensor/parts.h"

static bool is_link(Op op) {
  return (is_tensor_add(op) || is_tensor_sub(op) || is_tensor_mul(op)) &&
         dtype_id(op_result(op, 0)) == PTO_F16 && dtype_id(tensor_binary_lhs(op)) == PTO_F16 &&
         dtype_id(tensor_binary_rhs(op)) == PTO_F16;
}

static bool are_linked(Op op, Op other) {
  return is_link(other) && SAME(op_block(op), op_block(other));
}

static bool is_in_chain(Op op) {
  FOR_USES(use, op_result(op, 0))
    if (are_linked(op, use_owner(use))) return true;
  return are_linked(op, value_def(tensor_binary_lhs(op))) ||
         are_linked(op, value_def(tensor_binary_rhs(op)));
}

// `rounded` holds the casts that have replaced earlier links.
static Value unrounded(Parts p, const Map *rounded, Value x) {
  bool linked = map_get(rounded, x.ptr) && SAME(op_block(value_def(x)), op_block(p.whole));
  return linked ? source_of(value_def(x)) : part_cast(p, x, PTO_F32);
}

bool widen_chains(Pass *pass) {
  Builder *b = pass->builder;
  OpVec links = {0};
  Map rounded = {0};
  FOR_NESTED(op, pass->module)
    if (is_link(op) && op_has_attr(op_enclosing(op, FUNC_FUNC), LOSSLESS_ATTR) && is_in_chain(op))
      VEC_PUSH(b->arena, &links, op);
  FOR_EACH(op, links) {
    build_before(b, *op);
    Parts p = {b, *op, op_attr(*op, "tile")};
    Value lhs = unrounded(p, &rounded, tensor_binary_lhs(*op));
    Value rhs = unrounded(p, &rounded, tensor_binary_rhs(*op));
    Value result = part_cast(p, part_math(p, op_mnemonic(*op), VALUES(lhs, rhs)), PTO_F16);
    map_put(b->arena, &rounded, result.ptr, result.ptr);
    replace_op(b, *op, VALUES(result));
  }
  return true;
}
