// Replaces VMI's vectors by registers. vmi_ops.c has VMI's own ops; here, loops, branches and
// functions come to carry several registers where they carried one vector.
#include "ops/func.h"
#include "passes/isa/vmi.h"
#include "passes/passes.h"

static bool is_vmi(Type type) { return register_of(type).is_vmi; }

Type part_type(Vmi *v, Type type) {
  Type elem = register_of(type).elem;
  if (!elem.ptr) return mask_get(v->b->context, 32);
  return vreg_get(elem_bytes(elem) ? elem : dtype_type(v->b->context, PTO_BF16)); // or its pair
}

static Value *new_parts(Vmi *v, Value value) {
  Value *parts = ARENA_NEW(v->b->arena, Value, part_count(value_type(value)));
  map_put(v->b->arena, &v->parts, value.ptr, parts);
  return parts;
}

const Value *operand_parts(Vmi *v, int index) {
  return map_get(&v->parts, op_operand(v->op, index).ptr);
}

Value *result_parts(Vmi *v, int index) { return new_parts(v, op_result(v->op, index)); }

// The old arguments stay until nothing uses them.
static void split_arguments(Vmi *v, Block block) {
  for (int i = block_arg_count(block); i-- > 0;) {
    Value old = block_arg(block, i);
    if (!is_vmi(value_type(old))) continue;
    Value *parts = new_parts(v, old);
    for (int k = 0; k < part_count(value_type(old)); k++)
      parts[k] =
          mlirBlockInsertArgument(block, i + 1 + k, part_type(v, value_type(old)), value_loc(old));
  }
}

static bool has_vmi_values(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_vmi(value_type(op_operand(op, i)))) return true;
  for (int i = 0; i < op_result_count(op); i++)
    if (is_vmi(value_type(op_result(op, i)))) return true;
  return false;
}

// The same op, with the parts in place of each vector.
static bool split_values(Vmi *v) {
  Builder *b = v->b;
  Op old = v->op;
  if (!op_in_dialect(old, "scf") && !op_in_dialect(old, "func"))
    return op_error(old, "cannot take or give a vector of VMI");
  ValueVec operands = {0};
  TypeVec results = {0};
  for (int i = 0; i < op_operand_count(old); i++) {
    Type type = value_type(op_operand(old, i));
    if (!is_vmi(type)) VEC_PUSH(b->arena, &operands, op_operand(old, i));
    for (int k = 0; is_vmi(type) && k < part_count(type); k++)
      VEC_PUSH(b->arena, &operands, operand_parts(v, i)[k]);
  }
  for (int i = 0; i < op_result_count(old); i++) {
    Type type = value_type(op_result(old, i));
    for (int k = 0; k < (is_vmi(type) ? part_count(type) : 1); k++)
      VEC_PUSH(b->arena, &results, is_vmi(type) ? part_type(v, type) : type);
  }
  Op new = BUILD(b, op_name(old), .operands = VALUES_OF(operands), .results = TYPES_OF(results),
                 .regions = op_region_count(old));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(old); i++) {
    MlirNamedAttribute attr = mlirOperationGetAttribute(old, i);
    op_set_attr(new, mlirIdentifierStr(attr.name).data, attr.attribute);
  }
  for (int r = 0; r < op_region_count(old); r++)
    mlirRegionTakeBody(mlirOperationGetRegion(new, r), mlirOperationGetRegion(old, r));
  for (int i = 0, next = 0; i < op_result_count(old); i++) {
    Type type = value_type(op_result(old, i));
    Value *parts = is_vmi(type) ? result_parts(v, i) : NULL;
    if (!parts) replace_uses(b, op_result(old, i), op_result(new, next++));
    for (int k = 0; parts && k < part_count(type); k++) parts[k] = op_result(new, next++);
  }
  return true;
}

static void update_signature(Builder *b, Op func) {
  TypeVec results = {0};
  Op end = block_terminator(op_body(func, 0));
  for (int i = 0; i < op_operand_count(end); i++)
    VEC_PUSH(b->arena, &results, value_type(op_operand(end, i)));
  func_update_type(b, func, TYPES_OF(results));
}

bool lower_vmi(Pass *pass) {
  Builder *b = pass->builder;
  Vmi v = {.b = b};
  OpVec old = {0};
  VEC(Block) blocks = {0};
  if (!chip_of(pass->target)->has_registers) return true;
  FOR_NESTED(op, pass->module) {
    if ((micro_row(op) && !micro_row(op)->cpp) || has_vmi_values(op)) VEC_PUSH(b->arena, &old, op);
    for (int r = 0; r < op_region_count(op); r++)
      if (op_body(op, r).ptr) VEC_PUSH(b->arena, &blocks, op_body(op, r));
  }
  if (!old.len) return true;
  FOR_EACH(block, blocks) split_arguments(&v, *block);
  FOR_EACH(op, old) {
    build_before(b, v.op = *op);
    if (!(micro_row(*op) ? lower_vmi_op(&v) : split_values(&v))) return false;
  }
  for (size_t i = old.len; i-- > 0;) erase_op(b, old.at[i]);
  FOR_EACH(block, blocks) {
    for (int i = block_arg_count(*block); i-- > 0;)
      if (is_vmi(value_type(block_arg(*block, i)))) mlirBlockEraseArgument(*block, (unsigned)i);
    if (is_func_func(block_owner(*block))) update_signature(b, block_owner(*block));
  }
  return mlirOperationVerify(pass->module); // the instructions take fewer types than VMI names
}
