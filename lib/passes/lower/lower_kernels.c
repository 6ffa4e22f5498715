// Rewrites each pto_block.kernel as a function of the ISA, with the arguments that exec.h
// describes. A grid becomes a loop over one block's share of the points.
#include "common/rows.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/callers.h"
#include "passes/lower/chains.h"
#include "passes/lower/lowering.h"
#include "passes/passes.h"
#include "passes/tile/branches.h"
#include "passes/tile/residence.h"
#include "pto/attrs.h"
#include "support/text.h"
#include <string.h>

Values lowered_group(Lowering *l, Group group) {
  Value *values = ARENA_NEW(l->b->arena, Value, group.count);
  for (int i = 0; i < group.count; i++) values[i] = lowered(l, group_at(group, i));
  return values_at(values, group.count);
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
    shown = BUILD_VALUE(b, ARITH_INDEX_CAST, i64, .operands = VALUES(shown));
    BUILD(b, "pto.print", .operands = VALUES(shown),
          .attrs = ATTRS({"format", attr_string(b, text_string(&format))},
                         {DIAGNOSTIC_ATTR, attr_flag(b, true)}));
  }
  BUILD(b, "pto.trap");
  build_yield(b, NO_VALUES);
}

static bool lower_require(Lowering *l, Op op) {
  build_check(l, lowered(l, exec_require_condition(op)), exec_require_message(op),
              lowered_group(l, exec_require_values(op)));
  return true;
}

static bool lower_arith(Lowering *l, Op op) {
  if (mlirTypeIsAShaped(value_type(op_result(op, 0))))
    return op_error(op, "cannot give %s in a kernel", type_text(value_type(op_result(op, 0))).s);
  Values operands = lowered_group(l, (Group){op, 0, op_operand_count(op)});
  Op copy = mlirRewriterBaseClone(l->b->rewriter, op);
  mlirOperationSetOperands(copy, (intptr_t)operands.len, operands.at);
  for (int i = 0; i < op_result_count(op); i++)
    set_lowered(l, op_result(op, i), op_result(copy, i));
  return true;
}

// A kernel that was not split runs on the first vector core.
static bool lower_position(Lowering *l, Op op) {
  set_lowered(l, op_result(op, 0),
              is_tile_lane(op)          ? index_const(l->b, 0)
              : is_tile_block_index(op) ? l->block
                                        : l->blocks);
  return true;
}

// The cube may have a set of flags for each vector core.
static void use_flag(Lowering *l, bool signals, Pipe pipe, int64_t flag) {
  enum { SECOND_SET = 16 };
  Builder *b = l->b;
  for (int set = 0; set <= (l->cube && chip_of(l->target)->joins_cores); set++)
    BUILD(b, signals ? "pto.sync.set" : "pto.sync.wait",
          .attrs = ATTRS({"pipe", enum_get(b->context, ENUM_PIPE, (int)(signals ? pipe : PIPE_S))},
                         {"event_id", mlirIntegerAttrGet(dtype_type(b->context, PTO_I32),
                                                         flag + set * SECOND_SET)}));
}

// Each side and pipe has a flag.
static bool lower_sync(Lowering *l, Op op) {
  static const Pipe pipes[] = {PIPE_S, PIPE_MTE2, PIPE_MTE3, PIPE_FIX}; // by MemoryPipe
  use_flag(l, l->cube == (tile_sync_side(op) == SIDE_CUBE), pipes[tile_sync_pipe(op)],
           (int64_t)COUNT(pipes) * tile_sync_side(op) + tile_sync_pipe(op));
  return true;
}

// A task with stages has no syncs, so these take the same flags. With rings on the chip, a vector
// core's work may end in no store, so its vector pipe signals too.
static bool lower_semaphore(Lowering *l, Op op) {
  int64_t channel = op_int_attr(op, "channel", 0);
  use_flag(l, is_tile_signal(op), l->cube ? PIPE_FIX : PIPE_MTE3,
           2 * channel + tile_semaphore_side(op));
  if (l->has_rings && tile_semaphore_side(op) == SIDE_VECTOR)
    use_flag(l, is_tile_signal(op), PIPE_V, 2L * SEMAPHORE_CHANNELS + channel);
  return true;
}

static bool lower_empty(Lowering *l, Op op) { return place_result(l, op, false).ptr; }

