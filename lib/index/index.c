#include "index/index.h"
#include "exec/exec.h"
#include "ir/names.h"

static Value build_unnamed(Builder *b, const char *name, Type type, Value x, Value y, Attrs attrs) {
  Builder unnamed = *b;
  unnamed.loc = loc_named(b->loc, NULL);
  return BUILD_VALUE(&unnamed, name, type, .operands = VALUES(x, y), .attrs = attrs);
}

static Value build_binary(Builder *b, const char *name, Value x, Value y) {
  return build_unnamed(b, name, index_type(b), x, y, (Attrs){0});
}

static bool constants(Value x, Value y, int64_t *out_x, int64_t *out_y) {
  return value_constant(x, out_x) && value_constant(y, out_y);
}

Value index_add(Builder *b, Value x, Value y) {
  int64_t i, j;
  if (constants(x, y, &i, &j) && !__builtin_add_overflow(i, j, &i)) return index_const(b, i);
  return value_is(x, 0) ? y : value_is(y, 0) ? x : build_binary(b, ARITH_ADDI, x, y);
}

Value index_sub(Builder *b, Value x, Value y) {
  int64_t i, j;
  if (constants(x, y, &i, &j) && !__builtin_sub_overflow(i, j, &i)) return index_const(b, i);
  return value_is(y, 0) ? x : build_binary(b, ARITH_SUBI, x, y);
}

Value index_mul(Builder *b, Value x, Value y) {
  int64_t i, j;
  if (constants(x, y, &i, &j) && !__builtin_mul_overflow(i, j, &i)) return index_const(b, i);
  if (value_is(x, 0) || value_is(y, 1)) return x;
  return value_is(y, 0) || value_is(x, 1) ? y : build_binary(b, ARITH_MULI, x, y);
}

Value index_min(Builder *b, Value x, Value y) {
  return proven_le(x, y) ? x : proven_le(y, x) ? y : build_binary(b, ARITH_MINSI, x, y);
}

Value index_max(Builder *b, Value x, Value y) {
  return proven_le(y, x) ? x : proven_le(x, y) ? y : build_binary(b, ARITH_MAXSI, x, y);
}

Value index_select(Builder *b, Value condition, Value yes, Value no) {
  return BUILD_VALUE(b, ARITH_SELECT, index_type(b), .operands = VALUES(condition, yes, no));
}

Value index_div(Builder *b, Value x, Value y) {
  int64_t i, j;
  if (constants(x, y, &i, &j) && j > 0) return index_const(b, i / j);
  return value_is(y, 1) ? x : build_binary(b, ARITH_DIVSI, x, y);
}

Value index_rem(Builder *b, Value x, Value y) {
  int64_t i, j;
  if (constants(x, y, &i, &j) && j > 0) return index_const(b, i % j);
  return value_is(y, 1) ? index_const(b, 0) : build_binary(b, ARITH_REMSI, x, y);
}

Value index_ceil_div(Builder *b, Value x, Value y) {
  return index_div(b, index_add(b, x, index_sub(b, y, index_const(b, 1))), y);
}

Value build_compare(Builder *b, int predicate, Value x, Value y) {
  return build_unnamed(b, ARITH_CMPI, bool_type(b), x, y,
                       ATTRS({"predicate", attr_int(b, predicate)}));
}

Value index_is_equal(Builder *b, Value x, Value y) {
  return proven_equal(x, y) ? build_int(b, bool_type(b), true) : build_compare(b, CMP_EQ, x, y);
}

Value index_is_le(Builder *b, Value x, Value y) {
  return proven_le(x, y) ? build_int(b, bool_type(b), true) : build_compare(b, CMP_SGE, y, x);
}

Value index_both(Builder *b, Value x, Value y) {
  if (value_is(x, true) || value_is(y, true)) return value_is(x, true) ? y : x;
  return build_unnamed(b, ARITH_ANDI, bool_type(b), x, y, (Attrs){0});
}

Value index_either(Builder *b, Value x, Value y) {
  if (value_is(x, true) || value_is(y, true)) return value_is(x, true) ? x : y;
  return build_unnamed(b, ARITH_ORI, bool_type(b), x, y, (Attrs){0});
}

Values dynamic_sizes(Arena *arena, Shape shape, const Value *sizes) {
  ValueVec dynamic = {0};
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] == DYNAMIC) VEC_PUSH(arena, &dynamic, sizes[d]);
  return VALUES_OF(dynamic);
}

Value buffer_given_dim(Value buffer, int axis) {
  Op def = value_def(buffer);
  if (is_exec_view(def)) return group_at(exec_view_sizes(def), axis);
  bool sized = op_in_dialect(def, "pto_exec") || op_in_dialect(def, "pto_tensor");
  if (!sized) return (Value){0};
  // The dynamic sizes are the last operands.
  Shape shape = value_shape(buffer);
  int position = op_operand_count(def);
  for (int d = axis; d < shape.rank; d++) position -= shape.dims[d] == DYNAMIC;
  return op_operand(def, position);
}

Value buffer_dim(Builder *b, Value buffer, int axis) {
  int64_t size = value_shape(buffer).dims[axis];
  if (size != DYNAMIC) return index_const(b, size);
  Value given = buffer_given_dim(buffer, axis);
  return given.ptr ? given : build_binary(b, MEMREF_DIM, buffer, index_const(b, axis));
}
