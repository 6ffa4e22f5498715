// Turns calls into tasks, each shared among as many blocks as its grid and the target allow, and
// gives every loop that submits tasks a scope, so that workspace is reused by each iteration.
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "tile/tile.h"

enum { BLOCKS_PER_THREAD = 16 };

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
  // A second round of blocks would share the cube cores less evenly. Parts differ in their number.
  bool by_cores = target->staged && kernel_is_cube(op_parent(grid)) &&
                  !proven_at_most(points, chip_of(target)->clusters / 2);
  Value most = by_cores ? build_exec_threads(b, index_type(b)) : index_const(b, target->max_blocks);
  // The host's points of vector work are short and alike, so each block takes a run of them.
  if (!target->staged && !has_matmul(grid) && !kernel_has_calls(op_parent(grid)) &&
      !proven_at_most(points, BLOCKS_PER_THREAD))
    most = index_min(
        b, most,
        index_mul(b, build_exec_threads(b, index_type(b)), index_const(b, BLOCKS_PER_THREAD)));
  Value blocks = index_min(b, points, most);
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

// Moves the arithmetic that gives a value before `anchor`, which is in the same block as its user.
// False if something else gives it.
static bool hoist_size(Value value, Op anchor) {
  Op op = value_def(value);
  if (!op.ptr || !SAME(op_block(op), op_block(anchor)) || mlirOperationIsBeforeInBlock(op, anchor))
    return true;
  bool pure =
      is_arith_constant(op) || is_arith_muli(op) || is_arith_minsi(op) || is_exec_threads(op);
  for (int i = 0; pure && i < op_operand_count(op); i++)
    pure = hoist_size(op_operand(op, i), anchor);
  if (pure) mlirOperationMoveBefore(op, anchor);
  return pure;
}

// Allocations that adjoin are made at once. One of unknown size waits for the checks before it.
static void gather_allocations(Block block) {
  Op first = {0}, last = {0};
  bool checked = false;
  FOR_OPS(op, block) {
    checked |= is_exec_require(op);
    if (!is_exec_alloc(op)) continue;
    bool joins = first.ptr && (!checked || !op_operand_count(op));
    for (int i = 0; joins && i < op_operand_count(op); i++)
      joins = hoist_size(op_operand(op, i), first);
    if (joins) mlirOperationMoveAfter(op, last);
    else first = op, checked = false;
    last = op;
  }
}

// The orchestration interface holds a size in 32 bits.
static void guard_sizes(Builder *b, Op op, Op anchor) {
  build_before(b, anchor);
  build_like(b, op);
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
    for (int i = 0; i < op_region_count(op) && !is_block_kernel(op); i++)
      if (!op_enclosing(op, BLOCK_KERNEL).ptr) gather_allocations(op_body(op, i));
  Op anchor = {0};
  FOR_NESTED(op, pass->module) {
    if (!anchor.ptr) anchor = op;
    bool in_stages = pass->target->staged && op_enclosing(op, BLOCK_KERNEL).ptr;
    if ((is_exec_alloc(op) || is_exec_reshape(op)) && !in_stages)
      guard_sizes(pass->builder, op, anchor);
    if (!is_exec_alloc(op) || !is_exec_alloc(op_next(op))) anchor = (Op){0};
  }
  static const Pattern patterns[] = {{BLOCK_CALL, submit}};
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = apply_patterns(pass, patterns, COUNT(patterns), &symbols);
  mlirSymbolTableDestroy(symbols);
  FOR_NESTED(op, pass->module)
    if (is_scf_for(op) || is_scf_while(op)) open_scope(pass->builder, op);
  return ok;
}
