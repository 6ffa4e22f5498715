#include "tensor/tensor.h"

Value build_extent(Builder *b, Value tensor, int axis) {
  return build_tensor_extent(b, index_type(b), tensor, axis);
}

Group given_valid(Op op) {
  if (is_tensor_view(op) || is_tensor_slice(op)) return tensor_slice_valid(op);
  if (is_tensor_reshape(op)) return tensor_reshape_valid(op);
  if (is_tensor_broadcast(op)) return tensor_broadcast_valid(op);
  if (is_tensor_iota(op)) return tensor_iota_valid(op);
  return is_tensor_full(op) ? tensor_full_valid(op) : (Group){0};
}

int transposed_axis(Op op, int axis) {
  int64_t axes[2];
  if (!is_tensor_transpose(op) || !op_ints_attr(op, "axes", axes, 2)) return axis;
  return axis == axes[0] || axis == axes[1] ? (int)(axes[0] + axes[1] - axis) : axis;
}

bool is_comparison(Op op) {
  return is_tensor_choose(op) && type_is(value_shape(op_result(op, 0)).elem, PTO_BOOL) &&
         value_is(tensor_choose_yes(op), 1) && value_is(tensor_choose_no(op), 0);
}
