// The verifiers of pto_tensor.
#include "common/rows.h"
#include "tensor/shapes.h"
#include <inttypes.h>

// Tile shapes are scoped state in the source, so one may be longer or shorter than an op's rank.
static bool check_sizes(Op op, const char *name, bool of_matmul) {
  int64_t tile[8];
  int count = op_ints_attr(op, name, tile, COUNT(tile));
  for (int i = 0; i < count && i < (int)COUNT(tile); i++)
    if (tile[i] < 1 || tile[i] > INT32_MAX)
      return op_error(op, "has a tile size of %" PRId64 "; use 1 to %d", tile[i], INT32_MAX);
  if (!of_matmul || !op_has_attr(op, name)) return true;
  if (!check_count(op, "tile sizes", 6, count)) return false;
  for (int i = 0; i < 6; i += 2)
    if (tile[i + 1] % tile[i])
      return op_error(op, "has the %c tile [%" PRId64 ", %" PRId64 "]: L1 must be a multiple of L0",
                      "mkn"[i / 2], tile[i], tile[i + 1]);
  return true;
}

static bool check_tile(Op op) {
  return check_sizes(op, "tile", is_tensor_matmul(op)) && check_sizes(op, "cube_tile", true);
}

// A list has one entry for each axis, or is left out.
static bool check_list(Op op, const char *what, Shape shape, int count) {
  return !count || check_count(op, what, shape.rank, count);
}

bool tensor_compute_verify(Op op) {
  Shape wanted[2];
  if (!tensor_infer(op, wanted)) return false;
  for (int i = 0; i < op_result_count(op); i++) {
    Type actual = value_type(op_result(op, i)), type = tensor_type(wanted[i]);
    if (!check_shaped(op, actual)) return false;
    if (!SAME(actual, type))
      return op_error(op, "gives %s, not %s", type_text(type).s, type_text(actual).s);
  }
  return check_tile(op);
}

// For an op that is told its shape: a dynamic one needs the valid extents.
static bool check_made(Op op) {
  Shape shape = value_shape(op_result(op, 0));
  int valid = given_valid(op).count;
  return check_shaped(op, value_type(op_result(op, 0))) && check_tile(op) &&
         ((!valid && shape_is_static(shape)) ||
          check_count(op, "valid extents", shape.rank, valid));
}

bool tensor_full_verify(Op op) {
  Type elem = value_shape(op_result(op, 0)).elem;
  if (!check_made(op)) return false;
  bool wide = element_bytes(elem) == 8 && type_is(value_type(tensor_full_value(op)), PTO_I64);
  return wide || check_scalar(op, tensor_full_value(op), elem);
}

bool tensor_iota_verify(Op op) {
  Shape shape = value_shape(op_result(op, 0));
  return check_made(op) && check_count(op, "axis", 1, shape.rank) &&
         check_elements(op, shape.elem, 1 << PTO_I32);
}

bool tensor_read_verify(Op op) {
  Shape shape = value_shape(source_of(op));
  bool real = type_is_float(value_type(op_result(op, 0)));
  return check_shaped(op, value_type(source_of(op))) &&
         check_elements(op, shape.elem,
                        real ? ELEMENTS_FLOATS : ELEMENTS_INDICES | ELEMENTS_BITS) &&
         check_count(op, "offsets", shape.rank, tensor_read_offsets(op).count);
}

bool tensor_observe_verify(Op op) {
  Type type = value_type(source_of(op));
  return mlirTypeIsAIndex(type) || check_shaped(op, type);
}

bool tensor_meet_verify(Op op) {
  for (int i = 0; i < op_operand_count(op); i++) {
    Value part = op_operand(op, i);
    if (!check_shaped(op, value_type(part)) ||
        !check_same_rank(op, value_shape(source_of(op)), value_shape(part)) ||
        !check_axis(op, tensor_reduce_axis(op), value_shape(part)))
      return false;
  }
  return true;
}

// Both are sound, and have the same elements.
static bool check_pair(Op op, Value a, Value b) {
  for (int i = 0; i < 2; i++) {
    Type type = value_type(i ? b : a);
    if (!(type_is_buffer(type) ? check_dense(op, type) : check_shaped(op, type))) return false;
  }
  return check_same_element(op, value_shape(a).elem, value_shape(b).elem);
}

