// On a5, a FIFO of whole tiles reaches only the first vector core, and the second would wait for
// ever. So vector code that has such a FIFO, and cannot tell the two apart, runs on the first
// alone.
#include "ops/arith.h"
#include "ops/func.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

static bool needs_guard(Op func, Op owner) {
  bool whole = false;
  FOR_NESTED(op, func) {
    if (is_pto_get_subblock_idx(op) || op_int_attr(op, "split", 0)) return false;
    whole |= op_has_attr(op, "split") && op_contains(owner, op);
  }
  return whole;
}

static void guard(Builder *b, Op owner) {
  Block body = op_body(owner, 0);
  Op end = block_terminator(body);
  if (end.ptr && op_operand_count(end)) return;
  OpVec ops = {0};
  FOR_OPS(op, body)
    if (!SAME(op, end)) VEC_PUSH(b->arena, &ops, op);
  build_before(b, ops.at[0]);
  Type word = dtype_type(b->context, PTO_I64);
  Value lane = BUILD_VALUE(b, "pto.get_subblock_idx", word, .operands = NO_VALUES);
  Value is_first =
      BUILD_VALUE(b, ARITH_CMPI, bool_type(b), .operands = VALUES(lane, build_int(b, word, 0)),
                  .attrs = ATTRS({"predicate", attr_int(b, 0)}));
  Op branch = build_if(b, is_first, (Types){0}, false);
  build_yield(b, NO_VALUES);
  FOR_EACH(op, ops) mlirOperationMoveBefore(*op, block_terminator(op_body(branch, 0)));
}

bool guard_lanes(Pass *pass) {
  if (target_is_host(pass->target) || !chip_of(pass->target)->joins_cores) return true;
  FOR_OPS(func, op_body(pass->module, 0)) {
    if (!is_func_func(func)) continue;
    OpVec owners = ops_named(pass->builder->arena, func, PTO_SECTION_VECTOR);
    if (isa_kernel_kind(func) == KERNEL_VECTOR) owners = (OpVec){&func, 1, 1};
    FOR_EACH(owner, owners)
      if (needs_guard(func, *owner)) guard(pass->builder, *owner);
  }
  return true;
}
