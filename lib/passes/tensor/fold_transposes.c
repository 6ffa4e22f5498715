// A part of a transposed tensor that has one element along a moved axis is a part of the source, as
// one head of [tokens, heads, width] is. Once all its parts are taken so, nothing reads the
// transposed tensor, and it is never made.
#include "passes/passes.h"
#include "passes/tensor/blocks.h"

// Where a part lies in a tensor.
typedef struct {
  Value tensor;
  Value offsets[PTO_MAX_RANK];
  int axes[PTO_MAX_RANK]; // the part's own for each of the tensor's, or NO_AXIS for one element
} Place;

static void leave_slice(Builder *b, Place *place, Op slice) {
  Group offsets = tensor_slice_offsets(slice);
  place->tensor = source_of(slice);
  for (int d = 0; d < offsets.count; d++)
    place->offsets[d] = index_add(b, place->offsets[d], group_at(offsets, d));
}

static void leave_reshape(Builder *b, Place *place, Op reshape) {
  Place inner = {.tensor = source_of(reshape)};
  int from[PTO_MAX_RANK];
  match_axes(reshape, from);
  for (int d = 0; d <= last_axis(inner.tensor); d++)
    inner.offsets[d] = index_const(b, 0), inner.axes[d] = NO_AXIS;
  for (int d = 0; d <= last_axis(place->tensor); d++)
    if (from[d] != NO_AXIS)
      inner.offsets[from[d]] = place->offsets[d], inner.axes[from[d]] = place->axes[d];
  *place = inner;
}

// The transposition of leading axes whose elements the slice takes, if the part has none that move.
static Op transpose_behind(Op slice) {
  Shape part = value_shape(op_result(slice, 0));
  Op op = value_def(source_of(slice));
  for (int from[PTO_MAX_RANK] = {0}; is_tensor_slice(op) || match_axes(op, from);
       op = value_def(source_of(op))) {
    if (is_tensor_slice(op)) continue;
    Shape inner = {value_shape(source_of(op)).rank, .dims = {1, 1, 1, 1, 1}};
    for (int d = 0; d < part.rank; d++)
      if (from[d] != NO_AXIS) inner.dims[from[d]] = part.dims[d];
      else if (part.dims[d] != 1) return (Op){0};
    part = inner;
  }
  return is_tensor_transpose(op) && shape_is_static(part) && moves_nothing(op, part) ? op : (Op){0};
}

// The slice stays for its extents and its checks.
static void fold(Builder *b, Op slice, Op transpose) {
  Value old = op_result(slice, 0);
  Parts p = {b, .whole = slice};
  build_after(b, slice);
  b->loc = op_loc(slice);
  Values extents = part_extents(p, old);
  Place place = {.tensor = old};
  for (int d = 0; d <= last_axis(old); d++) place.offsets[d] = index_const(b, 0), place.axes[d] = d;
  for (Op op; !SAME(op = value_def(place.tensor), transpose);)
    (is_tensor_slice(op) ? leave_slice : leave_reshape)(b, &place, op);

  Shape shape = value_shape(source_of(transpose));
  Value offsets[PTO_MAX_RANK], valid[PTO_MAX_RANK], any = index_const(b, 1);
  for (size_t d = 0; d < extents.len; d++)
    if (value_shape(old).dims[d] == 1) any = index_min(b, any, extents.at[d]);
  for (int d = 0; d < shape.rank; d++) {
    int moved = transposed_axis(transpose, d), own = place.axes[moved];
    shape.dims[d] = own == NO_AXIS ? 1 : value_shape(old).dims[own];
    offsets[d] = place.offsets[moved], valid[d] = shape.dims[d] == 1 ? any : extents.at[own];
  }
  Value part =
      build_tensor_slice(b, tensor_type(shape), source_of(transpose),
                         values_at(offsets, shape.rank), values_at(valid, shape.rank), true);
  part = part_reshape(p, part, value_shape(old), NO_VALUES);
  for (size_t d = 0; d < extents.len; d++) offsets[d] = index_const(b, 0);
  replace_readers(b, old,
                  build_tensor_slice(b, value_type(old), part, values_at(offsets, (int)extents.len),
                                     extents, true));
}

// From the last, so that a slice of a slice is met before the one that it cuts.
bool fold_transposes(Pass *pass) {
  OpVec slices = ops_named(pass->builder->arena, pass->module, TENSOR_SLICE);
  for (size_t i = slices.len; i--;) {
    Op transpose = transpose_behind(slices.at[i]);
    if (transpose.ptr && count_readers(op_result(slices.at[i], 0)))
      fold(pass->builder, slices.at[i], transpose);
  }
  return true;
}
