// Ops that make buffers, or take parts of buffers and values.
#include "bridge/bridge.h"
#include "interpret/machine.h"
#include "tensor/tensor.h"
#include "tile/tile.h"
#include <string.h>

// An operand group as numbers; an empty one gives `fallback` for each axis.
static void read_group(Machine *m, Group group, int64_t fallback, int64_t out[PTO_MAX_RANK]) {
  for (int d = 0; d < PTO_MAX_RANK; d++)
    out[d] = d < group.count ? index_of(m, group.op, group.first + d) : fallback;
}

static bool read_offsets(Machine *m, Group group, int64_t out[PTO_MAX_RANK]) {
  read_group(m, group, 0, out);
  for (int d = 0; d < group.count; d++)
    if (out[d] < 0) fail(m, group.op, "an offset is negative");
  return !m->failed;
}

static Group operands_from(Op op, int first) {
  return (Group){op, first, op_operand_count(op) - first};
}

// The result's sizes, the dynamic ones being the op's last operands.
static Array given_shape(Machine *m, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  Array array = {.rank = shape.rank};
  int64_t stride = 1;
  for (int d = shape.rank, next = op_operand_count(op); d--; stride *= array.size[d]) {
    array.size[d] = shape.dims[d] == DYNAMIC ? index_of(m, op, --next) : shape.dims[d];
    array.stride[d] = stride;
    if (array.size[d] < 0 || array.size[d] > UINT32_MAX)
      return fail(m, op, "a size is out of range"), (Array){shape.rank, .data = NULL};
  }
  return array;
}

static void step_allocate(Machine *m, Op op) { make_result(m, op, given_shape(m, op)); }

static void step_constant(Machine *m, Op op) {
  Array array = make_result(m, op, given_shape(m, op));
  const char *bytes = br_elements_bytes(op_attr(op, "value")).data;
  for (int64_t i = 0; i < array_count(array); i++)
    array.data[i] = read_number(value_shape(op_result(op, 0)).elem, bytes, i);
}

static void step_alias(Machine *m, Op op) {
  Array source = array_of(m, op, 0), alias = given_shape(m, op);
  if (array_count(alias) != array_count(source)) fail(m, op, "the numbers of elements differ");
  alias.data = source.data;
  cell(m, op_result(op, 0))->array = alias;
}

// pto_exec's view is the buffer's own memory, and pto_tensor's is a copy. Their operands are alike.
static void step_part(Machine *m, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  int64_t offsets[PTO_MAX_RANK], limits[PTO_MAX_RANK];
  if (!read_offsets(m, op_group(op, PART_OFFSETS), offsets)) return;
  read_group(m, op_group(op, PART_VALID), INT64_MAX, limits);
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != DYNAMIC) limits[d] = MIN(limits[d], shape.dims[d]);
  Array part = array_part(array_of(m, op, 0), offsets, limits);
  if (op_in_dialect(op, "pto_exec")) cell(m, op_result(op, 0))->array = part;
  else copy_array(part, make_result(m, op, part));
}

static void step_assemble(Machine *m, Op op) {
  Array source = array_of(m, op, ASSEMBLE_SOURCE);
  int64_t offsets[PTO_MAX_RANK];
  if (read_offsets(m, operands_from(op, ASSEMBLE_OFFSETS), offsets))
    copy_array(source, array_part(array_of(m, op, ASSEMBLE_BUFFER), offsets, source.size));
}

static void step_size(Machine *m, Op op) {
  Array array = array_of(m, op, 0);
  int64_t axis = op_is(op, "memref.dim") ? index_of(m, op, 1) : op_int_attr(op, "axis", 0);
  if (axis < 0 || axis >= array.rank) return fail(m, op, "there is no such axis");
  cell(m, op_result(op, 0))->integer = array.size[axis];
}

static void step_read(Machine *m, Op op) {
  int64_t offsets[PTO_MAX_RANK];
  if (!read_offsets(m, operands_from(op, 1), offsets)) return;
  Array one = array_part(array_of(m, op, 0), offsets, (int64_t[]){1, 1, 1, 1, 1});
  if (!array_count(one)) return fail(m, op, "an index is out of range");
  Cell *out = cell(m, op_result(op, 0));
  if (type_is_float(value_type(op_result(op, 0)))) out->real = *one.data;
  else out->integer = (int64_t)*one.data;
}

static void step_scatter(Machine *m, Op op) {
  Array source = array_of(m, op, 0), buffer = array_of(m, op, 1), index = array_of(m, op, 2);
  int64_t axis = op_int_attr(op, "axis", 0);
  Type elem = value_shape(op_operand(op, 1)).elem;
  Binary *join =
      op_has_attr(op, "reduce") ? binary_named(op_string_attr(op, "reduce"), elem) : NULL;
  for (int d = 0; d < source.rank; d++) {
    bool repeats = value_shape(op_operand(op, 2)).dims[d] == 1 && index.size[d];
    if (repeats) index.stride[d] = 0;
    else source.size[d] = MIN(source.size[d], index.size[d]);
    if (d != axis) source.size[d] = MIN(source.size[d], buffer.size[d]);
  }
  FOR_POSITIONS(p, source) {
    Position place = p;
    double at = *element(&index, p), x = *element(&source, p);
    if (at < 0 || at >= (double)buffer.size[axis]) return fail(m, op, "an index is out of range");
    place.at[axis] = (int64_t)at;
    *element(&buffer, place) = join ? rounded(elem, join(*element(&buffer, place), x)) : x;
  }
}

static void step_access(Machine *m, Op op) {
  Access access;
  tile_access(op, &access);
  Array tile =
      access.writes
          ? array_of(m, op, 0)
          : make_array(m, access.tile, 2,
                       (int64_t[]){index_of(m, op, VALID_ROWS), index_of(m, op, VALID_COLS)});
  int64_t offsets[PTO_MAX_RANK], limits[PTO_MAX_RANK] = {1, 1, 1, 1, 1};
  if (!array_count(tile) || !read_offsets(m, access.offsets, offsets)) return;
  for (int side = ROWS; side <= COLS; side++)
    if (access.axes[side] != NO_AXIS) limits[access.axes[side]] = tile.size[side];
  Array part = array_part(cell(m, access.buffer)->array, offsets, limits), place = tile;
  if (array_count(part) != array_count(tile)) return fail(m, op, "a tile lies outside its buffer");
  place.data = part.data;
  for (int side = ROWS; side <= COLS; side++)
    place.stride[side] = access.axes[side] == NO_AXIS ? 0 : part.stride[access.axes[side]];
  if (!access.writes) return copy_array(place, tile);
  Type elem = value_shape(access.buffer).elem;
  FOR_POSITIONS(p, tile) *element(&place, p) = rounded(elem, *element(&tile, p));
}

static void step_extract(Machine *m, Op op) {
  int64_t offsets[PTO_MAX_RANK], valid[PTO_MAX_RANK];
  if (!read_offsets(m, operands_from(op, EXTRACT_ROW), offsets)) return;
  read_group(m, (Group){op, VALID_ROWS, 2}, 0, valid);
  copy_array(array_part(array_of(m, op, 0), offsets, valid),
             make_array(m, op_result(op, 0), 2, valid));
}

const StepRow memory_steps[] = {
    {"declare", step_allocate}, {"alloc", step_allocate},    {"alias", step_alias},
    {"view", step_part},        {"slice", step_part},        {"assemble", step_assemble},
    {"dim", step_size},         {"extent", step_size},       {"read", step_read},
    {"scatter", step_scatter},  {"load", step_access},       {"store", step_access},
    {"extract", step_extract},  {"constant", step_constant}, {0},
};
