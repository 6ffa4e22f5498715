#include "passes/import/tensors.h"
#include "common/checks.h"
#include "exec/exec.h"
#include "ptoc/compiler.h"
#include <string.h>

void refuse(Importer *im, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!im->failed)
    op_error(im->op, "cannot be imported: %s", arena_vprintf(im->b->arena, format, arguments));
  va_end(arguments);
  im->failed = true;
}

Axis axis_sized(Value size) {
  int64_t dim;
  return (Axis){value_constant(size, &dim) && dim >= 0 ? dim : DYNAMIC, size, REPEATED};
}

bool same_size(Axis a, Axis b) {
  return a.dim == b.dim && (a.dim != DYNAMIC || proven_equal(a.size, b.size));
}

AxisSet varying_axes(const Tensor *t) {
  AxisSet set = 0;
  for (int d = 0; d < t->rank; d++) set |= (AxisSet)(t->axes[d].source != REPEATED) << d;
  return set;
}

void bind(Importer *im, Value upstream, Tensor t) {
  Tensor *kept = ARENA_NEW(im->b->arena, Tensor, 1);
  *kept = t;
  map_put(im->b->arena, &im->tensors, upstream.ptr, kept);
}

Tensor wrap(Value value, const Axis *axes, int rank) {
  Tensor t = {value, value_shape(value).elem, .rank = rank};
  for (int d = 0; d < rank; d++) t.axes[d] = (Axis){axes[d].dim, axes[d].size, d};
  return t;
}

Values sizes_of(Importer *im, const Tensor *t) {
  ValueVec sizes = {0};
  for (int d = 0; d < t->rank; d++) VEC_PUSH(im->b->arena, &sizes, t->axes[d].size);
  return VALUES_OF(sizes);
}

Tensor positions(Importer *im, Axis axis) {
  Shape shape = {1, {axis.dim}, dtype_type(im->b->context, PTO_I32)};
  Values valid = values_at(&axis.size, axis.dim == DYNAMIC);
  return wrap(build_tensor_iota(im->b, tensor_type(shape), .valid = valid), &axis, 1);
}

Value build_compute(Importer *im, const char *mnemonic, Values operands, Type elem, Attrs attrs) {
  Op op = BUILD(im->b, arena_printf(im->b->arena, "pto_tensor.%s", mnemonic), .operands = operands,
                .results = TYPES(tensor_type((Shape){1, {1}, elem})), .attrs = attrs);
  if (!im->failed && !pto_tensor_infer_type(op))
    refuse(im, "it needs a '%s' of those operands", op_name(op));
  return op_result(op, 0);
}

static bool fits_rank(Importer *im, int rank) {
  if (rank > PTO_MAX_RANK)
    refuse(im, "it needs a tensor of rank %d, and the limit is %d", rank, PTO_MAX_RANK);
  return !im->failed;
}

// Swaps the value's axes that are not of size 1 until they come as `wanted` lists them.
static Value permute(Importer *im, Value value, const int *wanted, int count) {
  Shape shape = value_shape(value);
  int64_t places[PTO_MAX_RANK];
  int held[PTO_MAX_RANK], found = 0;
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != 1) places[found] = d, held[found++] = d;
  for (int i = 0; i < count && i < found; i++)
    for (int j = i + 1; j < found; j++) {
      if (held[j] != wanted[i]) continue;
      Attr axes = attr_ints(im->b, (int64_t[]){places[i], places[j]}, 2);
      value = build_compute(im, "transpose", VALUES(value), shape.elem, ATTRS({"axes", axes}));
      SWAP(held[i], held[j]);
    }
  return value;
}

Value arrange(Importer *im, const Tensor *t, const int *order, int count) {
  if (is_uniform(t) || !fits_rank(im, count)) return t->value;
  Shape shape = {MAX(count, 1), {1}, t->elem};
  int sources[PTO_MAX_RANK], moved = 0;
  for (int d = 0; d < count; d++) {
    bool real = order[d] != REPEATED && order[d] < t->rank && t->axes[order[d]].source != REPEATED;
    shape.dims[d] = real ? t->axes[order[d]].dim : 1;
    if (shape.dims[d] != 1) sources[moved++] = t->axes[order[d]].source;
  }
  Value value = permute(im, t->value, sources, moved);
  if (SAME(value_type(value), tensor_type(shape))) return value;
  return build_tensor_reshape(im->b, tensor_type(shape), .source = value);
}

static int list_axes(AxisSet set, int out[MAX_AXES]) {
  int count = 0;
  FOR_AXES(axis, set) out[count++] = axis;
  return count;
}

// Gives `t` a value whose axes are those of the set, in order.
static void lay_out(Tensor *t, Value value, AxisSet set) {
  t->value = value;
  for (int d = 0, next = 0; d < t->rank; d++) t->axes[d].source = set >> d & 1 ? next++ : REPEATED;
}