static Lower *lowering_of(Op op) {
  // clang-format off
  static const struct {
    const char *name;
    Lower *lower;
  } table[] = {
      {TILE_LOAD, lower_load},            {TILE_STORE, lower_store},      {TILE_ATOMIC_ADD, lower_store},
      {TILE_LOAD_INTO, lower_load_into},  {TILE_READ, lower_element},     {TILE_WRITE, lower_element},
      {TILE_CAST, lower_cast},            {TILE_CHOOSE, lower_choose},    {TILE_MATMUL, lower_matmul},
      {TILE_LOOKUP, lower_lookup},        {TILE_SORT, lower_sort},        {TILE_EMPTY, lower_empty},
      {TILE_SET_VALID, lower_view},       {TILE_RESHAPE, lower_reshape},  {TILE_MOVE, lower_move},
      {TILE_TRANSPOSE, lower_transpose},  {TILE_BITCAST, lower_bitcast},  {TILE_EXTRACT, lower_extract},
      {TILE_INSERT, lower_insert},        {TILE_FILLPAD, lower_fillpad},  {TILE_GET, lower_get},
      {TILE_BLOCK_INDEX, lower_position}, {TILE_LANE, lower_position},    {TILE_SET, lower_set},
      {TILE_BLOCK_COUNT, lower_position}, {TILE_SYNC, lower_sync},        {SCF_FOR, lower_control},
      {MEMREF_LOAD, lower_scalar_load},   {EXEC_REQUIRE, lower_require},  {SCF_IF, lower_control},
      {TILE_SIGNAL, lower_semaphore},     {TILE_AWAIT, lower_semaphore},  {TILE_ROUTINE, lower_routine},
      {TILE_IOTA, lower_iota},
  };
  // clang-format on
  if (op_in_dialect(op, "arith")) return lower_arith;
  if (op_has_attr(op, RESIDENCE_ATTR))
    return is_tile_load(op) ? lower_resident_load : lower_resident_store;
  if (gives_scales(op)) return lower_scales;
  if (gives_patches(op)) return lower_patches;
  if (gives_bias(op)) return lower_bias;
  for (size_t i = 0; i < COUNT(table); i++)
    if (op_is(op, table[i].name)) return table[i].lower;
  return math_row(op) ? lower_math : op_in_dialect(op, "pto_tile") ? lower_instruction : NULL;
}

bool lower_op(Lowering *l, Op op) {
  l->b->loc = loc_named(op_loc(op), NULL);
  if (is_buffer_alias(op) || is_memref_dim(op) || (is_caller_op(op) && !l->target->staged))
    return lower_caller_op(l, op);
  Lower *lower = op_in_dialect(op, "pto_tensor") ? NULL : lowering_of(op);
  if (!lower) return op_error(op, "is not supported in a kernel");
  for (int i = 0; i < op_result_count(op); i++) {
    Value result = op_result(op, i);
    if (is_tile(result) && tile_of(result).space == NO_SPACE)
      return op_error(op, "has no memory space; run pto-assign-spaces");
    if (op_region_count(op) && mlirTypeIsAShaped(value_type(result)))
      return op_error(op, "cannot give %s in a kernel", type_text(value_type(result)).s);
  }
  return lower_in_host_matmul(l, op) || lower(l, op);
}

// A window is lowered where it is used.
bool lower_block(Lowering *l, Block block) {
  Chains chains = {.l = l};
  FOR_OPS(op, block) {
    if (is_scf_yield(op) || is_tile_task(op) || is_tile_window(op) || is_tile_again(op)) continue;
    if (chains_take(&chains, op)) continue;
    if (!lower_op(l, op)) return false;
  }
  chains_finish(&chains);
  return true;
}

static Value named(Value value, const char *name) {
  if (!is_arith_constant(value_def(value)) && !value_name(value)) value_set_name(value, name);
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
static bool lower_grid(Lowering *l, Op grid) {
  Builder *b = l->b;
  Value points = index_const(b, 1), counts[PTO_MAX_RANK];
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    counts[axis] = index_ceil_div(b, lowered(l, grid_extent(grid, axis)),
                                  index_const(b, grid_step(grid, axis)));
    points = index_mul(b, points, counts[axis]);
  }
  Value point = open_share(b, named(points, "points"), l->block, l->blocks);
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
  if (block_kernel_core(kernel) == FOR_MIXED)
    return op_error(kernel, "is mixed; run pto-split-cores");
  Op task = kernel_task(kernel);
  bool fixed = task.ptr && tile_task_fixed(task);
  Lowering l = {b, target, kernel_is_cube(kernel), .packed = fixed && target->row_bytes > 1};
  KernelKind kind = l.cube ? KERNEL_CUBE : target->staged ? KERNEL_VECTOR : KERNEL_ANY;
  if (task.ptr) restore_branches(b, task);
  build_before(b, kernel);
  Op func = build_func(b, block_kernel_sym_name(kernel), (Types){0},
                       ATTRS({KERNEL_KIND_ATTR, attr_kernel_kind(b, kind)}));
  Block body = op_body(kernel, 0);
  for (int i = 0; i < block_arg_count(body); i++) lower_argument(&l, func, block_arg(body, i));
  l.block = add_argument(b, func, index_type(b), "block");
  l.blocks = add_argument(b, func, index_type(b), "blocks");
  func_update_type(b, func, (Types){0});
  if (!lower_block(&l, body)) return false; // its constants
  b->loc = op_loc(kernel);
  if (task.ptr) reserve_rings(&l, task);
  if (task.ptr && !(fixed ? lower_block(&l, op_body(task, 0)) : lower_grid(&l, task))) return false;
  BUILD(b, FUNC_RETURN);
  erase_op(b, kernel);
  return true;
}

bool lower_kernels(Pass *pass) {
  OpVec calls = ops_named(pass->builder->arena, pass->module, BLOCK_CALL);
  FOR_EACH(call, calls)
    if (!op_enclosing(*call, BLOCK_KERNEL).ptr)
      return op_error(*call, "is not yet a task; run pto-block-to-exec first");
  FOR_OPS(op, op_body(pass->module, 0))
    if (is_block_kernel(op) && !lower_kernel(pass->builder, pass->target, op)) return false;
  return true;
}
