#include "passes/lower/buffers.h"
#include "index/index.h"

TileBuf storage_of(Value buffer) {
  TileBuf storage;
  tile_buf_read(value_type(buffer), &storage);
  return storage;
}

// The ISA's types cannot say that a tile is empty.
static int64_t static_extent(Value extent, int64_t whole) {
  int64_t constant = whole;
  return !extent.ptr || (value_constant(extent, &constant) && constant > 0) ? constant : DYNAMIC;
}

static TileBuf with_extents(TileBuf storage, Valid valid) {
  storage.valid_rows = static_extent(valid.at[ROWS], storage.rows);
  storage.valid_cols = static_extent(valid.at[COLS], storage.cols);
  return storage;
}

Value new_buffer_at(Builder *b, TileBuf storage, Value address, Valid valid) {
  return build_alloc_tile(b, with_extents(storage, valid), address, valid.at[ROWS], valid.at[COLS]);
}

Value new_buffer(Builder *b, TileBuf storage, Valid valid) {
  return new_buffer_at(b, storage, (Value){0}, valid);
}

Value part_of(Builder *b, Value buffer, Value row, int64_t rows, int64_t cols, Valid valid) {
  Value zero = index_const(b, 0);
  return part_at(b, buffer, (Valid){{row.ptr ? row : zero, zero}}, rows, cols, valid);
}

Value part_at(Builder *b, Value buffer, Valid corner, int64_t rows, int64_t cols, Valid valid) {
  TileBuf part = storage_of(buffer);
  part.rows = rows, part.cols = cols;
  Attr sizes[] = {attr_int(b, rows), attr_int(b, cols)};
  for (int axis = ROWS; axis <= COLS; axis++)
    if (!valid.at[axis].ptr) valid.at[axis] = index_const(b, axis == ROWS ? rows : cols);
  return BUILD_VALUE(
      b, "pto.subview", tile_buf_get(with_extents(part, valid)),
      .operands = VALUES(buffer, corner.at[ROWS], corner.at[COLS], valid.at[ROWS], valid.at[COLS]),
      .attrs = ATTRS({"sizes", mlirArrayAttrGet(b->context, COUNT(sizes), sizes)}));
}

Value with_valid(Builder *b, Value buffer, Valid valid) {
  TileBuf has = storage_of(buffer), wanted = with_extents(has, valid);
  TileAlloc alloc = {0};
  isa_tile_alloc(value_def(buffer), &alloc);
  bool same = has.valid_rows == wanted.valid_rows && has.valid_cols == wanted.valid_cols &&
              (has.valid_rows != DYNAMIC || SAME(alloc.valid_rows, valid.at[ROWS])) &&
              (has.valid_cols != DYNAMIC || SAME(alloc.valid_cols, valid.at[COLS]));
  return same ? buffer : part_of(b, buffer, (Value){0}, has.rows, has.cols, valid);
}

Value seen_as(Builder *b, Value buffer, TileBuf storage) {
  return BUILD_VALUE(b, "pto.treshape", tile_buf_get(with_extents(storage, (Valid){0})),
                     .operands = VALUES(buffer));
}

Value trimmed(Builder *b, Value buffer, int64_t rows, int64_t cols, Valid valid) {
  TileBuf storage = storage_of(buffer);
  return storage.box || (storage.rows == rows && storage.cols == cols)
             ? buffer
             : part_of(b, buffer, (Value){0}, rows, cols, valid);
}

Value reinterpret(Builder *b, Value buffer, Type elem, Valid valid) {
  TileBuf storage = storage_of(buffer);
  if (SAME(storage.elem, elem)) return buffer;
  int64_t from = elem_bytes(storage.elem), to = elem_bytes(elem);
  storage.elem = elem;
  if (from == to)
    return BUILD_VALUE(b, "pto.bitcast", tile_buf_get(storage), .operands = VALUES(buffer));
  storage.cols = storage.cols * from / to;
  storage = with_extents(storage, valid);
  bool known = storage.valid_rows != DYNAMIC && storage.valid_cols != DYNAMIC;
  if (!known) storage.valid_rows = storage.valid_cols = DYNAMIC;
  Value view = BUILD_VALUE(b, "pto.treshape", tile_buf_get(storage), .operands = VALUES(buffer));
  if (!known)
    BUILD(b, "pto.set_validshape", .operands = VALUES(view, valid.at[ROWS], valid.at[COLS]));
  return view;
}

Type plain_element(Type elem) {
  if (type_is(elem, PTO_F32) || type_is(elem, PTO_F16)) return elem;
  return mlirIntegerTypeGet(mlirTypeGetContext(elem), 8 * (unsigned)elem_bytes(elem));
}