bool tensor_broadcast_verify(Op op) {
  Shape from = value_shape(source_of(op)), to = value_shape(op_result(op, 0));
  if (!check_pair(op, source_of(op), op_result(op, 0)) || !check_same_rank(op, from, to))
    return false;
  for (int d = 0; d < from.rank; d++)
    if (from.dims[d] != 1 && from.dims[d] != to.dims[d])
      return op_error(op, "cannot repeat %s to fill %s", shape_text(from).s, shape_text(to).s);
  return check_made(op);
}

bool tensor_reshape_verify(Op op) {
  if (!check_pair(op, source_of(op), op_result(op, 0))) return false;
  Shape from = value_shape(source_of(op)), to = value_shape(op_result(op, 0));
  if (shape_is_static(from) && (!shape_is_static(to) || shape_elements(from) != shape_elements(to)))
    return op_error(op, "cannot turn %s, of %" PRId64 " elements, into %s", shape_text(from).s,
                    shape_elements(from), shape_text(to).s);
  AxisRuns runs = reshape_runs(from, to);
  FOR_EACH(run, runs) {
    int unknown = 0;
    for (int d = run->to_first; d < run->to_end; d++) unknown += to.dims[d] == DYNAMIC;
    if (unknown > 1)
      return op_error(op, "cannot infer the dynamic sizes of %s from %s", shape_text(to).s,
                      shape_text(from).s);
  }
  if (tensor_reshape_packed(op))
    return check_count(op, "valid extents", to.rank, given_valid(op).count);
  return check_list(op, "valid extents", to, given_valid(op).count);
}

bool tensor_part_verify(Op op) {
  Shape whole = value_shape(source_of(op)), part = value_shape(op_result(op, 0));
  int valid = given_valid(op).count;
  return check_pair(op, source_of(op), op_result(op, 0)) && check_same_rank(op, part, whole) &&
         check_list(op, "offsets", part, tensor_slice_offsets(op).count) &&
         ((!valid && !tensor_view_in_bounds(op)) ||
          check_count(op, "valid extents", part.rank, valid));
}

bool tensor_assemble_verify(Op op) {
  Value source = tensor_assemble_source(op), buffer = tensor_assemble_buffer(op);
  Shape part = value_shape(source), whole = value_shape(buffer);
  int offsets = tensor_assemble_offsets(op).count;
  if (!check_pair(op, source, buffer) || !check_same_rank(op, part, whole)) return false;
  for (int d = 0; !offsets && d < part.rank; d++)
    if (part.dims[d] != whole.dims[d] && part.dims[d] != DYNAMIC && whole.dims[d] != DYNAMIC)
      return op_error(op, "cannot assign %s to the whole of %s", shape_text(part).s,
                      shape_text(whole).s);
  return check_list(op, "offsets", part, offsets) && check_tile(op);
}

bool tensor_scatter_verify(Op op) {
  Value source = tensor_scatter_source(op), buffer = tensor_scatter_buffer(op);
  Shape part = value_shape(source), whole = value_shape(buffer), moved;
  if (!check_pair(op, source, buffer) || !check_same_rank(op, part, whole) ||
      !check_indexed(op, part, TENSOR_SCATTER_INDEX, &moved))
    return false;
  for (int d = 0; d < part.rank; d++)
    if (part.dims[d] == 1 && moved.dims[d] != 1)
      return op_error(op, "has positions of shape %s for only %s", shape_text(moved).s,
                      shape_text(part).s);
  const char *reduce = tensor_scatter_reduce(op);
  const MathRow *row = reduce ? math_row_named(reduce) : NULL;
  if (reduce && !(row && row->traits == (COMMUTES | REPEATS)))
    return op_error(op, "reduces by '%s'; use add, mul, maximum or minimum", reduce);
  // Bytes are joined in f16, which does not hold their products.
  Elements joined = ELEMENTS_FLOATS | 1 << PTO_I16 | 1 << PTO_I32;
  if (row != math_row_named("mul")) joined |= 1 << PTO_I8 | 1 << PTO_U8;
  return (!reduce || check_elements(op, part.elem, joined)) && check_tile(op);
}
