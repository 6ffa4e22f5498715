// Rewrites each pto_block.kernel as a function of the ISA, with the arguments that exec.h
// describes. Its grid becomes a loop over one block's share of the points.
#include "common/rows.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/block/callers.h"
#include "passes/block/chains.h"
#include "passes/launch/lowering.h"
#include "passes/passes.h"
#include "support/text.h"
#include <string.h>

static bool lower_block(Lowering *l, Block block);

static Values lowered_scalars(Lowering *l, Group group) {
  ValueVec scalars = {0};
  for (int i = 0; i < group.count; i++)
    if (!is_tile(group_at(group, i)))
      VEC_PUSH(l->b->arena, &scalars, lowered(l, group_at(group, i)));
  return VALUES_OF(scalars);
}

static Group yielded_group(Op op, int region) {
  return (Group){block_terminator(op_body(op, region)), 0, op_result_count(op)};
}

// A carried tile lives in one buffer: its initial value's, unless something else needs that.
static void house_carried_tile(Lowering *l, Op loop, int i) {
  Value initial = for_initial(loop, i), carried = for_carried(loop, i), home = lowered(l, initial);
  Op def = value_def(initial);
  Block made_in = def.ptr ? op_block(def) : mlirBlockArgumentGetOwner(initial);
  if (!value_only_user(initial).ptr || !SAME(made_in, op_block(loop))) {
    home = allocate_like(l, initial);
    copy_tile(l, lowered(l, initial), home);
  }
  set_lowered(l, carried, home);
  set_lowered(l, op_result(loop, i), home);
  Op update = value_only_user(carried); // may work in place
  if (math_is(update, MATH_BINARY) && SAME(op_result(update, 0), yielded(loop, 0, i)) &&
      SAME(op_operand(update, 0), carried))
    set_lowered(l, op_result(update, 0), home);
}

// One carried tile may be yielded as another, so all are read before any is written.
static void store_carried_tiles(Lowering *l, Op loop) {
  int count = op_result_count(loop);
  Value *next = ARENA_NEW(l->b->arena, Value, count);
  for (int i = 0; i < count; i++) {
    Value tile = yielded(loop, 0, i);
    if (!is_tile(tile) || SAME(lowered(l, tile), lowered(l, op_result(loop, i)))) continue;
    next[i] = count > 1 ? allocate_like(l, tile) : lowered(l, tile);
    if (count > 1) copy_tile(l, lowered(l, tile), next[i]);
  }
  for (int i = 0; i < count; i++)
    if (next[i].ptr) copy_tile(l, next[i], lowered(l, op_result(loop, i)));
}

static bool lower_loop(Lowering *l, Op loop) {
  int count = op_result_count(loop);
  for (int i = 0; i < count; i++)
    if (is_tile(op_result(loop, i))) house_carried_tile(l, loop, i);
  Values bounds = lowered_scalars(l, (Group){loop, 0, 3});
  Op copy = build_for(l->b, bounds.at[0], bounds.at[1], bounds.at[2],
                      lowered_scalars(l, (Group){loop, 3, count}));
  set_lowered(l, for_index(loop), for_index(copy));
  value_set_name(for_index(copy), value_name(for_index(loop)));
  for (int i = 0, kept = 0; i < count; i++) {
    if (is_tile(op_result(loop, i))) continue;
    set_lowered(l, for_carried(loop, i), for_carried(copy, kept));
    set_lowered(l, op_result(loop, i), op_result(copy, kept++));
  }
  if (!lower_block(l, op_body(loop, 0))) return false;
  store_carried_tiles(l, loop);
  build_yield(l->b, lowered_scalars(l, yielded_group(loop, 0)));
  return true;
}

static bool lower_branch(Lowering *l, Op branch) {
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(branch); i++)
    VEC_PUSH(l->b->arena, &types, value_type(op_result(branch, i)));
  bool with_else = op_body(branch, 1).ptr;
  Op copy = build_if(l->b, lowered(l, op_operand(branch, 0)), TYPES_OF(types), with_else);
  for (int arm = 0; arm <= with_else; arm++) {
    if (!lower_block(l, op_body(branch, arm))) return false;
    build_yield(l->b, lowered_scalars(l, yielded_group(branch, arm)));
  }
  for (int i = 0; i < op_result_count(branch); i++)
    set_lowered(l, op_result(branch, i), op_result(copy, i));
  return true;
}

static void lower_require(Lowering *l, Op op) {
  build_check(l, lowered(l, op_operand(op, 0)), op_string_attr(op, "message"),
              lowered_scalars(l, (Group){op, 1, op_operand_count(op) - 1}));
}

