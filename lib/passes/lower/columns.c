// A packed column is held as a row. These give it the form that other instructions want.
#include "index/index.h"
#include "passes/lower/fitting.h"

Value as_column(Lowering *l, Value tile, Valid valid) {
  if (!l->packed) return held_with(l, tile, valid);
  TileBuf storage = storage_of(lowered(l, tile));
  SWAP(storage.rows, storage.cols);
  storage.col_major = true;
  return with_valid(l->b, seen_as(l->b, lowered(l, tile), storage), valid);
}

static Value new_upright(Lowering *l, Value tile, Valid valid) {
  TileType type = tile_of(tile);
  type.dims[COLS] = MAX(type.dims[COLS], 2);
  return new_buffer(l->b, storage_for(l, type), valid);
}

Value upright(Lowering *l, Value tile, Valid valid) {
  if (!is_held_as_row(l, tile)) return held_with(l, tile, valid);
  Value copy = new_upright(l, tile, valid);
  instruct(l, "trowexpand", VALUES(as_column(l, tile, valid)), copy);
  return copy;
}

Value begin_upright(Lowering *l, Op op, bool in_place) {
  Value tile = op_result(op, 0);
  return is_held_as_row(l, tile) ? new_upright(l, tile, valid_of(l, tile))
                                 : place_result(l, op, in_place);
}

void transpose_into(Lowering *l, Value from, Value to) {
  instruct(l, "ttrans", VALUES(from, new_buffer(l->b, storage_of(from), (Valid){0})), to);
}

bool finish_upright(Lowering *l, Op op, Value computed) {
  Value tile = op_result(op, 0), zero = index_const(l->b, 0);
  if (!is_held_as_row(l, tile)) return true;
  Valid valid = valid_of(l, tile);
  TileBuf storage = storage_for(l, tile_of(tile));
  storage.rows = storage_of(computed).cols;
  Value turned = new_buffer(l->b, storage, (Valid){{valid.at[COLS], valid.at[ROWS]}});
  transpose_into(l, computed, turned);
  move_rectangle(l, true, place_result(l, op, false), turned, zero, zero,
                 (Valid){{valid.at[COLS], valid.at[ROWS]}});
  return true;
}
