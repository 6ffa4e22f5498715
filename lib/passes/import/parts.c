// Taking parts of tensors, and seeing them under other shapes.
#include "exec/exec.h"
#include "passes/import/tensors.h"

Tensor pick_axes(Importer *im, const Tensor *t, const int *order, int count) {
  Tensor picked = {t->value, t->elem, .rank = count};
  for (int d = 0; d < count; d++)
    picked.axes[d] = order[d] == REPEATED ? axis_fixed(im, 1) : t->axes[order[d]];
  return picked;
}

static void require_inside(Importer *im, Value offset, Axis part, Axis whole, int axis) {
  Value end = index_add(im->b, offset, part.size);
  build_require(im->b, index_is_le(im->b, end, whole.size),
                arena_printf(im->b->arena, "the slice ends at {} on axis %d, which has {}", axis),
                VALUES(end, whole.size));
}

static Value take_run(Importer *im, Value value, int axis, Value offset, Axis result) {
  Shape shape = value_shape(value);
  Value offsets[PTO_MAX_RANK], valid[PTO_MAX_RANK];
  for (int d = 0; d < shape.rank; d++) {
    offsets[d] = d == axis ? offset : index_const(im->b, 0);
    valid[d] = d == axis ? result.size : build_extent(im->b, value, d);
  }
  shape.dims[axis] = result.dim;
  return build_tensor_slice(im->b, tensor_type(shape), value, values_at(offsets, shape.rank),
                            .valid = values_at(valid, result.dim == DYNAMIC ? shape.rank : 0));
}

static Value gather(Importer *im, Value value, int axis, Tensor index) {
  int order[PTO_MAX_RANK], rank = value_shape(value).rank;
  for (int d = 0; d < rank; d++) order[d] = d == axis ? 0 : REPEATED;
  index = spread(im, index, 1);
  return build_compute(im, "gather", VALUES(value, arrange(im, &index, order, rank)),
                       value_shape(value).elem, ATTRS({"axis", attr_int(im->b, axis)}));
}

Tensor slice_axis(Importer *im, Tensor t, int axis, Value offset, Value step, Axis result) {
  bool run = value_is(step, 1) || result.dim == 1;
  if (im->failed || (run && value_is(offset, 0) && same_size(t.axes[axis], result))) return t;
  if (run) require_inside(im, offset, result, t.axes[axis], axis);
  result.source = t.axes[axis].source;
  t.axes[axis] = result;
  if (result.source == REPEATED) return t;
  if (run) {
    t.value = take_run(im, t.value, result.source, offset, result);
  } else {
    Tensor index = binary(im, "mul", positions(im, result), tensor_of(im, step));
    t.value = gather(im, t.value, result.source, binary(im, "add", index, tensor_of(im, offset)));
  }
  return t;
}

static Tensor squeeze(Tensor t) {
  int rank = 0;
  for (int d = 0; d < t.rank; d++)
    if (t.axes[d].dim != 1) t.axes[rank++] = t.axes[d];
  t.rank = rank;
  return t;
}

static Shape shape_for(const Tensor *t) {
  Shape shape = {MAX(MIN(t->rank, PTO_MAX_RANK), 1), {1}, t->elem};
  for (int d = 0; d < MIN(t->rank, PTO_MAX_RANK); d++) shape.dims[d] = t->axes[d].dim;
  return shape;
}

static Values sizes_to_give(Importer *im, const Tensor *t) {
  ValueVec sizes = {0};
  for (int d = 0; d < t->rank; d++)
    if (t->axes[d].dim == DYNAMIC) VEC_PUSH(im->b->arena, &sizes, t->axes[d].size);
  return VALUES_OF(sizes);
}

static Value store(Importer *im, Tensor t) {
  Value value = materialize(im, t);
  Value buffer = build_tensor_declare(im->b, buffer_type(shape_for(&t)), sizes_to_give(im, &t));
  build_tensor_assemble(im->b, value, .buffer = buffer);
  return buffer;
}

static Tensor load(Importer *im, Value buffer, const Tensor *like) {
  Type type = tensor_type(shape_for(like));
  return wrap(build_tensor_view(im->b, type, .source = buffer), like->axes, like->rank);
}

