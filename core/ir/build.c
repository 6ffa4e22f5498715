#include "ir/build.h"
#include <string.h>

Values group_values(Arena *arena, Group group) {
  Value *values = ARENA_NEW(arena, Value, group.count);
  for (int i = 0; i < group.count; i++) values[i] = group_at(group, i);
  return values_at(values, group.count);
}

Values op_operands(Arena *arena, Op op) {
  return group_values(arena, (Group){op, 0, op_operand_count(op)});
}

Values values_join(Arena *arena, Values first, Values second) {
  ValueVec all = {0};
  FOR_EACH(value, first) VEC_PUSH(arena, &all, *value);
  FOR_EACH(value, second) VEC_PUSH(arena, &all, *value);
  return VALUES_OF(all);
}

static void add_attr(Builder *b, MlirOperationState *state, NamedAttr attr) {
  if (!attr.value.ptr) return;
  MlirNamedAttribute named = {mlirIdentifierGet(b->context, string_ref(attr.name)), attr.value};
  mlirOperationStateAddAttributes(state, 1, &named);
}

static void add_operands(MlirOperationState *state, Values values) {
  if (values.len) mlirOperationStateAddOperands(state, (intptr_t)values.len, values.at);
}

Op build_op(Builder *b, OpSpec spec) {
  MlirOperationState state = mlirOperationStateGet(string_ref(spec.name), b->loc);
  add_operands(&state, spec.operands);
  if (spec.groups.len) {
    int32_t *sizes = ARENA_NEW(b->arena, int32_t, spec.groups.len);
    for (size_t i = 0; i < spec.groups.len; i++) {
      sizes[i] = (int32_t)spec.groups.at[i].len;
      add_operands(&state, spec.groups.at[i]);
    }
    Attr attr = mlirDenseI32ArrayGet(b->context, (intptr_t)spec.groups.len, sizes);
    if (!spec.joined) add_attr(b, &state, (NamedAttr){"operandSegmentSizes", attr});
  }
  if (spec.results.len)
    mlirOperationStateAddResults(&state, (intptr_t)spec.results.len, spec.results.at);
  FOR_EACH(attr, spec.attrs) add_attr(b, &state, *attr);
  if (strncmp(spec.name, "pto_tensor.", 11) == 0)
    add_attr(b, &state, (NamedAttr){HINTS_ATTR, b->hints});
  for (int i = 0; i < spec.regions; i++) {
    MlirRegion region = mlirRegionCreate();
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  return mlirRewriterBaseInsert(b->rewriter, mlirOperationCreate(&state));
}

Block build_block(Builder *b, Op op, int region, Types arguments) {
  Block block = mlirBlockCreate(0, NULL, NULL);
  FOR_EACH(type, arguments) mlirBlockAddArgument(block, *type, b->loc);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(op, region), block);
  return block;
}

void build_like(Builder *b, Op op) {
  b->loc = op_loc(op);
  b->hints = op_attr(op, HINTS_ATTR);
}

void build_before(Builder *b, Op op) {
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, op);
  build_like(b, op);
}

void build_after(Builder *b, Op op) {
  mlirRewriterBaseSetInsertionPointAfter(b->rewriter, op);
  build_like(b, op);
}

void build_at_start(Builder *b, Block block) {
  mlirRewriterBaseSetInsertionPointToStart(b->rewriter, block);
}

void build_at_end(Builder *b, Block block) {
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, block);
}

void replace_op(Builder *b, Op op, Values with) {
  mlirRewriterBaseReplaceOpWithValues(b->rewriter, op, (intptr_t)with.len, with.at);
}

void replace_uses(Builder *b, Value from, Value to) {
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, from, to);
}

void erase_op(Builder *b, Op op) { mlirRewriterBaseEraseOp(b->rewriter, op); }

void set_operand(Builder *b, Op op, int index, Value value) {
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  mlirOperationSetOperand(op, index, value);
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
}

void move_contents(Builder *b, Block block) {
  FOR_OPS(op, block) {
    mlirOperationRemoveFromParent(op);
    mlirRewriterBaseInsert(b->rewriter, op);
  }
}

