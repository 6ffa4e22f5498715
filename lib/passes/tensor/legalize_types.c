// Rewrites what the ISA has no instruction for in terms of f32. Every target does the same, so
// that they all round alike.
#include "common/rows.h"
#include "passes/passes.h"
#include "tensor/tensor.h"

static Type f32_type(Builder *b) { return dtype_type(b->context, PTO_F32); }
static Type element_of(Value value) { return value_shape(value).elem; }

static Type with_element(Value tensor, Type elem) {
  Shape shape = value_shape(tensor);
  shape.elem = elem;
  return tensor_type(shape);
}

// A part of the work of `whole`, with its tile shape and rounding.
static Value build_part(Builder *b, Op whole, const char *name, Type type, Values operands) {
  return BUILD_VALUE(b, name, type, .operands = operands,
                     .attrs =
                         ATTRS({"tile", op_attr(whole, "tile")}, {"mode", op_attr(whole, "mode")}));
}

static Value convert(Builder *b, Op whole, Value value, Type elem) {
  if (!type_is_tensor(value_type(value)) || SAME(element_of(value), elem)) return value;
  return build_part(b, whole, "pto_tensor.cast", with_element(value, elem), VALUES(value));
}

static bool replace_with(Builder *b, Op op, Value value) {
  Value result = convert(b, op, value, element_of(op_result(op, 0)));
  replace_op(b, op, VALUES(result));
  return true;
}

static bool decompose_sigmoid(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Value x = convert(b, op, op_operand(op, 0), f32_type(b)), one = build_float(b, f32_type(b), 1);
  Type type = value_type(x);
  x = build_part(b, op, "pto_tensor.neg", type, VALUES(x));
  x = build_part(b, op, "pto_tensor.exp", type, VALUES(x));
  x = build_part(b, op, "pto_tensor.add", type, VALUES(x, one));
  return replace_with(b, op, build_part(b, op, "pto_tensor.div", type, VALUES(one, x)));
}

static bool cast_through_f32(Rewrite *r, Op op) {
  Value source = op_operand(op, 0);
  Type from = element_of(source), to = element_of(op_result(op, 0));
  if (SAME(from, to)) return replace_with(r->builder, op, source);
  if (type_is(from, PTO_F32) || type_is(to, PTO_F32)) return false;
  return replace_with(r->builder, op, convert(r->builder, op, source, f32_type(r->builder)));
}

// There is no bf16 arithmetic, and an f16 sum would lose digits between its partial results.
static bool widen_arithmetic(Rewrite *r, Op op) {
  if (!math_row(op)) return false;
  Builder *b = r->builder;
  Type elem = element_of(op_result(op, 0));
  if (!type_is(elem, PTO_BF16) && !(type_is(elem, PTO_F16) && op_is(op, "pto_tensor.sum")))
    return false;
  Value wide[2];
  for (int i = 0; i < op_operand_count(op); i++)
    wide[i] = convert(b, op, op_operand(op, i), f32_type(b));
  Value result = build_part(b, op, op_name(op), with_element(op_result(op, 0), f32_type(b)),
                            values_at(wide, op_operand_count(op)));
  op_set_attr(value_def(result), "axis", op_attr(op, "axis"));
  return replace_with(b, op, result);
}

bool legalize_types(Pass *pass) {
  static const Pattern patterns[] = {
      {"pto_tensor.sigmoid", decompose_sigmoid},
      {"pto_tensor.cast", cast_through_f32},
      {"pto_tensor.*", widen_arithmetic},
  };
  return apply_patterns(pass, patterns, COUNT(patterns), NULL);
}
