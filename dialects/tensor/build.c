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