Tensor spread(Importer *im, Tensor t, AxisSet axes) {
  AxisSet all = axes | varying_axes(&t);
  if (all == varying_axes(&t) && !is_uniform(&t)) return t;
  int order[MAX_AXES], count = list_axes(all, order);
  if (!fits_rank(im, count)) return t;
  Shape shape = {MAX(count, 1), {1}, t.elem};
  Value value = arrange(im, &t, order, count), operands[1 + PTO_MAX_RANK] = {value};
  for (int d = 0; d < count; d++)
    shape.dims[d] = t.axes[order[d]].dim, operands[1 + d] = t.axes[order[d]].size;
  if (!element_in(t.elem, ELEMENTS_ALL)) refuse(im, "tensors cannot hold %s", type_text(t.elem).s);
  if (!SAME(value_type(value), tensor_type(shape)))
    value = BUILD_VALUE(im->b, is_uniform(&t) ? TENSOR_FULL : TENSOR_BROADCAST, tensor_type(shape),
                        .operands = values_at(operands, shape_is_static(shape) ? 1 : 1 + count));
  lay_out(&t, value, all);
  return t;
}

Value materialize(Importer *im, Tensor t) {
  AxisSet all = (1U << t.rank) - 1;
  int order[MAX_AXES], count = list_axes(all, order);
  t = spread(im, t, all);
  return arrange(im, &t, order, count);
}

void refine(Importer *im, Tensor *t, int axis, Axis wanted) {
  Axis *own = &t->axes[axis];
  if (im->failed || same_size(*own, wanted)) return;
  if (own->dim != DYNAMIC && wanted.dim != DYNAMIC)
    return refuse(im, "axis %d has size %ld, and must have %ld", axis, own->dim, wanted.dim);
  build_require(im->b, index_is_equal(im->b, own->size, wanted.size),
                arena_printf(im->b->arena, "axis %d has size {}, and must have {}", axis),
                VALUES(own->size, wanted.size));
  if (own->dim != DYNAMIC) return;
  *own = (Axis){wanted.dim, wanted.size, own->source};
  if (own->dim == DYNAMIC || own->source == REPEATED) return;
  Shape shape = value_shape(t->value);
  shape.dims[own->source] = own->dim;
  t->value = build_tensor_slice(im->b, tensor_type(shape), .source = t->value);
}

static bool same_layout(const Tensor *a, const Tensor *b) {
  bool same = a->rank == b->rank && value_shape(a->value).rank == value_shape(b->value).rank;
  for (int d = 0; same && d < a->rank; d++) same = a->axes[d].source == b->axes[d].source;
  return same;
}

Tensor compute(Importer *im, const char *mnemonic, const Tensor *operands, int count, Type elem,
               Attrs attrs) {
  Tensor *all = memcpy(ARENA_NEW(im->b->arena, Tensor, count), operands, count * sizeof *operands);
  Tensor *real = all, result = *all;
  for (int i = 0; i < count; i++) {
    if (is_uniform(real) && !is_uniform(&all[i])) real = &all[i];
    if (all[i].rank > result.rank) result = all[i];
  }
  *real = spread(im, *real, 0);
  AxisSet varying = 0;
  bool alike = real->rank == result.rank;
  for (int i = 0; i < count; i++) {
    varying |= varying_axes(&all[i]);
    alike &= is_uniform(&all[i]) || same_layout(real, &all[i]);
    for (int d = 0; d < all[i].rank; d++)
      if (result.axes[d].dim == DYNAMIC && all[i].axes[d].dim != DYNAMIC)
        result.axes[d] = all[i].axes[d];
  }
  int order[MAX_AXES], rank = list_axes(varying, order);
  Value *values = ARENA_NEW(im->b->arena, Value, count);
  for (int i = 0; i < count; i++) {
    for (int d = 0; d < all[i].rank; d++) refine(im, &all[i], d, result.axes[d]);
    values[i] = alike ? all[i].value : arrange(im, &all[i], order, rank);
  }
  lay_out(&result, build_compute(im, mnemonic, values_at(values, count), elem, attrs), varying);
  for (int d = 0; alike && d < result.rank; d++) result.axes[d].source = real->axes[d].source;
  result.elem = value_shape(result.value).elem;
  return result;
}

Tensor unary(Importer *im, const char *mnemonic, Tensor x) {
  return compute(im, mnemonic, &x, 1, x.elem, (Attrs){0});
}

Tensor binary(Importer *im, const char *mnemonic, Tensor x, Tensor y) {
  return compute(im, mnemonic, (Tensor[]){x, y}, 2, x.elem, (Attrs){0});
}

Tensor compare(Importer *im, Tensor x, const char *predicate, Tensor y) {
  return compute(im, "compare", (Tensor[]){x, y}, 2, x.elem,
                 ATTRS({"predicate", attr_string(im->b, predicate)}));
}

Tensor where(Importer *im, Tensor condition, Tensor yes, Tensor no) {
  return compute(im, "where", (Tensor[]){spread(im, condition, 0), yes, no}, 3, yes.elem,
                 (Attrs){0});
}

Tensor cast(Importer *im, Tensor x, Type elem) {
  return SAME(x.elem, elem) ? x : compute(im, "cast", &x, 1, elem, (Attrs){0});
}

Tensor reduce(Importer *im, const char *mnemonic, Tensor x, int axis) {
  x = spread(im, x, 1U << axis);
  x.value = build_compute(im, mnemonic, VALUES(x.value), x.elem,
                          ATTRS({"axis", attr_int(im->b, x.axes[axis].source)}));
  x.axes[axis].source = REPEATED;
  return x;
}
