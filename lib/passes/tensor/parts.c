#include "passes/tensor/parts.h"
#include "ptoc/compiler.h"

static Op build_part(Parts p, const char *mnemonic, Values operands, Type type, Attrs attrs) {
  Op op = BUILD(p.b, arena_printf(p.b->arena, "pto_tensor.%s", mnemonic), .operands = operands,
                .results = TYPES(type), .attrs = attrs);
  op_set_attr(op, "tile", op_attr(p.whole, "tile"));
  return op;
}

Value part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs) {
  Op op = build_part(p, mnemonic, operands, dtype_type(p.b->context, elem), attrs);
  pto_tensor_infer_type(op);
  return op_result(op, 0);
}

Value part_math(Parts p, const char *mnemonic, Values operands) {
  return part(p, mnemonic, operands, PTO_F32, (Attrs){0});
}

Value part_choose(Parts p, Value lhs, Predicate predicate, Value rhs, Value yes, Value no) {
  return part(p, "choose", VALUES(lhs, rhs, yes, no), dtype_id(yes),
              ATTRS({"predicate", attr_string(p.b, is_words[predicate])}));
}

static Value convert(Parts p, const char *mnemonic, Value value, PtoDType elem) {
  if (!is_tensor(value) || dtype_id(value) == elem) return value;
  return part(p, mnemonic, VALUES(value), elem, (Attrs){0});
}

Value part_cast(Parts p, Value value, PtoDType elem) { return convert(p, "cast", value, elem); }

Value part_bitcast(Parts p, Value value, PtoDType elem) {
  return convert(p, "bitcast", value, elem);
}

Value part_full(Parts p, Value scalar, Shape shape, Values extents) {
  Values operands = values_join(p.b->arena, VALUES(scalar), extents);
  return op_result(build_part(p, "full", operands, tensor_type(shape), (Attrs){0}), 0);
}

Value part_positions(Parts p, Value like, int axis) {
  Shape whole = value_shape(like),
        shape = {1, {whole.dims[axis]}, dtype_type(p.b->context, PTO_I32)};
  Value line = BUILD_VALUE(p.b, "pto_tensor.iota", tensor_type(shape),
                           .operands = VALUES(build_extent(p.b, like, axis)));
  if (axis == whole.rank - 1) return line;
  while (shape.rank < whole.rank - axis) shape.dims[shape.rank++] = 1;
  return BUILD_VALUE(p.b, "pto_tensor.reshape", tensor_type(shape), .operands = VALUES(line));
}

Values part_extents(Parts p, Value tensor) {
  ValueVec extents = {0};
  for (int d = 0; d < value_shape(tensor).rank; d++)
    VEC_PUSH(p.b->arena, &extents, build_extent(p.b, tensor, d));
  return VALUES_OF(extents);
}

Value part_real(Parts p, double value) {
  return build_float(p.b, dtype_type(p.b->context, PTO_F32), value);
}

Value part_integer(Parts p, int64_t value) {
  return build_int(p.b, dtype_type(p.b->context, PTO_I32), (int32_t)value);
}

bool parts_finish(Parts p, Value value) {
  replace_op(p.b, p.whole, VALUES(part_cast(p, value, dtype_id(op_result(p.whole, 0)))));
  return true;
}
