// The ops of pto_tensor that change nothing. Each gives a value that equals its result, or null.
//
// An op that computes may not fold for a scalar's value. That can become a constant during
// expansion, when it is too late to make a view live longer.
#include "tensor/tensor.h"

static Value if_same_type(Op op, Value value) {
  return SAME(value_type(value), value_type(op_result(op, 0))) ? value : (Value){0};
}

// The op that made the source, if it is of the same kind.
static Op repeated(Op op) {
  Op inner = value_def(source_of(op));
  return op_is(inner, op_name(op)) ? inner : (Op){0};
}

// The source; or else, if the op undoes the one before, the source of that.
static Value unchanged(Op op, bool undoes) {
  Value same = if_same_type(op, source_of(op));
  return same.ptr || !undoes ? same : if_same_type(op, source_of(repeated(op)));
}

// Widening a float to f32 is exact.
Value tensor_cast_fold(Op op) {
  return unchanged(op, repeated(op).ptr && type_is_float(value_shape(op_result(op, 0)).elem) &&
                           type_is(value_shape(source_of(op)).elem, PTO_F32));
}

Value tensor_bitcast_fold(Op op) { return unchanged(op, repeated(op).ptr); }

Value tensor_reshape_fold(Op op) {
  Op inner = repeated(op);
  if (given_valid(op).count) return (Value){0};
  return unchanged(op, inner.ptr && !given_valid(inner).count &&
                           shape_is_static(value_shape(source_of(inner))));
}

Value tensor_transpose_fold(Op op) {
  bool idle = true, undoes = repeated(op).ptr;
  for (int d = 0; d < PTO_MAX_RANK; d++) {
    idle &= transposed_axis(op, d) == d;
    undoes &= transposed_axis(repeated(op), transposed_axis(op, d)) == d;
  }
  return idle ? source_of(op) : undoes ? source_of(repeated(op)) : (Value){0};
}

// A broadcast to the same shape, or a concatenation of one part.
Value tensor_alone_fold(Op op) {
  return op_operand_count(op) == 1 ? unchanged(op, false) : (Value){0};
}

// Until a lossless function is guarded, a slice also says that nothing beyond it is wanted.
Value tensor_slice_fold(Op op) {
  Op func = op_enclosing(op, FUNC_FUNC);
  Group offsets = tensor_slice_offsets(op);
  bool whole = !given_valid(op).count && !(func.ptr && op_has_attr(func, LOSSLESS_ATTR));
  for (int d = 0; d < offsets.count; d++) whole &= value_is(group_at(offsets, d), 0);
  return whole ? unchanged(op, false) : (Value){0};
}
