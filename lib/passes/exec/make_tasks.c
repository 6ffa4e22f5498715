// Turns calls into tasks, each shared among as many blocks as its grid and the target allow, and
// gives every loop that submits tasks a scope, so that workspace is reused by each iteration.
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "tile/tile.h"

static Value block_count(Builder *b, const Target *target, Op call, Op grid) {
  Value points = index_const(b, 1), zero = index_const(b, 0);
  if (!grid.ptr) return zero;
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    Value extent = grid_extent(grid, axis);
    int64_t constant;
    extent = value_constant(extent, &constant) ? index_const(b, constant)
                                               : op_operand(call, value_index(extent));
    Value step = index_const(b, grid_step(grid, axis));
    points = index_mul(b, points, index_ceil_div(b, index_max(b, extent, zero), step));
  }
  Value blocks = index_min(b, points, index_const(b, target->max_blocks));
  if (is_arith_minsi(value_def(blocks)) && !value_name(blocks)) value_set_name(blocks, "blocks");
  return blocks;
}

static bool submit(Rewrite *r, Op call) {
  if (op_enclosing(call, BLOCK_KERNEL).ptr) return false;
  Builder *b = r->builder;
  Op kernel =
      mlirSymbolTableLookup(*(MlirSymbolTable *)r->data, string_ref(block_call_callee(call)));
  if (!is_block_kernel(kernel))
    return op_error(call, "names a kernel outside the top module") || rewrite_fail(r);
  Values groups[SCALARS + 1];
  for (int group = READS; group <= SCALARS; group++)
    groups[group] = group_values(b->arena, op_group(call, group));
  Value blocks = block_count(b, r->target, call, kernel_task(kernel));
  Op task = build_submit(b, kernel, groups, blocks, NO_VALUES);
  static const char *const kept[] = {KEY_ATTR, MERGED_ATTR, GRID_ATTR};
  for (size_t i = 0; i < COUNT(kept); i++) op_set_attr(task, kept[i], op_attr(call, kept[i]));
  erase_op(b, call);
  return true;
}

// A buffer that the loop carries would end with the scope.
static void open_scope(Builder *b, Op loop) {
  for (int i = 0; i < op_result_count(loop); i++)
    if (type_is_buffer(value_type(op_result(loop, i)))) return;
  if (is_exec_scope(block_first(op_body(loop, 0))) || op_enclosing(loop, BLOCK_KERNEL).ptr) return;
  FOR_NESTED(op, loop) {
    if (!is_exec_submit(op) && !is_exec_alloc(op)) continue;
    build_at_start(b, op_body(loop, 0));
    build_exec_scope(b);
    return;
  }
}

// The orchestration interface holds a size in 32 bits.
static void guard_sizes(Builder *b, Op op) {
  build_before(b, op);
  for (int i = is_exec_reshape(op); i < op_operand_count(op); i++) {
    Value size = op_operand(op, i);
    build_require(b, index_is_at_least(b, size, 0), "a tensor cannot have the size {}",
                  VALUES(size));
    build_require(b, index_is_le(b, size, index_const(b, UINT32_MAX)),
                  "a size of {} is too large for a tensor", VALUES(size));
  }
}

bool make_tasks(Pass *pass) {
  FOR_OPS(op, op_body(pass->module, 0))
    if (is_host_function(op)) op_set_attr(op, ENTRY_ATTR, attr_flag(pass->builder, true));
  FOR_NESTED(op, pass->module)
    if (is_exec_alloc(op) || is_exec_reshape(op)) guard_sizes(pass->builder, op);
  static const Pattern patterns[] = {{BLOCK_CALL, submit}};
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = apply_patterns(pass, patterns, COUNT(patterns), &symbols);
  mlirSymbolTableDestroy(symbols);
  FOR_NESTED(op, pass->module)
    if (is_scf_for(op) || is_scf_while(op)) open_scope(pass->builder, op);
  return ok;
}