bool lower_scalar_op(Lowering *l, Op op) {
  if (op_is(op, "pto_exec.require")) return lower_require(l, op), true;
  if (!op_in_dialect(op, "arith")) return op_error(op, "is not supported in a kernel");
  Values operands = lowered_scalars(l, (Group){op, 0, op_operand_count(op)});
  Op copy = mlirRewriterBaseClone(l->b->rewriter, op);
  mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
  for (int i = 0; i < op_result_count(op); i++)
    set_lowered(l, op_result(op, i), op_result(copy, i));
  return true;
}

static bool lower_scalar_load(Lowering *l, Op op) {
  const Global *global = map_get(&l->globals, op_operand(op, 0).ptr);
  Value offset = index_const(l->b, 0), scalar = op_result(op, 0);
  for (int d = 0; d < op_operand_count(op) - 1; d++)
    offset = index_add(l->b, offset,
                       index_mul(l->b, lowered(l, op_operand(op, 1 + d)), global->strides[d]));
  set_lowered(l, scalar,
              BUILD_VALUE(l->b, "pto.load_scalar", value_type(scalar),
                          .operands = VALUES(global->pointer, offset)));
  return true;
}

void build_check(Lowering *l, Value holds, const char *message, Values values) {
  Builder *b = l->b;
  if (value_is(holds, true)) return;
  Type i64 = dtype_type(b->context, PTO_I64);
  build_if(b, build_compare(b, CMP_EQ, holds, build_int(b, bool_type(b), 0)), (Types){0}, false);
  const char *at = message, *line = loc_position(b->arena, b->loc);
  for (size_t i = 0; i == 0 || i < values.len; i++) {
    Text format = {.arena = b->arena};
    for (const char *c = line; i == 0 && c && *c; c++)
      text_printf(&format, *c == '%' ? "%%%%" : "%c", *c);
    if (i == 0 && line) text_printf(&format, ": ");
    for (bool placed = false; *at && !(placed && strncmp(at, "{}", 2) == 0); at++) {
      if (strncmp(at, "{}", 2) == 0) text_printf(&format, "%%ld"), placed = true, at++;
      else text_printf(&format, *at == '%' ? "%%%%" : "%c", *at);
    }
    if (!*at) text_printf(&format, "\n");
    Value shown = i < values.len ? values.at[i] : index_const(b, 0);
    shown = BUILD_VALUE(b, "arith.index_cast", i64, .operands = VALUES(shown));
    BUILD(b, "pto.print", .operands = VALUES(shown),
          .attrs = ATTRS({"format", attr_string(b, text_string(&format))},
                         {DIAGNOSTIC_ATTR, attr_flag(b, true)}));
  }
  BUILD(b, "pto.trap");
  build_yield(b, NO_VALUES);
}

// Buffers are a kernel's arguments, and tiles come from tile ops and loops.
static bool check_results(Op op) {
  for (int i = 0; i < op_result_count(op); i++) {
    Type type = value_type(op_result(op, i));
    if (mlirTypeIsAShaped(type) ||
        (type_is_tile(type) && !op_in_dialect(op, "pto_tile") && !op_is(op, "scf.for")))
      return op_error(op, "cannot give %s in a kernel", type_text(type).s);
  }
  return true;
}

static bool lower_op(Lowering *l, Op op) {
  l->b->loc = loc_named(op_loc(op), NULL);
  if (is_caller_op(op) && !l->target->staged) return lower_caller_op(l, op);
  if (!check_results(op)) return false;
  if (op_is(op, "scf.for")) return lower_loop(l, op);
  if (op_is(op, "scf.if")) return lower_branch(l, op);
  if (op_is(op, "memref.load")) return lower_scalar_load(l, op);
  return op_in_dialect(op, "pto_tile") ? lower_tile_op(l, op) : lower_scalar_op(l, op);
}

static bool lower_block(Lowering *l, Block block) {
  Chains chains = {.l = l};
  FOR_OPS(op, block) {
    if (op_is(op, "scf.yield") || op_is(op, "pto_tile.grid") || op_is(op, "pto_tile.core") ||
        chains_take(&chains, op))
      continue;
    if (!lower_op(l, op)) return false;
  }
  chains_finish(&chains);
  return true;
}

static Value named(Value value, const char *name) {
  if (!op_is(value_def(value), "arith.constant") && !value_name(value)) value_set_name(value, name);
  return value;
}

// Starts the code that runs for each of a block's points, which are consecutive. Gives the point.
static Value open_share(Builder *b, Value points, Value block, Value blocks) {
  Value zero = index_const(b, 0), one = index_const(b, 1);
  if (value_is(points, 1)) {
    build_if(b, index_is_equal(b, block, zero), (Types){0}, false);
    return zero;
  }
  Value first = named(index_div(b, index_mul(b, points, block), blocks), "first");
  Value end = named(index_div(b, index_mul(b, points, index_add(b, block, one)), blocks), "end");
  return named(for_index(build_for(b, first, end, one, NO_VALUES)), "point");
}

