// A convolution's input as a matrix (im2col). A loop takes a few planes at a time and pads them.
// Then, from the last axis to the first, a loop over that axis's taps copies what each one meets.
// The later axes are done by then, so every such copy is of whole runs.
#include "ir/names.h"
#include "passes/tensor/blocks.h"
#include "passes/tensor/composites.h"

enum {
  SPATIAL = 2, // the first such axis
  BLOCK_ELEMENTS = 1 << 16,
  WANTED_BLOCKS = 48,
};

typedef struct {
  Parts p;
  int axes;
  Shape filters, out;
  int64_t strides[3], dilations[3], pads[6];
  Value order;          // of the last axis, if it has a stride; see `by_remainder`
  Value columns, first; // the result's buffer, as [planes, taps, outputs], and the loop's plane
} Windows;

// A whole number of strides.
static int64_t padded_size(const Windows *w, Shape in, int axis) {
  int64_t size = in.dims[1 + axis] + w->pads[2L * axis] + w->pads[2L * axis + 1];
  return ceil_div(size, w->strides[axis]) * w->strides[axis];
}

static Value padded(const Windows *w, Value planes) {
  Builder *b = w->p.b;
  Shape shape = value_shape(planes);
  Value zero = index_const(b, 0), corner[PTO_MAX_RANK] = {zero}, origin[PTO_MAX_RANK] = {zero};
  Value valid[PTO_MAX_RANK] = {part_extent(w->p, planes, 0)};
  for (int axis = 0; axis < w->axes; axis++) {
    valid[1 + axis] = index_const(b, shape.dims[1 + axis] = padded_size(w, shape, axis));
    origin[1 + axis] = zero, corner[1 + axis] = index_const(b, w->pads[2L * axis]);
  }
  if (SAME(tensor_type(shape), value_type(planes))) return planes;
  Value buffer = build_tensor_declare(b, buffer_type(shape), NO_VALUES);
  Value zeros = part_full(w->p, part_scalar(w->p, planes, 0), shape, values_at(valid, shape.rank));
  build_tensor_assemble(b, zeros, buffer, .offsets = values_at(origin, shape.rank));
  build_tensor_assemble(b, planes, buffer, .offsets = values_at(corner, shape.rank));
  return build_tensor_view(b, tensor_type(shape), buffer, NO_VALUES, values_at(valid, shape.rank),
                           true);
}

// The positions 0, s, 2s, ..., then 1, s + 1, ..., in which order a tap meets neighbours.
static Value by_remainder(Parts p, int64_t size, int64_t stride) {
  int64_t run = size / stride;
  Value at = part_iota(p, size, (Value){0});
  return EVAL(p, "at % run * stride + floor_div(at, run)", at, run, stride);
}

