// A column is held as a row. These give it the form that other instructions want.
#include "index/index.h"
#include "passes/launch/lowering.h"

Value as_column(Share *s, Value tile, Valid valid) {
  TileBuf storage = storage_of(lowered(s->l, tile));
  SWAP(storage.rows, storage.cols);
  storage.col_major = true;
  return with_valid(s->b, seen_as(s->b, lowered(s->l, tile), storage), valid);
}

static Value new_upright(Share *s, Value tile, Valid valid) {
  TileType type = tile_of(tile);
  type.dims[COLS] = MAX(type.dims[COLS], 2);
  return new_buffer(s->b, launch_storage(s->l->target, type), valid);
}

Value upright(Share *s, Value tile, Valid valid) {
  if (!is_column(tile_of(tile))) return held_with(s, tile, valid);
  Value copy = new_upright(s, tile, valid);
  instruct(s, "trowexpand", VALUES(as_column(s, tile, valid)), copy);
  return copy;
}

Value begin_upright(Share *s, Op op, bool in_place) {
  Value tile = op_result(op, 0);
  return is_column(tile_of(tile)) ? new_upright(s, tile, valid_of(s, tile))
                                  : place_result(s, op, in_place);
}

void transpose_into(Share *s, Value from, Value to) {
  instruct(s, "ttrans", VALUES(from, new_buffer(s->b, storage_of(from), (Valid){0})), to);
}

bool finish_upright(Share *s, Op op, Value computed) {
  Value tile = op_result(op, 0), zero = index_const(s->b, 0);
  if (!is_column(tile_of(tile))) return true;
  Valid valid = valid_of(s, tile);
  TileBuf storage = launch_storage(s->l->target, tile_of(tile));
  storage.rows = storage_of(computed).cols;
  Value turned = new_buffer(s->b, storage, (Valid){{valid.at[COLS], valid.at[ROWS]}});
  transpose_into(s, computed, turned);
  move_rectangle(s->l, true, place_result(s, op, false), turned, zero, zero,
                 (Valid){{valid.at[COLS], valid.at[ROWS]}});
  return true;
}
