// Ops that make buffers, or take parts of buffers and values.
#include "bridge/bridge.h"
#include "exec/exec.h"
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

// A loop may still hold the buffer that this op made before.
static void step_allocate(Machine *m, Op op) {
  Cell *own = cell(m, op_result(op, 0));
  if (own->storage && is_passed_on(op_result(op, 0))) {
    VEC_PUSH(&m->arena, &m->all, memcpy(ARENA_NEW(&m->arena, Cell, 1), own, sizeof *own));
    *own = (Cell){0};
  }
  Array array = make_result(m, op, given_shape(m, op));
  int64_t bits = op_int_attr(op, "fill", 0);
  for (int64_t i = 0; bits && i < array_count(array); i++)
    array.data[i] = read_number(value_shape(op_result(op, 0)).elem, &bits, 0);
}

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
  if (!read_offsets(m, tensor_view_offsets(op), offsets)) return;
  read_group(m, tensor_view_valid(op), INT64_MAX, limits);
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != DYNAMIC) limits[d] = MIN(limits[d], shape.dims[d]);
  Array part = array_part(array_of(m, op, 0), offsets, limits);
  if (op_in_dialect(op, "pto_exec")) cell(m, op_result(op, 0))->array = part;
  else copy_array(part, make_result(m, op, part));
}

static void step_assemble(Machine *m, Op op) {
  Array source = array_of(m, op, TENSOR_ASSEMBLE_SOURCE);
  int64_t offsets[PTO_MAX_RANK];
  if (read_offsets(m, tensor_assemble_offsets(op), offsets))
    copy_array(source, array_part(array_of(m, op, TENSOR_ASSEMBLE_BUFFER), offsets, source.size));
}

static void step_size(Machine *m, Op op) {
  Array array = array_of(m, op, 0);
  int64_t axis = is_memref_dim(op) ? index_of(m, op, 1) : op_int_attr(op, "axis", 0);
  if (axis < 0 || axis >= array.rank) return fail(m, op, "there is no such axis");
  cell(m, op_result(op, 0))->integer = array.size[axis];
}

// Also the host's store of one element.
static void step_read(Machine *m, Op op) {
  int64_t offsets[PTO_MAX_RANK];
  int stores = is_memref_store(op);
  if (!read_offsets(m, operands_from(op, stores + 1), offsets)) return;
  Array one = array_part(array_of(m, op, stores), offsets, (int64_t[]){1, 1, 1, 1, 1});
  if (!array_count(one)) return fail(m, op, "an index is out of range");
  if (stores)
    *one.data = rounded(value_type(memref_store_value(op)), scalar_of(m, op, MEMREF_STORE_VALUE));
  else set_scalar(m, op_result(op, 0), *one.data);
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
  if (access.window.ptr) return step_window_access(m, &access);
  Array tile = access.writes ? array_of(m, op, 0)
                             : make_array(m, access.tile, 2,
                                          (int64_t[]){index_of(m, op, TILE_LOAD_ROWS),
                                                      index_of(m, op, TILE_LOAD_COLS)});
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
  if (!is_tile_atomic_add(op)) return drain_sums(op, tile, place, elem);
  bool relu = op_has_attr(op, "relu");
  FOR_POSITIONS(p, tile) {
    double value = relu && *element(&tile, p) < 0 ? 0 : *element(&tile, p);
    *element(&place, p) = rounded(elem, value + *element(&place, p));
  }
}

const StepRow memory_steps[] = {
    {"declare", step_allocate},  {"alloc", step_allocate},
    {"alias", step_alias},       {"view", step_part},
    {"slice", step_part},        {"assemble", step_assemble},
    {"dim", step_size},          {"extent", step_size},
    {"read", step_read},         {"scatter", step_scatter},
    {"load", step_access},       {"store", step_access},
    {"atomic_add", step_access}, {"alloca", step_allocate},
    {"constant", step_constant}, {0},
};