// `x` has the planes and the axes up to this one, and then `inner` outputs. `tap` counts the later
// axes' taps, of which there are `taps`.
static void copy_taps(const Windows *w, Value x, Shape in, int axis, int64_t inner, Value tap,
                      int64_t taps) {
  Parts p = w->p;
  Builder *b = p.b;
  Value zero = index_const(b, 0);
  if (axis < 0) {
    x = part_reshape(p, x, (Shape){3, .dims = {in.dims[0], 1, inner}}, NO_VALUES);
    build_tensor_assemble(b, x, w->columns, .offsets = VALUES(w->first, tap, zero));
    return;
  }
  int64_t outer = 1, size = in.dims[1 + axis], count = w->filters.dims[SPATIAL + axis];
  for (int d = 0; d <= axis; d++) outer *= in.dims[d];
  int64_t stride = w->strides[axis], outputs = w->out.dims[SPATIAL + axis];
  bool by_runs = stride > 1 && axis < w->axes - 1; // a tap meets one run in each stride
  Shape whole = {2, {outer, size * inner}, in.elem}, met = {2, {outer, outputs * inner}, in.elem};
  if (by_runs) {
    whole = (Shape){3, {outer, size / stride, stride * inner}, in.elem};
    met = (Shape){3, {outer, outputs, inner}, in.elem};
  }
  x = part_reshape(p, x, whole, NO_VALUES);
  if (stride > 1 && !by_runs) x = part_lookup(p, x, w->order, 1);
  Value own = for_index(build_added_loop(b, zero, index_const(b, count), 1, NO_VALUES));
  value_set_name(own, "tap");
  Value at = index_mul(b, own, index_const(b, w->dilations[axis]));
  Value first = index_div(b, at, index_const(b, stride)),
        rest = index_rem(b, at, index_const(b, stride));
  Value run = index_const(b, inner);
  Value start =
      index_mul(b, index_add(b, first, index_mul(b, rest, index_const(b, size / stride))), run);
  x = build_tensor_slice(b, tensor_type(met), x,
                         .offsets = by_runs ? VALUES(zero, first, index_mul(b, rest, run))
                                            : VALUES(zero, start));
  tap = index_add(b, tap, index_mul(b, own, index_const(b, taps)));
  copy_taps(w, x, in, axis - 1, outputs * inner, tap, taps * count);
  build_yield(b, NO_VALUES);
}

Value unfold(Parts p, Value x, Shape filters, Shape out) {
  Builder *b = p.b;
  p.tile = (Attr){0};
  Windows w = {p, .filters = filters, out};
  w.axes = op_ints_attr(p.whole, "strides", w.strides, 3);
  op_ints_attr(p.whole, "dilations", w.dilations, 3), op_ints_attr(p.whole, "padding", w.pads, 6);
  Shape in = value_shape(x), flat = {.rank = in.rank - 1};
  Shape all = {3, {in.dims[0] == DYNAMIC ? DYNAMIC : in.dims[0] * in.dims[1], 1, 1}, in.elem};
  flat.dims[0] = all.dims[0];
  for (int axis = 0; axis < w.axes; axis++) {
    flat.dims[1 + axis] = in.dims[SPATIAL + axis];
    all.dims[1] *= filters.dims[SPATIAL + axis], all.dims[2] *= out.dims[SPATIAL + axis];
    if (w.strides[axis] > 1 && axis == w.axes - 1)
      w.order = by_remainder(p, padded_size(&w, flat, axis), w.strides[axis]);
  }
  x = part_reshape(p, x, flat, NO_VALUES);
  Value zero = index_const(b, 0);
  Values valid =
      VALUES(part_extent(p, x, 0), index_const(b, all.dims[1]), index_const(b, all.dims[2]));
  w.columns = build_tensor_declare(b, buffer_type(all), dynamic_sizes(b->arena, all, valid.at));

  int64_t share =
      MAX(ceil_div(all.dims[0] == DYNAMIC ? in.dims[1] : all.dims[0], WANTED_BLOCKS), 1);
  int64_t most = MAX(BLOCK_ELEMENTS / MAX(all.dims[2], 1), 1);
  int64_t step = ceil_div(share, ceil_div(share, most)); // so that the rounds are even
  w.first = for_index(build_added_loop(b, zero, valid.at[0], step, NO_VALUES));
  value_set_name(w.first, "plane");
  Box box = {.rank = flat.rank};
  box_step(b, &box, 0, w.first, step, valid.at[0]);
  Value planes = padded(&w, slice_block(p, box, x));
  copy_taps(&w, planes, value_shape(planes), w.axes - 1, 1, zero, 1);
  build_yield(b, NO_VALUES);

  x = build_tensor_view(b, tensor_type(all), w.columns, NO_VALUES, valid, true);
  int64_t groups = tensor_conv_groups(p.whole), depth = filters.dims[1] * all.dims[1];
  return part_reshape(p, x, (Shape){4, .dims = {in.dims[0], groups, depth, all.dims[2]}},
                      NO_VALUES);
}
