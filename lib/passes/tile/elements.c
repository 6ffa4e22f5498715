#include "passes/tile/elements.h"
#include "ir/names.h"
#include "ir/types.h"

static Value convert(Builder *b, const char *name, Value value, Type type) {
  return SAME(value_type(value), type) ? value
                                       : BUILD_VALUE(b, name, type, .operands = VALUES(value));
}

Type signless(Type type) {
  if (type_is_float(type)) return type;
  return mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type));
}

Value scalar_of_element(Builder *b, Value element, Type scalar) {
  Type elem = value_type(element);
  if (type_is_float(elem)) return convert(b, ARITH_EXTF, element, scalar);
  bool is_signed = !mlirIntegerTypeIsUnsigned(elem) && !type_is(elem, PTO_BOOL);
  element = convert(b, "builtin.unrealized_conversion_cast", element, signless(elem));
  return convert(b, is_signed ? ARITH_INDEX_CAST : ARITH_INDEX_CASTUI, element, scalar);
}

Value element_of_scalar(Builder *b, Value scalar, Type elem) {
  Type f32 = dtype_type(b->context, PTO_F32), i64 = dtype_type(b->context, PTO_I64);
  bool real = type_is_float(value_type(scalar));
  if (SAME(value_type(scalar), elem)) return scalar;
  if (real && type_is_float(elem) && is_arith_constant(value_def(scalar)))
    return build_float(b, elem,
                       mlirFloatAttrGetValueDouble(arith_constant_value(value_def(scalar))));
  if (!real) scalar = convert(b, ARITH_INDEX_CAST, scalar, index_type(b));
  if (type_is_float(elem)) {
    if (!real) scalar = convert(b, ARITH_SITOFP, convert(b, ARITH_INDEX_CAST, scalar, i64), f32);
    return convert(b, ARITH_TRUNCF, scalar, elem);
  }
  scalar = convert(b, real ? ARITH_FPTOSI : ARITH_INDEX_CAST, scalar, signless(elem));
  return convert(b, "builtin.unrealized_conversion_cast", scalar, elem);
}

const char *outside_message(Arena *arena, Value buffer) {
  return arena_printf(arena, "this reaches outside the tensor '%s'",
                      value_name(buffer) ? value_name(buffer) : "?");
}
