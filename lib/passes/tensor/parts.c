#include "passes/tensor/parts.h"
#include "exec/exec.h"
#include "ptoc/compiler.h"

static Op build_part(Parts p, const char *mnemonic, Values operands, Type type, Attrs attrs) {
  Op op = BUILD(p.b, arena_printf(p.b->arena, "pto_tensor.%s", mnemonic), .operands = operands,
                .results = TYPES(type), .attrs = attrs);
  op_set_attr(op, "tile", p.tile);
  return op;
}

Value part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs) {
  if (op_in_dialect(p.whole, "pto_tile")) return tile_part(p, mnemonic, operands, elem, attrs);
  Op op = build_part(p, mnemonic, operands, dtype_type(p.b->context, elem), attrs);
  pto_tensor_infer_type(op);
  return op_result(op, 0);
}

Value part_math(Parts p, const char *mnemonic, Values operands) {
  return part(p, mnemonic, operands, PTO_F32, (Attrs){0});
}

Value part_along(Parts p, const char *mnemonic, Values operands, int axis) {
  return part(p, mnemonic, operands, PTO_F32, ATTRS({"axis", attr_int(p.b, axis)}));
}

static Value choose(Parts p, Values operands, Predicate predicate, PtoDType elem) {
  return part(p, "choose", operands, elem,
              ATTRS({"predicate", attr_string(p.b, is_words[predicate])}));
}

Value part_compare(Parts p, Value lhs, Predicate predicate, Value rhs) {
  return choose(p, VALUES(lhs, rhs, part_integer(p, 1), part_integer(p, 0)), predicate, PTO_BOOL);
}

Value part_choose(Parts p, Value lhs, Predicate predicate, Value rhs, Value yes, Value no) {
  return choose(p, VALUES(lhs, rhs, yes, no), predicate, dtype_id(yes));
}

static Value convert(Parts p, const char *mnemonic, Value value, PtoDType elem, Attrs attrs) {
  if (!is_tensor(value) || dtype_id(value) == elem) return value;
  return part(p, mnemonic, VALUES(value), elem, attrs);
}

Value part_cast(Parts p, Value value, PtoDType elem) {
  return convert(p, "cast", value, elem, (Attrs){0});
}

Value part_bitcast(Parts p, Value value, PtoDType elem) {
  return convert(p, "bitcast", value, elem, (Attrs){0});
}

Value part_saturate(Parts p, Value tensor, PtoDType elem) {
  bool truncates = has_floats(tensor) && ELEMENTS_INDICES >> elem & 1;
  return convert(p, "cast", tensor, elem,
                 ATTRS({"mode", truncates ? attr_string(p.b, "rint") : (Attr){0}},
                       {"saturate", attr_flag(p.b, true)}));
}

Value part_reshape(Parts p, Value tensor, Shape shape, Values valid) {
  shape.elem = element_of(tensor);
  if (!valid.len && SAME(value_type(tensor), tensor_type(shape))) return tensor;
  return build_tensor_reshape(p.b, tensor_type(shape), tensor, .valid = valid);
}

Value part_corner(Parts p, Value tensor, Shape shape, Values valid) {
  shape.elem = element_of(tensor);
  return build_tensor_slice(p.b, tensor_type(shape), tensor, .valid = valid);
}

Value part_unsqueeze(Parts p, Value tensor, int axis) {
  return part_reshape(p, tensor, shape_with_axis(value_shape(tensor), axis, 1), NO_VALUES);
}

Value part_transpose(Parts p, Value tensor, int a, int b) {
  Attrs axes = ATTRS({"axes", attr_ints(p.b, (int64_t[]){MIN(a, b), MAX(a, b)}, 2)});
  return a == b ? tensor : part(p, "transpose", VALUES(tensor), PTO_F32, axes);
}

Value part_gather(Parts p, Value tensor, Value index, int axis) {
  Shape shape = value_shape(index);
  while (shape.rank <= last_axis(tensor)) shape = shape_with_axis(shape, 0, 1);
  return part_along(p, "gather", VALUES(tensor, part_reshape(p, index, shape, NO_VALUES)), axis);
}

