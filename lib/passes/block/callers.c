#include "passes/block/callers.h"
#include "common/checks.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"

// Sizes are often powers of two; a gap keeps the buffers' first bytes in different cache sets.
enum { ALIGNMENT = 64, GAP = 5 * ALIGNMENT };

// It is live from `first` to `last`, which are in the block that makes it.
typedef struct {
  Op first, last;
  int64_t offset, bytes;
} Temporary;

static void note_uses(Temporary *t, Value buffer, Block block) {
  FOR_USES(use, buffer) {
    Op user = use_owner(use), place = op_ancestor_in(user, block);
    if (op_result_count(user) && type_is_buffer(value_type(op_result(user, 0))))
      note_uses(t, op_result(user, 0), block);
    if (!t->first.ptr || mlirOperationIsBeforeInBlock(place, t->first)) t->first = place;
    if (mlirOperationIsBeforeInBlock(t->last, place)) t->last = place;
  }
}

// A chain may put off a load or a store as far as the end of its straight run of ops.
static Op latest_place(Op op) {
  if (op_region_count(op) || op_is(op, "pto_block.call")) return op;
  while (op_next(op).ptr && !op_region_count(op_next(op))) op = op_next(op);
  return op;
}

// `a` is made first. If `b` is not made within that block, the block has ended by then.
static bool are_live_together(const Temporary *a, const Temporary *b) {
  Block block = op_block(a->last);
  Op first = op_ancestor_in(b->first, block), last = op_ancestor_in(b->last, block);
  return first.ptr && !mlirOperationIsBeforeInBlock(a->last, first) &&
         !mlirOperationIsBeforeInBlock(last, a->first);
}

int64_t temporary_bytes(Shape shape) {
  int64_t bytes = element_bytes(shape.elem);
  for (int d = 0; d < shape.rank; d++) // too many is as good as any more
    bytes = MIN(bytes * MIN(shape.dims[d], INT32_MAX), INT32_MAX);
  return round_up(bytes, ALIGNMENT) + GAP;
}

Temporaries place_temporaries(Arena *arena, Op outer) {
  OpVec allocations = ops_named(arena, outer, "pto_exec.alloc");
  Temporary *all = ARENA_NEW(arena, Temporary, allocations.len), *next = all;
  Temporaries placed = {0};
  FOR_EACH(op, allocations) {
    Value buffer = op_result(*op, 0);
    if (!shape_is_static(value_shape(buffer))) continue;
    *next = (Temporary){.last = *op, .bytes = temporary_bytes(value_shape(buffer))};
    note_uses(next, buffer, op_block(*op));
    if (!next->first.ptr) next->first = *op;
    else next->last = latest_place(next->last);
    for (const Temporary *t = all; t < next;) {
      bool clash = t->offset < next->offset + next->bytes && next->offset < t->offset + t->bytes &&
                   are_live_together(t, next);
      if (clash) next->offset = t->offset + t->bytes;
      t = clash ? all : t + 1;
    }
    placed.bytes = MAX(placed.bytes, next->offset + next->bytes);
    map_put(arena, &placed.offsets, op->ptr, &next++->offset);
  }
  return placed;
}

static const Global *global_of(const Lowering *l, Value buffer) {
  return map_get(&l->globals, buffer.ptr);
}

// The op's result, whose dynamic sizes are its last operands.
static void define_dense(Lowering *l, Op op, Value pointer) {
  Global *global = ARENA_NEW(l->b->arena, Global, 1);
  Shape shape = value_shape(op_result(op, 0));
  Value stride = index_const(l->b, 1);
  global->pointer = pointer;
  for (int d = shape.rank, next = op_operand_count(op); d--;) {
    global->sizes[d] = shape.dims[d] == DYNAMIC ? lowered(l, op_operand(op, --next))
                                                : index_const(l->b, shape.dims[d]);
    global->strides[d] = stride;
    stride = index_mul(l->b, stride, global->sizes[d]);
  }
  map_put(l->b->arena, &l->globals, op_result(op, 0).ptr, global);
}

