// Makes each grid a kernel, which names the buffers that it reads and writes, and calls it.
#include "analysis/effects.h"
#include "block/block.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "passes/block/outline.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "tile/tile.h"

static int group_of(Value value, Op grid) {
  if (!type_is_buffer(value_type(value))) return SCALARS;
  FOR_NESTED(op, grid) {
    if (op_is(op, "pto_tile.store") && SAME(op_operand(op, 1), value)) return WRITES;
    Group writes = op_is(op, "pto_block.call") ? op_group(op, WRITES) : (Group){0};
    for (int i = 0; i < writes.count; i++)
      if (SAME(buffer_root(group_at(writes, i)), buffer_root(value))) return WRITES;
  }
  return READS;
}

bool fits_one_task(Arena *arena, Op op, int more_scalars) {
  int buffers = 0, scalars = more_scalars;
  ValueVec captured = captured_values(arena, op);
  FOR_EACH(value, captured) {
    Type type = value_type(*value);
    if (type_is_buffer(type)) buffers++;
    else if (mlirTypeIsAIndex(type) || type_is(type, PTO_I32) || type_is(type, PTO_F32)) scalars++;
    else return false;
  }
  return buffers <= PTO_MAX_TASK_TENSORS && scalars <= PTO_MAX_TASK_SCALARS;
}

// After the function, and the grid's label or else the last thing that it computes.
static const char *kernel_name(Arena *arena, Op func, Op grid) {
  const char *work = ops_named(arena, grid, "pto_block.call").len ? "loop" : "copy";
  FOR_NESTED(op, grid)
    if (op_in_dialect(op, "pto_tile") && op_result_count(op) && !op_is(op, "pto_tile.load"))
      work = loc_name(op_loc(op)) ? loc_name(op_loc(op)) : op_mnemonic(op);
  if (hint_label(grid, 0)) work = hint_label(grid, 0);
  return arena_printf(arena, "%.40s_%.40s", op_string_attr(func, "sym_name"), work);
}

static bool choose_core(const Target *target, Op grid, const char **out) {
  bool vector = false, cube = false;
  FOR_NESTED(op, grid) {
    if (!op_in_dialect(op, "pto_tile") || !op_result_count(op)) continue;
    int space = tile_of(op_result(op, 0)).space;
    if (space == NO_SPACE) return op_error(op, "has no memory space; run pto-assign-spaces");
    *(space == PTO_VEC ? &vector : &cube) = true;
  }
  *out = cube ? "cube" : "vector";
  return !(vector && cube && target->staged) ||
         op_error(grid, "mixes vector and matrix work, which %s does on different cores",
                  target->name);
}

// Makes the ops in a kernel use its arguments, and constants of its own.
static void isolate(Builder *b, Op kernel, Values operands) {
  Map inner = {0};
  for (int i = 0; i < (int)operands.len; i++) {
    Value argument = block_arg(op_body(kernel, 0), i);
    const char *name = value_name(operands.at[i]);
    value_set_name(argument, name                                     ? name
                             : mlirTypeIsAIndex(value_type(argument)) ? "extent"
                                                                      : "given");
    map_put(b->arena, &inner, operands.at[i].ptr, argument.ptr);
  }
  build_before(b, kernel_grid(kernel));
  FOR_NESTED(op, kernel)
    for (int i = 0; i < op_operand_count(op); i++) {
      Value value = op_operand(op, i), own = {map_get(&inner, value.ptr)};
      if (value_is_inside(value, kernel)) continue;
      if (!own.ptr) own = op_result(mlirRewriterBaseClone(b->rewriter, value_def(value)), 0);
      map_put(b->arena, &inner, value.ptr, own.ptr);
      set_operand(b, op, i, own);
    }
}

static bool outline(Builder *b, const Target *target, MlirSymbolTable symbols, Op func, Op grid) {
  const char *core;
  if (!choose_core(target, grid, &core)) return false;
  ValueVec captured = captured_values(b->arena, grid), operands = {0};
  Values groups[SCALARS + 1];
  TypeVec types = {0};
  for (int group = READS; group <= SCALARS; group++) {
    size_t first = operands.len;
    FOR_EACH(value, captured) {
      if (group_of(*value, grid) != group) continue;
      VEC_PUSH(b->arena, &operands, *value);
      VEC_PUSH(b->arena, &types, value_type(*value));
    }
    groups[group] = (Values){operands.at + first, operands.len - first};
  }

  build_before(b, func);
  b->loc = loc_named(op_loc(grid), NULL);
  Op kernel = BUILD(b, "pto_block.kernel", .regions = 1,
                    .attrs = ATTRS({"sym_name", attr_string(b, kernel_name(b->arena, func, grid))},
                                   {"core", attr_string(b, core)},
                                   {"reads", attr_int(b, (int64_t)groups[READS].len)},
                                   {"writes", attr_int(b, (int64_t)groups[WRITES].len)}));
  Block body = build_block(b, kernel, 0, TYPES_OF(types));
  mlirSymbolTableInsert(symbols, kernel); // renames it if the name is taken

  build_before(b, grid);
  BUILD(b, "pto_block.call", .groups = {groups, COUNT(groups)},
        .attrs = ATTRS({"callee", attr_symbol(b, op_string_attr(kernel, "sym_name"))},
                       {HINTS_ATTR, b->hints}));
  op_set_attr(grid, HINTS_ATTR, (Attr){0}); // they do not make two kernels differ
  mlirOperationRemoveFromParent(grid);
  mlirBlockAppendOwnedOperation(body, grid);
  isolate(b, kernel, VALUES_OF(operands));
  return true;
}

bool outline_grids(Pass *pass, OpVec grids) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  bool ok = true;
  FOR_EACH(grid, grids) {
    Op func = op_ancestor_in(*grid, op_body(pass->module, 0));
    if (ok && op_is(func, "func.func"))
      ok = outline(pass->builder, pass->target, symbols, func, *grid);
  }
  mlirSymbolTableDestroy(symbols);
  return ok;
}

bool partition(Pass *pass) {
  return outline_grids(pass, ops_named(pass->builder->arena, pass->module, "pto_tile.grid"));
}
