// A target that does not stage matrix operands multiplies them where they lie. The loads, the
// product and perhaps the store of its result become one instruction, which is issued in the place
// of the last of them.
#include "ir/names.h"
#include "passes/block/lowering.h"

// Whether `last` follows `first` in its block, and nothing between them may write memory.
static bool reaches_unchanged(Op first, Op last) {
  Op op = op_next(first);
  while (op.ptr && !SAME(op, last) && !op_is(op, "pto_tile.store") && !op_region_count(op))
    op = op_next(op);
  return SAME(op, last);
}

static bool reads_in_place(Op matmul, Op last) {
  for (int i = MATMUL_LHS; i <= MATMUL_RHS; i++) {
    Value factor = op_operand(matmul, i);
    if (!op_is(value_def(factor), "pto_tile.load") || !value_only_user(factor).ptr ||
        !reaches_unchanged(value_def(factor), last))
      return false;
  }
  return true;
}

// The op that stands for the product: itself, or its store. Null if its factors must be loaded.
static Op last_op_of(Op matmul) {
  Op store = value_only_user(op_result(matmul, 0));
  if (op_is(store, "pto_tile.store") && value_is(op_operand(matmul, MATMUL_FIRST), true) &&
      op_is(value_def(op_operand(matmul, MATMUL_SUM)), "pto_tile.accumulator") &&
      reads_in_place(matmul, store))
    return store;
  return reads_in_place(matmul, matmul) ? matmul : (Op){0};
}

static Op product_beside(Op op) {
  if (op_is(op, "pto_tile.store")) op = value_def(op_operand(op, 0));
  else if (op_is(op, "pto_tile.load") || op_is(op, "pto_tile.accumulator"))
    op = value_only_user(op_result(op, 0));
  return op_is(op, "pto_tile.matmul") ? op : (Op){0};
}

static Value window_at(Lowering *l, Op op) {
  Access access;
  tile_access(op, &access);
  return window_of(l, &access);
}

static void issue(Lowering *l, Op matmul, Op last) {
  Builder *b = l->b;
  b->loc = loc_named(op_loc(matmul), NULL);
  Value lhs = window_at(l, value_def(op_operand(matmul, MATMUL_LHS)));
  Value rhs = window_at(l, value_def(op_operand(matmul, MATMUL_RHS)));
  if (!SAME(last, matmul))
    return (void)build_instr(b, "tgemm", VALUES(lhs, rhs), VALUES(window_at(l, last)), NO_ATTRS);
  Value sum = lowered(l, op_operand(matmul, MATMUL_SUM));
  build_if(b, lowered(l, op_operand(matmul, MATMUL_FIRST)), (Types){0}, true);
  build_instr(b, "tgemm", VALUES(lhs, rhs), VALUES(sum), NO_ATTRS);
  build_yield(b, NO_VALUES);
  build_instr(b, "tgemm.acc", VALUES(sum, lhs, rhs), VALUES(sum), NO_ATTRS);
  build_yield(b, NO_VALUES);
  set_lowered(l, op_result(matmul, 0), sum);
}

bool lower_in_product(Lowering *l, Op op) {
  Op matmul = l->target->staged ? (Op){0} : product_beside(op);
  Op last = matmul.ptr ? last_op_of(matmul) : matmul;
  if (!last.ptr) return false;
  if (!SAME(op, last)) return op_is(op, "pto_tile.load") || !SAME(last, matmul);
  issue(l, matmul, last);
  return true;
}
