#include "passes/lower/callers.h"
#include "common/checks.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/tile/temporaries.h"

static const Global *global_of(const Lowering *l, Value buffer) {
  return map_get(&l->globals, buffer.ptr);
}

// The op's result, whose dynamic sizes are its last operands.
static void define_dense(Lowering *l, Op op, const Global *start) {
  Global *global = ARENA_NEW(l->b->arena, Global, 1);
  Shape shape = value_shape(op_result(op, 0));
  Value stride = index_const(l->b, 1);
  global->pointer = start->pointer, global->skipped = start->skipped;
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
  Op kernel = op_enclosing(op, BLOCK_KERNEL);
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
  define_dense(l, op, &(Global){.pointer = pointer});
  return true;
}

static void lower_buffer_view(Lowering *l, Op op) {
  Builder *b = l->b;
  Global *view = ARENA_NEW(b->arena, Global, 1);
  *view = *global_of(l, op_operand(op, 0));
  Group offsets = exec_view_offsets(op);
  Value skipped = index_const(b, 0);
  for (int d = 0; d < offsets.count; d++) {
    skipped =
        index_add(b, skipped, index_mul(b, lowered(l, group_at(offsets, d)), view->strides[d]));
    view->sizes[d] = lowered(l, group_at(exec_view_sizes(op), d));
  }
  if (!value_is(skipped, 0)) view->pointer = build_addptr(b, view->pointer, skipped);
  view->skipped = view->skipped.ptr ? index_add(b, view->skipped, skipped) : skipped;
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
  BUILD(b, FUNC_CALL, .operands = VALUES_OF(arguments),
        .attrs = ATTRS({"callee", op_attr(call, "callee")}));
}

static bool lower_dim(Lowering *l, Op op) {
  int64_t axis;
  if (!value_constant(op_operand(op, 1), &axis) || axis < 0 ||
      axis >= value_shape(op_operand(op, 0)).rank)
    return op_error(op, "expects a constant axis of its buffer");
  set_lowered(l, op_result(op, 0), global_of(l, op_operand(op, 0))->sizes[axis]);
  return true;
}

bool is_caller_op(Op op) {
  return is_exec_alloc(op) || is_exec_view(op) || is_exec_reshape(op) || is_block_call(op) ||
         is_memref_dim(op);
}

bool lower_caller_op(Lowering *l, Op op) {
  if (is_exec_alloc(op)) return lower_alloc(l, op);
  if (is_memref_dim(op)) return lower_dim(l, op);
  if (is_exec_view(op)) lower_buffer_view(l, op);
  else if (is_block_call(op)) lower_call(l, op);
  else define_dense(l, op, global_of(l, op_operand(op, 0)));
  return true;
}
