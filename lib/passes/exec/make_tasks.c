// Turns calls into tasks, each shared among as many blocks as its grid and the target allow, and
// gives every loop that submits tasks a scope, so that workspace is reused from trip to trip.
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
  if (op_is(value_def(blocks), "arith.minsi") && !value_name(blocks))
    value_set_name(blocks, "blocks");
  return blocks;
}

static void open_scopes(Builder *b, Op task) {
  for (Op loop = op_enclosing(task, "scf.for"); loop.ptr; loop = op_enclosing(loop, "scf.for")) {
    if (op_is(block_first(op_body(loop, 0)), "pto_exec.scope")) return;
    build_at_start(b, op_body(loop, 0));
    BUILD(b, "pto_exec.scope");
  }
}

static bool submit(Rewrite *r, Op call) {
  if (op_enclosing(call, "pto_block.kernel").ptr) return false;
  Builder *b = r->builder;
  Op kernel = mlirSymbolTableLookup(*(MlirSymbolTable *)r->data,
                                    string_ref(op_string_attr(call, "callee")));
  if (!op_is(kernel, "pto_block.kernel"))
    return op_error(call, "names a kernel outside the top module") || rewrite_fail(r);
  Value blocks = block_count(b, r->target, call, kernel_grid(kernel));
  Values groups[TASK_BLOCKS + 1] = {[TASK_BLOCKS] = values_at(&blocks, 1)};
  for (int group = READS; group <= SCALARS; group++)
    groups[group] = group_values(b->arena, op_group(call, group));
  open_scopes(b, BUILD(b, "pto_exec.task", .groups = {groups, COUNT(groups)},
                       .attrs = ATTRS({"callee", op_attr(call, "callee")},
                                      {KEY_ATTR, op_attr(call, KEY_ATTR)},
                                      {MERGED_ATTR, op_attr(call, MERGED_ATTR)},
                                      {GRID_ATTR, op_attr(call, GRID_ATTR)})));
  erase_op(b, call);
  return true;
}

// The orchestration interface holds a size in 32 bits.
static void guard_sizes(Builder *b, Op op) {
  build_before(b, op);
  for (int i = op_is(op, "pto_exec.reshape"); i < op_operand_count(op); i++) {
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
    if (op_is(op, "pto_exec.alloc") || op_is(op, "pto_exec.reshape"))
      guard_sizes(pass->builder, op);
  static const Pattern patterns[] = {{"pto_block.call", submit}};
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = apply_patterns(pass, patterns, COUNT(patterns), &symbols);
  mlirSymbolTableDestroy(symbols);
  return ok;
}
