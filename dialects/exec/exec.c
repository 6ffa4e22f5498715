#include "exec/exec.h"
#include "bridge/bridge.h"
#include "common/checks.h"
#include "pto/isa.h"
#include <string.h>

const char *const core_attrs[] = {"cube", "vector", "second_vector"};

const char *callee_name(Op op) {
  const char *name = op_string_attr(op, "callee");
  for (Core core = 0; core < CORE_COUNT && !name; core++)
    name = op_string_attr(op, core_attrs[core]);
  return name;
}

bool kernel_is_cube(Op kernel) {
  return is_block_kernel(kernel) ? block_kernel_core(kernel) == FOR_CUBE
                                 : isa_kernel_kind(kernel) == KERNEL_CUBE;
}

Op build_submit(Builder *b, Op kernel, const Values operands[SCALARS + 1], Value blocks,
                Values after) {
  const char *name = kernel.ptr ? op_string_attr(kernel, "sym_name") : NULL;
  bool cube = name && kernel_is_cube(kernel);
  bool mixed = is_block_kernel(kernel) && block_kernel_core(kernel) == FOR_MIXED;
  return value_def(
      build_exec_submit(b, dtype_type(b->context, PTO_I64), operands[READS], operands[WRITES],
                        operands[SCALARS], blocks, after, .cube = cube || mixed ? name : NULL,
                        .vector = cube ? NULL : name, .second_vector = mixed ? name : NULL));
}

bool is_host_function(Op op) {
  if (!is_func_func(op) || !op_body(op, 0).ptr || op_has_attr(op, "pto.kernel_kind")) return false;
  for (int i = 0; i < block_arg_count(op_body(op, 0)); i++) {
    Type type = value_type(block_arg(op_body(op, 0), i));
    if (strncmp(br_type_name(type).data, "pto.", 4) == 0) return false;
  }
  FOR_NESTED(inner, op)
    if (op_in_dialect(inner, "pto")) return false;
  return true;
}

Value buffer_root(Value buffer) {
  for (;;) {
    Op def = value_def(buffer);
    if (!is_exec_view(def) && !is_exec_reshape(def) && !is_tensor_alias(def)) return buffer;
    buffer = op_operand(def, 0);
  }
}

bool is_passed_on(Value root) {
  FOR_USES(use, root)
    if (op_in_dialect(use_owner(use), "scf") || is_arith_select(use_owner(use))) return true;
  return op_in_dialect(value_owner(root), "scf") || is_arith_select(value_def(root));
}

Group written_buffers(Op op) {
  return is_exec_submit(op) ? exec_submit_writes(op)
                            : (Group){op, MEMREF_STORE_MEMREF, is_memref_store(op)};
}

AbiSlots buffer_abi(Type buffer) {
  Shape shape = shape_of(buffer);
  int64_t strides[PTO_MAX_RANK];
  buffer_strides(buffer, strides);
  AbiSlots slots = {{{ABI_POINTER, 0}}, 1};
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] == DYNAMIC) slots.at[slots.len++] = (AbiSlot){ABI_SIZE, d};
  for (int d = 0; d < shape.rank; d++)
    if (strides[d] == DYNAMIC) slots.at[slots.len++] = (AbiSlot){ABI_STRIDE, d};
  return slots;
}

void build_require(Builder *b, Value condition, const char *message, Values shown) {
  if (value_is(condition, true)) return;
  BUILD(b, EXEC_REQUIRE, .operands = values_join(b->arena, VALUES(condition), shown),
        .attrs = ATTRS({"message", attr_string(b, message)}));
}

bool require_verify(Op op) {
  int places = 0;
  for (const char *at = op_string_attr(op, "message"); (at = strstr(at, "{}")); at += 2) places++;
  return check_count(op, "values", places, op_operand_count(op) - 1);
}

bool exec_constant_verify(Op op) {
  Type type = value_type(op_result(op, 0));
  Shape shape = shape_of(type);
  Attr value = op_attr(op, "value");
  MlirStringRef bytes = br_elements_bytes(value);
  if (!check_dense(op, type) || !check_elements(op, shape.elem, ELEMENTS_ALL & ~(1 << PTO_BOOL)))
    return false;
  if (!bytes.data) return op_error(op, "expects dense elements, or a resource that has its data");
  return check_same_element(op, shape_of(mlirAttributeGetType(value)).elem, shape.elem) &&
         ((shape_is_static(shape) &&
           (int64_t)bytes.length == shape_elements(shape) * dtype_of(shape.elem)->bytes) ||
          op_error(op, "has %zu bytes, which do not fill %s", bytes.length, type_text(type).s));
}

bool exec_view_verify(Op op) {
  Type source = value_type(op_operand(op, 0)), result = value_type(op_result(op, 0));
  Shape shape = shape_of(source);
  Group sizes = exec_view_sizes(op);
  if (!check_shaped(op, source) || !check_shaped(op, result) ||
      !check_count(op, "offsets", shape.rank, exec_view_offsets(op).count) ||
      !check_count(op, "sizes", shape.rank, sizes.count))
    return false;
  // A static size in the type must be the operand's; a constant operand may still be typed `?`.
  for (int d = 0; d < shape.rank; d++) {
    shape.dims[d] = shape_of(result).dims[d];
    if (!value_is(group_at(sizes, d), shape.dims[d])) shape.dims[d] = DYNAMIC;
  }
  Type wanted = window_type(source, shape.dims);
  return SAME(wanted, result) ||
         op_error(op, "gives %s, not %s", type_text(wanted).s, type_text(result).s);
}

bool submit_verify(Op task) {
  int buffers = op_group(task, SCALARS).first, scalars = op_group(task, SCALARS).count;
  return (buffers <= PTO_MAX_TASK_TENSORS && scalars <= PTO_MAX_TASK_SCALARS) ||
         op_error(task, "has %d buffers and %d scalars; the limits are %d and %d", buffers, scalars,
                  PTO_MAX_TASK_TENSORS, PTO_MAX_TASK_SCALARS);
}

bool submitted_verify(Op task, Op kernel) {
  int buffers = op_group(task, SCALARS).first, scalars = op_group(task, SCALARS).count;
  if (op_has_attr(kernel, SOURCE_ATTR)) return true;
  if (!is_func_func(kernel) || !op_body(kernel, 0).ptr) return call_verify(task, kernel);
  int given = scalars + 2;
  for (int i = 0; i < buffers; i++) given += (int)buffer_abi(value_type(op_operand(task, i))).len;
  return check_count(task, "arguments for its lowered kernel", block_arg_count(op_body(kernel, 0)),
                     given);
}