static bool lower_alloc(Lowering *l, Op op) {
  Builder *b = l->b;
  Op kernel = op_enclosing(op, "pto_block.kernel");
  if (!l->temporaries.len) l->temporaries = place_temporaries(b->arena, kernel).offsets;
  const int64_t *offset = map_get(&l->temporaries, op.ptr);
  Shape shape = value_shape(op_result(op, 0));
  int room = kernel_has_calls(kernel) ? CALLER_WORKSPACE : CALLEE_WORKSPACE;
  if (!offset || *offset + temporary_bytes(shape) > room)
    return op_error(op, "must have a static size in a kernel, whose temporaries may take %d MiB",
                    room >> 20);
  Value start = index_const(b, *offset + (room == CALLER_WORKSPACE ? CALLEE_WORKSPACE : 0));
  Value bytes = index_const(b, shape_elements(shape) * element_bytes(shape.elem));
  Value pointer = BUILD_VALUE(b, "pto.core_workspace", ptr_get(stored_element(shape.elem)),
                              .operands = VALUES(start, bytes));
  value_set_name(pointer,
                 value_name(op_result(op, 0)) ? value_name(op_result(op, 0)) : "temporary");
  define_dense(l, op, pointer);
  return true;
}

static void lower_view(Lowering *l, Op op) {
  Builder *b = l->b;
  Global *view = ARENA_NEW(b->arena, Global, 1);
  *view = *global_of(l, op_operand(op, 0));
  Group offsets = op_group(op, VIEW_OFFSETS);
  Value skipped = index_const(b, 0);
  for (int d = 0; d < offsets.count; d++) {
    skipped =
        index_add(b, skipped, index_mul(b, lowered(l, group_at(offsets, d)), view->strides[d]));
    view->sizes[d] = lowered(l, group_at(op_group(op, VIEW_SIZES), d));
  }
  if (!value_is(skipped, 0)) view->pointer = build_addptr(b, view->pointer, skipped);
  map_put(b->arena, &l->globals, op_result(op, 0).ptr, view);
}

// The callee's whole grid is block 0 of 1.
static void lower_call(Lowering *l, Op call) {
  Builder *b = l->b;
  ValueVec arguments = {0};
  for (int i = 0; i < op_operand_count(call); i++) {
    Value operand = op_operand(call, i);
    const Global *global = global_of(l, operand);
    if (!global) VEC_PUSH(b->arena, &arguments, lowered(l, operand));
    AbiSlots slots = global ? buffer_abi(value_type(operand)) : (AbiSlots){0};
    FOR_EACH(slot, slots)
      VEC_PUSH(b->arena, &arguments,
               slot->kind == ABI_POINTER ? global->pointer
               : slot->kind == ABI_SIZE  ? global->sizes[slot->axis]
                                         : global->strides[slot->axis]);
  }
  for (int i = 0; i < 2; i++) VEC_PUSH(b->arena, &arguments, index_const(b, i));
  BUILD(b, "func.call", .operands = VALUES_OF(arguments),
        .attrs = ATTRS({"callee", op_attr(call, "callee")}));
}

static bool lower_dim(Lowering *l, Op op) {
  int64_t axis;
  if (!value_constant(op_operand(op, 1), &axis) || axis < 0 ||
      axis >= value_shape(op_operand(op, 0)).rank)
    return op_error(op, "wants a constant axis of its buffer");
  set_lowered(l, op_result(op, 0), global_of(l, op_operand(op, 0))->sizes[axis]);
  return true;
}

bool is_caller_op(Op op) {
  return op_is(op, "pto_exec.alloc") || op_is(op, "pto_exec.view") ||
         op_is(op, "pto_exec.reshape") || op_is(op, "pto_block.call") || op_is(op, "memref.dim");
}

bool lower_caller_op(Lowering *l, Op op) {
  if (op_is(op, "pto_exec.alloc")) return lower_alloc(l, op);
  if (op_is(op, "memref.dim")) return lower_dim(l, op);
  if (op_is(op, "pto_exec.view")) lower_view(l, op);
  else if (op_is(op, "pto_block.call")) lower_call(l, op);
  else define_dense(l, op, global_of(l, op_operand(op, 0))->pointer);
  return true;
}
