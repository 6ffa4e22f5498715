// A view is a value, but expansion reads its buffer only where the view is used. This copies each
// view whose buffer may be written before then.
#include "analysis/effects.h"
#include "exec/exec.h"
#include "passes/passes.h"
#include "tensor/tensor.h"

// The last op in `block` that reads the storage behind `value`, or `last` if that comes later.
static Op last_reader(Value value, Block block, Op last) {
  FOR_USES(use, value) {
    Op user = use_owner(use), place = op_ancestor_in(user, block);
    if (is_tensor_extent(user)) continue;
    if (mlirOperationIsBeforeInBlock(last, place)) last = place;
    if (is_tensor_slice(user) || is_tensor_reshape(user))
      last = last_reader(op_result(user, 0), block, last);
  }
  return last;
}

static bool conflicts(Op view) {
  Value root = buffer_root(source_of(view));
  Op last = last_reader(op_result(view, 0), op_block(view), view);
  for (Op op = view; !SAME(op, last);) {
    op = op_next(op);
    if (writes_buffer(op, root)) return true;
  }
  return false;
}

bool resolve_conflicts(Pass *pass) {
  Builder *b = pass->builder;
  OpVec views = ops_named(b->arena, pass->module, TENSOR_VIEW);
  FOR_EACH(view, views) {
    if (!conflicts(*view)) continue;
    Value value = op_result(*view, 0);
    build_after(b, *view);
    Value copy = build_tensor_unary(b, TENSOR_COPY, value_type(value), .source = value);
    replace_uses(b, value, copy);
    set_operand(b, value_def(copy), 0, value);
  }
  return true;
}
