// Values and their storage.
#include "interpret/machine.h"
#include "tile/tile.h"
#include <stdlib.h>
#include <string.h>

void fail(Machine *m, Op op, const char *message) {
  if (!m->failed) loc_error(op_loc(op), "%s", message);
  m->failed = true;
}

Cell *cell(Machine *m, Value value) {
  Cell *found = map_get(&m->cells, value.ptr);
  if (found) return found;
  found = ARENA_NEW(&m->arena, Cell, 1);
  map_put(&m->arena, &m->cells, value.ptr, found);
  VEC_PUSH(&m->arena, &m->all, found);
  return found;
}

double scalar_of(Machine *m, Op op, int i) {
  const Cell *c = cell(m, op_operand(op, i));
  return type_is_float(value_type(op_operand(op, i))) ? c->real : (double)c->integer;
}

Shape bounds_of(Value value) {
  if (!type_is_tile(value_type(value))) return value_shape(value);
  TileType tile = tile_of(value);
  return (Shape){2, {tile.dims[ROWS], tile.dims[COLS]}, tile.elem};
}

Array make_array(Machine *m, Value value, int rank, const int64_t *size) {
  Cell *c = cell(m, value);
  Array array = {.rank = rank};
  int64_t count = 1;
  bool sound = true;
  for (int d = rank; d--;) {
    array.size[d] = size[d], array.stride[d] = count;
    sound &= size[d] >= 0 && !__builtin_mul_overflow(count, size[d], &count);
  }
  if (sound && (size_t)count >= c->capacity) {
    free(c->storage);
    c->storage = calloc((size_t)count + 1, sizeof(double));
    c->capacity = c->storage ? (size_t)count + 1 : 0;
  }
  if (sound && c->storage) {
    array.data = memset(c->storage, 0, (size_t)count * sizeof(double));
  } else {
    fail(m, value_owner(value), "the interpreter has no memory for a tensor of this size");
    array = (Array){.rank = rank};
  }
  return c->array = array;
}

int64_t array_count(Array array) {
  int64_t count = 1;
  for (int d = 0; d < array.rank; d++) count *= array.size[d];
  return count;
}

void advance(Position *position, const Array *array) {
  int d = array->rank;
  while (d-- && ++position->at[d] == array->size[d]) position->at[d] = 0;
  position->done = d < 0;
}

double *element(const Array *array, Position position) {
  int64_t offset = 0;
  for (int d = 0; d < array->rank; d++) offset += position.at[d] * array->stride[d];
  return array->data + offset;
}

void copy_array(Array from, Array to) {
  for (int d = 0; d < to.rank; d++) to.size[d] = MIN(to.size[d], from.size[d]);
  FOR_POSITIONS(p, to) *element(&to, p) = *element(&from, p);
}

Array array_part(Array array, const int64_t *offsets, const int64_t *limits) {
  Position start = {0};
  for (int d = 0; d < array.rank; d++) {
    start.at[d] = offsets[d];
    array.size[d] = MAX(MIN(array.size[d] - offsets[d], limits[d]), 0);
  }
  if (array_count(array)) array.data = element(&array, start);
  return array;
}
