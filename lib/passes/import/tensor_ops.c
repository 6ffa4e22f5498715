// The tensor dialect.
#include "passes/import/import.h"

typedef struct {
  Value at[MAX_AXES];
  int64_t given[MAX_AXES]; // DYNAMIC for one that was an operand
  int count;
} Indices;

// Numbers are listed in an attribute, where DYNAMIC stands for the next of the operands.
static Indices read_indices(Importer *im, Attr numbers, Group operands) {
  Indices list = {.count = (int)mlirDenseArrayGetNumElements(numbers)};
  for (int d = 0, next = 0; d < list.count; d++) {
    list.given[d] = mlirDenseI64ArrayGetElement(numbers, d);
    list.at[d] =
        list.given[d] == DYNAMIC ? group_at(operands, next++) : index_const(im->b, list.given[d]);
  }
  return list;
}
#define INDICES(im, op, kind, list)                                                                \
  read_indices(im, mlir_tensor_##kind##_static_##list(op), mlir_tensor_##kind##_##list(op))

static Tensor reshape_to(Importer *im, Tensor t, const Value *sizes, int rank) {
  Axis axes[MAX_AXES];
  for (int d = 0; d < rank; d++) axes[d] = axis_sized(sizes[d]);
  return reshape(im, t, axes, rank);
}

static Type result_type(Op op) { return value_type(op_result(op, 0)); }
static int result_rank(Op op) { return (int)mlirShapedTypeGetRank(result_type(op)); }
static Tensor source(Importer *im, Op op) { return tensor_of(im, source_of(op)); }

// The operands from `next` on are the result's dynamic sizes.
static Tensor filled(Importer *im, Op op, Tensor t, int next) {
  t.rank = result_rank(op);
  for (int d = 0; d < t.rank; d++) {
    int64_t dim = mlirShapedTypeGetDimSize(result_type(op), d);
    t.axes[d] = dim == DYNAMIC ? axis_sized(op_operand(op, next++)) : axis_fixed(im, dim);
  }
  return t;
}

static Tensor empty(Importer *im, Op op) {
  return filled(im, op, number(im, element_for(result_type(op)), 0), 0);
}

static Tensor splat(Importer *im, Op op) {
  return filled(im, op, source(im, op), MLIR_TENSOR_SPLAT_DYNAMICSIZES);
}

static Tensor expand_shape(Importer *im, Op op) {
  Indices sizes = INDICES(im, op, expand_shape, output_shape);
  return reshape_to(im, source(im, op), sizes.at, sizes.count);
}

static Tensor collapse_shape(Importer *im, Op op) {
  Tensor t = source(im, op);
  Value sizes[MAX_AXES];
  for (int d = 0, next = 0; d < result_rank(op); d++) {
    Attr group = mlirArrayAttrGetElement(mlir_tensor_collapse_shape_reassociation(op), d);
    sizes[d] = index_const(im->b, 1);
    for (intptr_t left = mlirArrayAttrGetNumElements(group); left--;)
      sizes[d] = index_mul(im->b, sizes[d], t.axes[next++].size);
  }
  return reshape_to(im, t, sizes, result_rank(op));
}

static Value listed_size(Importer *im, Op list, int axis) {
  Attr values = is_arith_constant(list) ? arith_constant_value(list) : (Attr){0};
  if (values.ptr && mlirAttributeIsADenseIntElements(values)) {
    Attr size = mlirElementsAttrGetValue(values, 1, &(uint64_t){(uint64_t)axis});
    return index_const(im->b, mlirIntegerAttrGetValueInt(size));
  }
  if (!is_mlir_tensor_from_elements(list)) {
    refuse(im, "its shape must be a constant, or tensor.from_elements");
    return index_const(im->b, 1);
  }
  Value size = op_operand(list, axis);
  if (mlirTypeIsAIndex(value_type(size))) return size;
  return BUILD_VALUE(im->b, ARITH_INDEX_CAST, index_type(im->b), .operands = VALUES(size));
}

static Tensor reshape_by_list(Importer *im, Op op) {
  Value sizes[MAX_AXES];
  for (int d = 0; d < result_rank(op); d++) {
    int64_t dim = mlirShapedTypeGetDimSize(result_type(op), d);
    sizes[d] = dim == DYNAMIC ? listed_size(im, value_def(mlir_tensor_reshape_shape(op)), d)
                              : index_const(im->b, dim);
  }
  return reshape_to(im, source(im, op), sizes, result_rank(op));
}

static Tensor extract_slice(Importer *im, Op op) {
  int order[MAX_AXES], kept = 0;
  Indices offsets = INDICES(im, op, extract_slice, offsets);
  Indices sizes = INDICES(im, op, extract_slice, sizes);
  Indices steps = INDICES(im, op, extract_slice, strides);
  Tensor t = source(im, op);
  for (int d = 0; d < t.rank; d++) {
    t = slice_axis(im, t, d, offsets.at[d], steps.at[d], axis_sized(sizes.at[d]));
    if (kept < result_rank(op) && sizes.given[d] == mlirShapedTypeGetDimSize(result_type(op), kept))
      order[kept++] = d;
  }
  return pick_axes(im, &t, order, kept);
}

static Tensor insert_slice(Importer *im, Op op) {
  Indices offsets = INDICES(im, op, insert_slice, offsets);
  Indices sizes = INDICES(im, op, insert_slice, sizes);
  Indices steps = INDICES(im, op, insert_slice, strides);
  for (int d = 0; d < steps.count; d++)
    if (!value_is(steps.at[d], 1) && !value_is(sizes.at[d], 1)) refuse(im, "its strides must be 1");
  Tensor part = reshape_to(im, source(im, op), sizes.at, sizes.count);
  return paste(im, tensor_of(im, mlir_tensor_insert_slice_dest(op)), part,
               values_at(offsets.at, offsets.count));
}

static Tensor one_element(Importer *im, Tensor t, int rank) {
  for (t.rank = 0; t.rank < rank; t.rank++) t.axes[t.rank] = axis_fixed(im, 1);
  return t;
}

static Tensor insert(Importer *im, Op op) {
  Tensor whole = tensor_of(im, mlir_tensor_insert_dest(op));
  return paste(im, whole, one_element(im, source(im, op), whole.rank),
               group_values(im->b->arena, mlir_tensor_insert_indices(op)));
}

static Tensor pad(Importer *im, Op op) {
  Value filler = yielded(op, 0, 0);
  if (value_is_inside(filler, op) && !is_arith_constant(value_def(filler)))
    refuse(im, "it must pad with one value");
  Indices low = INDICES(im, op, pad, low), high = INDICES(im, op, pad, high);
  Tensor part = source(im, op), whole = tensor_of(im, filler);
  whole.rank = part.rank;
  for (int d = 0; d < whole.rank; d++)
    whole.axes[d] =
        axis_sized(index_add(im->b, index_add(im->b, part.axes[d].size, low.at[d]), high.at[d]));
  return paste(im, whole, part, values_at(low.at, low.count));
}

static Tensor join(Importer *im, const Tensor *parts, int count, int axis) {
  Tensor whole = parts[0];
  Value *values = ARENA_NEW(im->b->arena, Value, count), size = index_const(im->b, 0);
  for (int i = 0; i < count; i++) {
    values[i] = materialize(im, parts[i]);
    size = index_add(im->b, size, parts[i].axes[axis].size);
    for (int d = 0; d < whole.rank; d++)
      if (parts[i].axes[d].dim != DYNAMIC) whole.axes[d] = parts[i].axes[d];
  }
  whole.axes[axis] = axis_sized(size);
  return wrap(build_compute(im, "concat", values_at(values, count), whole.elem,
                            ATTRS({"axis", attr_int(im->b, axis)})),
              whole.axes, whole.rank);
}

static Tensor concat(Importer *im, Op op) {
  return join(im, operands_of(im, op), op_operand_count(op), (int)mlir_tensor_concat_dim(op));
}

static Tensor from_elements(Importer *im, Op op) {
  int count = op_operand_count(op);
  Tensor shaped = empty(im, op), *parts = ARENA_NEW(im->b->arena, Tensor, count);
  // A list of sizes stays on the host.
  Op user = value_only_user(op_result(op, 0));
  if (!count ||
      (is_mlir_tensor_reshape(user) && SAME(mlir_tensor_reshape_shape(user), op_result(op, 0))))
    return shaped;
  for (int i = 0; i < count; i++) parts[i] = one_element(im, tensor_of(im, op_operand(op, i)), 1);
  return reshape(im, count == 1 ? *parts : join(im, parts, count, 0), shaped.axes, shaped.rank);
}

Tensor import_tensor_op(Importer *im, Op op) {
  static const struct {
    const char *name;
    Tensor (*import)(Importer *im, Op op);
  } rows[] = {
      {MLIR_TENSOR_EMPTY, empty},
      {MLIR_TENSOR_SPLAT, splat},
      {MLIR_TENSOR_CAST, source},
      {MLIR_TENSOR_EXPAND_SHAPE, expand_shape},
      {MLIR_TENSOR_COLLAPSE_SHAPE, collapse_shape},
      {MLIR_TENSOR_RESHAPE, reshape_by_list},
      {MLIR_TENSOR_EXTRACT_SLICE, extract_slice},
      {MLIR_TENSOR_INSERT_SLICE, insert_slice},
      {MLIR_TENSOR_INSERT, insert},
      {MLIR_TENSOR_PAD, pad},
      {MLIR_TENSOR_CONCAT, concat},
      {MLIR_TENSOR_FROM_ELEMENTS, from_elements},
  };
  for (size_t i = 0; i < COUNT(rows); i++)
    if (op_is(op, rows[i].name)) return rows[i].import(im, op);
  refuse_unknown(im, op);
  return number(im, bool_type(im->b), 0);
}