Value part_lookup(Parts p, Value tensor, Value index, int axis) {
  Value found = part_gather(p, tensor, index, axis);
  op_set_attr(value_def(found), "in_bounds", attr_flag(p.b, true));
  return found;
}

Value part_full(Parts p, Value scalar, Shape shape, Values extents) {
  Values operands = values_join(p.b->arena, VALUES(scalar), extents);
  return op_result(build_part(p, "full", operands, tensor_type(shape), (Attrs){0}), 0);
}

Value part_spread(Parts p, Value value, Value like) {
  return is_tensor(value) ? value : part_full(p, value, value_shape(like), part_extents(p, like));
}

Value part_iota(Parts p, int64_t size, Value valid) {
  Type type = tensor_type((Shape){1, {size}, dtype_type(p.b->context, PTO_I32)});
  return op_result(build_part(p, "iota", values_at(&valid, !!valid.ptr), type, (Attrs){0}), 0);
}

Value part_positions(Parts p, Value like, int axis) {
  Shape shape = {.rank = 1, .dims = {value_shape(like).dims[axis]}};
  while (shape.rank <= last_axis(like) - axis) shape.dims[shape.rank++] = 1;
  return part_reshape(p, part_iota(p, shape.dims[0], part_extent(p, like, axis)), shape, NO_VALUES);
}

Value part_size(Parts p, Value tensor, int axis) {
  int64_t size = value_shape(tensor).dims[axis];
  return size == DYNAMIC ? part_extent(p, tensor, axis) : index_const(p.b, size);
}

// All of a whole buffer is valid, which is worth knowing before extents are resolved.
Value part_extent(Parts p, Value tensor, int axis) {
  Op view = value_def(tensor);
  bool whole = is_tensor_view(view) && op_operand_count(view) == 1 &&
               value_shape(tensor_view_source(view)).dims[axis] == value_shape(tensor).dims[axis];
  return whole ? buffer_dim(p.b, tensor_view_source(view), axis) : build_extent(p.b, tensor, axis);
}

Values part_extents(Parts p, Value tensor) {
  ValueVec extents = {0};
  for (int d = 0; d <= last_axis(tensor); d++)
    VEC_PUSH(p.b->arena, &extents, part_extent(p, tensor, d));
  return VALUES_OF(extents);
}

Shape concat_shape(Parts p, Values parts, int axis, Value sizes[PTO_MAX_RANK]) {
  Shape shape = value_shape(parts.at[0]);
  for (int d = 0; d < shape.rank; d++) {
    sizes[d] = part_size(p, parts.at[0], d);
    for (size_t i = 1; i < parts.len; i++) {
      Value own = part_size(p, parts.at[i], d);
      int64_t dim = value_shape(parts.at[i]).dims[d], *all = &shape.dims[d];
      *all = d != axis ? MAX(*all, dim) : MIN(*all, dim) == DYNAMIC ? DYNAMIC : *all + dim;
      if (d == axis) sizes[d] = index_add(p.b, sizes[d], own);
      else
        build_require(p.b, index_is_equal(p.b, sizes[d], own),
                      arena_printf(p.b->arena, "the parts have sizes {} and {} on axis %d", d),
                      VALUES(sizes[d], own));
    }
  }
  return shape;
}

Value part_real(Parts p, double value) {
  return build_float(p.b, dtype_type(p.b->context, PTO_F32), value);
}

Value part_integer(Parts p, int64_t value) {
  return build_int(p.b, dtype_type(p.b->context, PTO_I32), (int32_t)value);
}

Value part_scalar(Parts p, Value like, double value) {
  return has_floats(like) ? part_real(p, value) : part_integer(p, (int64_t)value);
}

bool parts_finish(Parts p, Value value) {
  replace_op(p.b, p.whole, VALUES(part_cast(p, value, dtype_id(op_result(p.whole, 0)))));
  return true;
}
