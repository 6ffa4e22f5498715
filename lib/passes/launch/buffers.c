#include "passes/launch/buffers.h"
#include "common/checks.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/tile/storage.h"

TileBuf launch_storage(const Target *target, TileType tile) {
  if (is_column(tile)) SWAP(tile.dims[ROWS], tile.dims[COLS]);
  TileLayout layout = target->spaces[tile.space].layout;
  int64_t line = target->row_bytes / element_bytes(tile.elem);
  int64_t depth = MAX(line, layout.col_multiple); // k, which mat may have on either axis
  bool deep_rows = tile.space == PTO_MAT || tile.space == PTO_RIGHT;
  bool deep_cols = tile.space != PTO_ACC && tile.space != PTO_RIGHT;
  TileBuf storage = tile_buf((PtoSpace)tile.space, stored_element(tile.elem),
                             round_up(tile.dims[ROWS], deep_rows ? depth : layout.row_multiple),
                             round_up(tile.dims[COLS], deep_cols ? depth : layout.col_multiple),
                             DYNAMIC, DYNAMIC, layout);
  return packed_for_cube(target, storage);
}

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

Value new_buffer(Builder *b, TileBuf storage, Valid valid) {
  return build_alloc_tile(b, with_extents(storage, valid), (Value){0}, valid.at[ROWS],
                          valid.at[COLS]);
}

Value part_of(Builder *b, Value buffer, Value row, int64_t rows, int64_t cols, Valid valid) {
  TileBuf part = storage_of(buffer);
  part.rows = rows, part.cols = cols;
  Attr sizes[] = {attr_int(b, rows), attr_int(b, cols)};
  Value zero = index_const(b, 0);
  for (int axis = ROWS; axis <= COLS; axis++)
    if (!valid.at[axis].ptr) valid.at[axis] = index_const(b, axis == ROWS ? rows : cols);
  return BUILD_VALUE(b, "pto.subview", tile_buf_get(with_extents(part, valid)),
                     .operands =
                         VALUES(buffer, row.ptr ? row : zero, zero, valid.at[ROWS], valid.at[COLS]),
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

static Value convert(Builder *b, const char *name, Value value, Type type) {
  return SAME(value_type(value), type) ? value
                                       : BUILD_VALUE(b, name, type, .operands = VALUES(value));
}

static Type signless(Type type) {
  return mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type));
}

Value scalar_of_element(Builder *b, Value element, Type scalar) {
  Type elem = value_type(element);
  if (type_is_float(elem)) return convert(b, "arith.extf", element, scalar);
  bool is_signed = !mlirIntegerTypeIsUnsigned(elem) && !type_is(elem, PTO_BOOL);
  element = convert(b, "builtin.unrealized_conversion_cast", element, signless(elem));
  return convert(b, is_signed ? "arith.index_cast" : "arith.index_castui", element, scalar);
}

Value element_of_scalar(Builder *b, Value scalar, Type elem) {
  Type f32 = dtype_type(b->context, PTO_F32), i64 = dtype_type(b->context, PTO_I64);
  bool real = type_is_float(value_type(scalar));
  if (type_is_float(elem)) {
    if (!real)
      scalar = convert(b, "arith.sitofp", convert(b, "arith.index_cast", scalar, i64), f32);
    return convert(b, "arith.truncf", scalar, elem);
  }
  scalar = convert(b, real ? "arith.fptosi" : "arith.index_cast", scalar, signless(elem));
  return convert(b, "builtin.unrealized_conversion_cast", scalar, elem);
}

const char *outside_message(Arena *arena, Value buffer) {
  return arena_printf(arena, "this reaches outside the tensor '%s'",
                      value_name(buffer) ? value_name(buffer) : "?");
}
