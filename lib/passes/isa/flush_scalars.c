// A scalar store stays in its core's cache. So a function that makes one ends by writing that back.
#include "ops/func.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

bool flush_scalars(Pass *pass) {
  Builder *b = pass->builder;
  FOR_OPS(func, op_body(pass->module, 0)) {
    if (!is_func_func(func)) continue;
    bool is_dirty = false;
    FOR_NESTED(op, func) {
      is_dirty |= is_pto_store_scalar(op) && ptr_read(value_type(isa_operand(op, "ptr")), NULL);
      if (SAME(op_parent(op), func) && is_pto_cacheinvalid(op) && !op_operand_count(op))
        is_dirty = false;
    }
    if (!is_dirty || target_is_host(pass->target)) continue;
    build_before(b, block_terminator(op_body(func, 0)));
    build_barrier(b, PIPE_ALL);
    BUILD(b, "pto.cmo.cacheinvalid",
          .attrs = ATTRS({"space", enum_get(b->context, ENUM_SPACE, SPACE_GM)}));
    BUILD(b, "pto.fence.barrier_all",
          .attrs = ATTRS({"scope", enum_get(b->context, ENUM_FENCE, 0)}));
  }
  return true;
}
