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
  Map *cells = &m->cells[m->core && value_is_inside(value, m->task) ? m->core : 0];
  Cell *found = map_get(cells, value.ptr);
  if (found) return found;
  found = ARENA_NEW(&m->arena, Cell, 1);
  map_put(&m->arena, cells, value.ptr, found);
  VEC_PUSH(&m->arena, &m->all, found);
  return found;
}

double scalar_of(Machine *m, Op op, int i) {
  const Cell *c = cell(m, op_operand(op, i));
  return type_is_float(value_type(op_operand(op, i))) ? c->real : (double)c->integer;
}

void set_scalar(Machine *m, Value value, double x) {
  if (type_is_float(value_type(value))) cell(m, value)->real = x;
  else cell(m, value)->integer = (int64_t)x;
}

char *scratch_bytes(Machine *m, size_t bytes) {
  if (bytes > m->scratch.capacity)
    m->scratch.storage = arena_alloc(&m->arena, m->scratch.capacity = 2 * bytes);
  return (char *)m->scratch.storage;
}

Array whole_of(Array array, Value value) {
  for (int d = 0; d < array.rank && array.data && is_tile(value); d++)
    array.size[d] = tile_of(value).dims[d];
  return array;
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
    int64_t whole = is_tile(value) ? tile_of(value).dims[d] : size[d];
    array.size[d] = MIN(size[d], whole), array.stride[d] = count;
    sound &= size[d] >= 0 && !__builtin_mul_overflow(count, whole, &count);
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

void assign(Machine *m, Value to, Value from) {
  const Cell *source = cell(m, from);
  Cell *target = cell(m, to);
  target->integer = source->integer, target->real = source->real;
  if (type_is_buffer(value_type(to))) target->array = source->array;
  else if (source->array.rank)
    copy_array(whole_of(source->array, from),
               whole_of(make_array(m, to, source->array.rank, source->array.size), to));
}