// Neither has an axis of size 1. pto_tensor.reshape can infer one size; a buffer can be told all.
static Tensor regroup(Importer *im, Tensor from, Tensor to) {
  size_t unknown = sizes_to_give(im, &to).len;
  bool same = from.rank == to.rank;
  for (int d = 0; same && d < to.rank; d++)
    same = unknown == 1 ? from.axes[d].dim == to.axes[d].dim : same_size(from.axes[d], to.axes[d]);
  if (same) return from;
  if (is_uniform(&from)) return to;
  if (to.rank > PTO_MAX_RANK) {
    refuse(im, "it needs a tensor of rank %d, and the limit is %d", to.rank, PTO_MAX_RANK);
    return to;
  }
  if (!unknown || (unknown == 1 && sizes_to_give(im, &from).len))
    return wrap(
        build_tensor_reshape(im->b, tensor_type(shape_for(&to)), .source = materialize(im, from)),
        to.axes, to.rank);
  Value buffer = store(im, from);
  return load(
      im, build_tensor_alias(im->b, buffer_type(shape_for(&to)), buffer, sizes_to_give(im, &to)),
      &to);
}

Tensor reshape(Importer *im, Tensor t, const Axis *axes, int rank) {
  Tensor to = {t.value, t.elem, .rank = rank};
  int order[MAX_AXES];
  for (int d = 0, next = 0; d < rank; d++) {
    to.axes[d] = (Axis){axes[d].dim, axes[d].size, REPEATED};
    order[d] = axes[d].dim == 1 ? REPEATED : next++;
  }
  t = regroup(im, squeeze(t), squeeze(to));
  return pick_axes(im, &t, order, rank);
}

Tensor paste(Importer *im, Tensor whole, Tensor part, Values offsets) {
  if (!whole.rank) return part;
  for (int d = 0; d < whole.rank; d++)
    require_inside(im, offsets.at[d], part.axes[d], whole.axes[d], d);
  Value buffer = store(im, whole);
  build_tensor_assemble(im->b, materialize(im, part), buffer, .offsets = offsets);
  return load(im, buffer, &whole);
}

Tensor scatter_rows(Importer *im, Tensor whole, Tensor rows, Tensor places, const char *join) {
  Value buffer = store(im, whole), source = materialize(im, rows), index = materialize(im, places);
  if (!im->failed)
    BUILD(im->b, TENSOR_SCATTER, .operands = VALUES(source, buffer, index),
          .attrs = ATTRS({"axis", attr_int(im->b, 0)},
                         {"reduce", join ? attr_string(im->b, join) : (Attr){0}}));
  return load(im, buffer, &whole);
}

static Axis flat_axis(Importer *im, const Tensor *t) {
  Value count = index_const(im->b, 1);
  for (int d = 0; d < t->rank; d++) count = index_mul(im->b, count, t->axes[d].size);
  return axis_sized(count);
}

Tensor look_up(Importer *im, Tensor table, const Tensor *indices) {
  if (!table.rank) return table;
  Tensor place = indices[0];
  for (int d = 1; d < table.rank; d++)
    place =
        binary(im, "add", binary(im, "mul", place, tensor_of(im, table.axes[d].size)), indices[d]);
  int order[MAX_AXES], count = 0;
  FOR_AXES(axis, varying_axes(&place)) order[count++] = axis;
  Tensor places = pick_axes(im, &place, order, count);
  Axis all = flat_axis(im, &table), each = flat_axis(im, &places);
  build_require(im->b, index_is_le(im->b, all.size, index_const(im->b, INT32_MAX)),
                "cannot index a tensor of {} elements", VALUES(all.size));
  Value found =
      gather(im, materialize(im, reshape(im, table, &all, 1)), 0, reshape(im, places, &each, 1));
  Tensor result = reshape(im, wrap(found, &each, 1), places.axes, count);
  for (int d = 0; d < count; d++) place.axes[order[d]] = result.axes[d];
  place.value = result.value, place.elem = result.elem;
  return place;
}