Attr attr_int(Builder *b, int64_t value) {
  return mlirIntegerAttrGet(mlirIntegerTypeGet(b->context, 64), value);
}

Attr attr_i32(Builder *b, int64_t value) {
  return mlirIntegerAttrGet(mlirIntegerTypeGet(b->context, 32), value);
}

Attr attr_ints(Builder *b, const int64_t *values, int count) {
  return mlirDenseI64ArrayGet(b->context, count, values);
}

Attr attr_string(Builder *b, const char *value) {
  return value ? mlirStringAttrGet(b->context, string_ref(value)) : (Attr){0};
}

Attr attr_symbol(Builder *b, const char *name) {
  return name ? mlirFlatSymbolRefAttrGet(b->context, string_ref(name)) : (Attr){0};
}

Attr attr_flag(Builder *b, bool set) { return set ? mlirUnitAttrGet(b->context) : (Attr){0}; }

// Constants are shared between statements, so they carry no location and no name.
static Value build_constant(Builder *b, Attr value) {
  Builder anonymous = *b;
  anonymous.loc = mlirLocationUnknownGet(b->context);
  return BUILD_VALUE(&anonymous, "arith.constant", mlirAttributeGetType(value),
                     .attrs = ATTRS({"value", value}));
}

Value build_int(Builder *b, Type type, int64_t value) {
  return build_constant(b, mlirIntegerAttrGet(type, value));
}

Value build_float(Builder *b, Type type, double value) {
  return build_constant(b, mlirFloatAttrDoubleGet(b->context, type, value));
}

Op build_for(Builder *b, Value start, Value stop, Value step, Values carried) {
  ValueVec operands = {0};
  TypeVec types = {0};
  Values bounds = VALUES(start, stop, step);
  FOR_EACH(bound, bounds) VEC_PUSH(b->arena, &operands, *bound);
  VEC_PUSH(b->arena, &types, value_type(start));
  FOR_EACH(value, carried) {
    VEC_PUSH(b->arena, &operands, *value);
    VEC_PUSH(b->arena, &types, value_type(*value));
  }
  Op loop = BUILD(b, "scf.for", .operands = VALUES_OF(operands),
                  .results = {types.at + 1, carried.len}, .regions = 1);
  build_at_end(b, build_block(b, loop, 0, TYPES_OF(types)));
  return loop;
}

Op build_if(Builder *b, Value condition, Types results, bool with_else) {
  Op branch = BUILD(b, "scf.if", .operands = VALUES(condition), .results = results, .regions = 2);
  if (with_else) build_block(b, branch, 1, (Types){0});
  build_at_end(b, build_block(b, branch, 0, (Types){0}));
  return branch;
}

void build_yield(Builder *b, Values values) {
  Op owner = op_parent(BUILD(b, "scf.yield", .operands = values));
  Block other = op_is(owner, "scf.if") ? op_body(owner, 1) : (Block){0};
  if (other.ptr && !block_first(other).ptr) build_at_end(b, other);
  else mlirRewriterBaseSetInsertionPointAfter(b->rewriter, owner);
}

Op build_func(Builder *b, const char *name, Types arguments, Attrs attrs) {
  Op func = BUILD(b, "func.func", .attrs = attrs, .regions = 1);
  op_set_attr(func, "sym_name", attr_string(b, name));
  build_at_end(b, build_block(b, func, 0, arguments));
  func_update_type(b, func, (Types){0});
  return func;
}

void func_update_type(Builder *b, Op func, Types results) {
  Block entry = op_body(func, 0);
  int count = block_arg_count(entry);
  Type *inputs = ARENA_NEW(b->arena, Type, count);
  for (int i = 0; i < count; i++) inputs[i] = value_type(block_arg(entry, i));
  Type type = mlirFunctionTypeGet(b->context, count, inputs, (intptr_t)results.len, results.at);
  op_set_attr(func, "function_type", mlirTypeAttrGet(type));
}