// The last axis varies fastest.
static bool lower_grid(Lowering *l, Op grid, Value block, Value blocks) {
  Builder *b = l->b;
  Value points = index_const(b, 1), counts[PTO_MAX_RANK];
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    counts[axis] = index_ceil_div(b, lowered(l, grid_extent(grid, axis)),
                                  index_const(b, grid_step(grid, axis)));
    points = index_mul(b, points, counts[axis]);
  }
  Value point = open_share(b, named(points, "points"), block, blocks);
  for (int axis = grid_rank(grid); axis--;) {
    Value step = index_const(b, grid_step(grid, axis));
    Value offset = index_mul(b, axis ? index_rem(b, point, counts[axis]) : point, step);
    Value size = index_min(b, index_sub(b, lowered(l, grid_extent(grid, axis)), offset), step);
    set_lowered(l, grid_offset(grid, axis), named(offset, value_name(grid_offset(grid, axis))));
    set_lowered(l, grid_size(grid, axis), named(size, value_name(grid_size(grid, axis))));
    if (axis) point = index_div(b, point, counts[axis]);
  }
  if (!lower_block(l, op_body(grid, 0))) return false;
  build_yield(b, NO_VALUES);
  return true;
}

static Value add_argument(Builder *b, Op func, Type type, const char *name) {
  return mlirBlockAddArgument(op_body(func, 0), type, loc_named(b->loc, name));
}

static void lower_argument(Lowering *l, Op func, Value argument) {
  Builder *b = l->b;
  Type type = value_type(argument);
  const char *name = value_name(argument);
  if (!type_is_buffer(type)) return set_lowered(l, argument, add_argument(b, func, type, name));
  Global *global = ARENA_NEW(b->arena, Global, 1);
  Shape shape = shape_of(type);
  int64_t strides[PTO_MAX_RANK];
  buffer_strides(type, strides);
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] != DYNAMIC) global->sizes[d] = index_const(b, shape.dims[d]);
    if (strides[d] != DYNAMIC) global->strides[d] = index_const(b, strides[d]);
  }
  global->pointer = add_argument(b, func, ptr_get(stored_element(shape.elem)), name);
  AbiSlots slots = buffer_abi(type);
  FOR_EACH(slot, slots) {
    if (slot->kind == ABI_POINTER) continue;
    bool size = slot->kind == ABI_SIZE;
    const char *full_name = arena_printf(b->arena, "%s_%s%d", name ? name : "global",
                                         size ? "size" : "stride", slot->axis);
    (size ? global->sizes : global->strides)[slot->axis] =
        add_argument(b, func, index_type(b), full_name);
  }
  map_put(b->arena, &l->globals, argument.ptr, global);
}

static bool lower_kernel(Builder *b, const Target *target, Op kernel) {
  Lowering l = {.b = b, .target = target};
  KernelKind kind = kernel_is_cube(kernel) ? KERNEL_CUBE : KERNEL_VECTOR;
  build_before(b, kernel);
  Op func = build_func(
      b, op_string_attr(kernel, "sym_name"), (Types){0},
      ATTRS({KERNEL_KIND_ATTR, attr_kernel_kind(b, target->staged ? kind : KERNEL_ANY)}));
  Block body = op_body(kernel, 0);
  for (int i = 0; i < block_arg_count(body); i++) lower_argument(&l, func, block_arg(body, i));
  Value block = add_argument(b, func, index_type(b), "block");
  Value blocks = add_argument(b, func, index_type(b), "blocks");
  func_update_type(b, func, (Types){0});
  if (!lower_block(&l, body)) return false; // its constants
  b->loc = op_loc(kernel);
  Op grid = kernel_grid(kernel);
  if (op_is(grid, "pto_tile.core") ? !lower_core(&l, grid, VALUES(block, blocks))
                                   : grid.ptr && !lower_grid(&l, grid, block, blocks))
    return false;
  BUILD(b, "func.return");
  erase_op(b, kernel);
  return true;
}

bool lower_kernels(Pass *pass) {
  OpVec calls = ops_named(pass->builder->arena, pass->module, "pto_block.call");
  FOR_EACH(call, calls)
    if (!op_enclosing(*call, "pto_block.kernel").ptr)
      return op_error(*call, "is not yet a task; run pto-block-to-exec first");
  FOR_OPS(op, op_body(pass->module, 0))
    if (op_is(op, "pto_block.kernel") && !lower_kernel(pass->builder, pass->target, op))
      return false;
  return true;
}
