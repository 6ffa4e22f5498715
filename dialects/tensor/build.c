#include "tensor/tensor.h"

Value build_view(Builder *b, Value buffer, Values offsets, Values valid, Type type,
                 bool in_bounds) {
  return BUILD_VALUE(b, "pto_tensor.view", type, .groups = GROUPS(VALUES(buffer), offsets, valid),
                     .attrs = ATTRS({"in_bounds", attr_flag(b, in_bounds)}));
}

void build_assemble(Builder *b, Value source, Value buffer, Values offsets) {
  BUILD(b, "pto_tensor.assemble",
        .operands = values_join(b->arena, VALUES(source, buffer), offsets));
}

Value build_extent(Builder *b, Value tensor, int axis) {
  return BUILD_VALUE(b, "pto_tensor.extent", index_type(b), .operands = VALUES(tensor),
                     .attrs = ATTRS({"axis", attr_int(b, axis)}));
}

bool is_comparison(Op op) {
  return op_is(op, "pto_tensor.choose") && type_is(value_shape(op_result(op, 0)).elem, PTO_BOOL) &&
         value_is(op_operand(op, CHOOSE_YES), 1) && value_is(op_operand(op, CHOOSE_NO), 0);
}
