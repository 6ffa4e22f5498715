// Ops that move a tile's elements within the chip. Where the bytes can stay, the result is a view.
#include "index/index.h"
#include "passes/lower/fitting.h"
#include "passes/tile/elements.h"

static Value source_of(Op op) { return op_operand(op, 0); }

static Value offset_in(Lowering *l, Value tile, Value row, Value col) {
  int64_t pitch = is_held_as_row(l, tile) ? 1 : storage_of(lowered(l, tile)).cols;
  return index_add(l->b, index_mul(l->b, row, index_const(l->b, pitch)), col);
}

static Value get_element(Lowering *l, Value tile, Value row, Value col) {
  Value buffer = lowered(l, tile);
  return BUILD_VALUE(l->b, "pto.tgetval", storage_of(buffer).elem,
                     .operands = VALUES(buffer, offset_in(l, tile, row, col)));
}

static void set_element(Lowering *l, Value tile, Value row, Value col, Value element) {
  instruct(l, "tsetval", VALUES(offset_in(l, tile, row, col), element), lowered(l, tile));
}

void check_corner(Lowering *l, Value tile, Value row, Value col) {
  for (int axis = ROWS; axis <= COLS; axis++) {
    int64_t at, size = tile_of(tile).dims[axis];
    if (value_constant(axis == ROWS ? row : col, &at) && (at < 0 || at >= size))
      build_check(l, build_int(l->b, bool_type(l->b), 0),
                  "the index {} is outside a tile's axis of {} elements",
                  VALUES(index_const(l->b, at), index_const(l->b, size)));
  }
}

bool lower_get(Lowering *l, Op op) {
  check_corner(l, source_of(op), tile_get_row(op), tile_get_col(op));
  Value element =
      get_element(l, source_of(op), lowered(l, tile_get_row(op)), lowered(l, tile_get_col(op)));
  set_lowered(l, op_result(op, 0), scalar_of_element(l->b, element, value_type(op_result(op, 0))));
  return true;
}

bool lower_set(Lowering *l, Op op) {
  Value tile = op_result(op, 0);
  check_corner(l, tile, tile_set_row(op), tile_set_col(op));
  if (!place_update(l, op)) return false;
  Value element =
      element_of_scalar(l->b, lowered(l, tile_set_value(op)), stored_element(tile_of(tile).elem));
  set_element(l, tile, lowered(l, tile_set_row(op)), lowered(l, tile_set_col(op)), element);
  return true;
}

bool lower_view(Lowering *l, Op op) {
  place_view(l, op, lowered(l, source_of(op)));
  return true;
}

static bool extract_at(Lowering *l, Op op, Value row, Value col) {
  Builder *b = l->b;
  Value source = source_of(op), tile = op_result(op, 0);
  TileType part = tile_of(tile);
  TileBuf from = storage_of(lowered(l, source)), to = storage_for(l, part);
  Valid valid = valid_of(l, tile);
  const Valid *corner = map_get(&l->corners, source.ptr);
  if (corner) {
    move_rectangle(l, true, place_result(l, op, false), lowered(l, source),
                   index_add(b, corner->at[ROWS], row), index_add(b, corner->at[COLS], col), valid);
  } else if (is_held_as_row(l, source)) { // a run of that row
    valid = valid_transposed(valid);
    Value out = trimmed(b, place_result(l, op, false), 1, part.dims[ROWS], valid);
    move_rectangle(l, true, out, held(l, source), index_const(b, 0), row, valid);
  } else if (from.space == to.space && from.cols == to.cols && value_is(col, 0) &&
             !is_held_as_row(l, tile)) {
    place_view(l, op, part_of(b, lowered(l, source), row, to.rows, to.cols, valid));
  } else if (to.space == PTO_MAT) {
    return loc_error(op_loc(op), "taking some columns of a tile in mat, to stay in mat, is not "
                                 "supported; extract them to left or right");
  } else {
    Value out = begin_upright(l, op, false);
    move_rectangle(l, true, trimmed(b, out, part.dims[ROWS], part.dims[COLS], valid),
                   held(l, source), row, col, valid);
    return finish_upright(l, op, out);
  }
  return true;
}

bool lower_extract(Lowering *l, Op op) {
  return extract_at(l, op, lowered(l, tile_extract_row(op)), lowered(l, tile_extract_col(op)));
}

// The instruction expects one shape, and spaces pad differently.
bool lower_move(Lowering *l, Op op) {
  Value source = source_of(op), tile = op_result(op, 0);
  TileBuf from = storage_of(lowered(l, source)), to = storage_for(l, tile_of(tile));
  if (from.rows != to.rows || from.cols != to.cols)
    return extract_at(l, op, index_const(l->b, 0), index_const(l->b, 0));
  Value in = held_with(l, source, valid_of(l, tile));
  instruct(l, "tmov", VALUES(in), place_result(l, op, false));
  return true;
}

bool lower_insert(Lowering *l, Op op) {
  Value part = tile_insert_part(op), tile = op_result(op, 0), source;
  if (is_loaded_in_place(l, part)) return load_in_place(l, op);
  Value row = lowered(l, tile_insert_row(op)), col = lowered(l, tile_insert_col(op));
  TileType type = tile_of(part);
  Valid valid = valid_of(l, part);
  if (is_held_as_row(l, tile)) {
    valid = valid_transposed(valid);
    source = trimmed(l->b, held(l, part), 1, type.dims[ROWS], valid);
    SWAP(row, col);
  } else {
    source = trimmed(l->b, upright(l, part, valid), type.dims[ROWS], type.dims[COLS], valid);
  }
  if (!place_update(l, op)) return false;
  move_rectangle(l, false, source, with_valid(l->b, lowered(l, tile), (Valid){0}), row, col, valid);
  return true;
}

static bool is_one_run(TileType type, TileBuf storage) {
  return storage.rows == 1 || storage.cols == type.dims[COLS];
}

bool lower_reshape(Lowering *l, Op op) {
  Builder *b = l->b;
  Value source = source_of(op), tile = op_result(op, 0), buffer = lowered(l, source);
  TileType old = tile_of(source), type = tile_of(tile);
  TileBuf from = storage_of(buffer), to = storage_for(l, type);
  if (from.rows == to.rows && from.cols == to.cols && SAME(from.elem, to.elem))
    return lower_view(l, op);
  if (tile_buf_bytes(from) == tile_buf_bytes(to) &&
      (from.rows == to.rows || (is_one_run(old, from) && is_one_run(type, to)))) {
    place_view(l, op, seen_as(b, buffer, to));
    return true;
  }
  if (!SAME(old.elem, type.elem))
    return loc_error(op_loc(op),
                     "rows must be multiples of 32 bytes, to be cut anew as other elements");
  place_result(l, op, false); // padding is in the way, so the elements move one by one
  Value widths[] = {index_const(b, old.dims[COLS]), index_const(b, type.dims[COLS])};
  Value count = index_const(b, old.dims[ROWS] * old.dims[COLS]);
  Value at = for_index(build_for(b, index_const(b, 0), count, index_const(b, 1), NO_VALUES));
  Value element = get_element(l, source, index_div(b, at, widths[0]), index_rem(b, at, widths[0]));
  set_element(l, tile, index_div(b, at, widths[1]), index_rem(b, at, widths[1]), element);
  build_yield(b, NO_VALUES);
  return true;
}

bool lower_bitcast(Lowering *l, Op op) {
  Value tile = op_result(op, 0);
  Value bytes = reinterpret(l->b, held(l, source_of(op)), stored_element(tile_of(tile).elem),
                            as_held(l, tile, valid_of(l, tile)));
  instruct(l, "tmov", VALUES(bytes), place_result(l, op, false));
  return true;
}

bool lower_transpose(Lowering *l, Op op) {
  Value source = source_of(op);
  TileType type = tile_of(source);
  TileBuf storage = storage_of(lowered(l, source));
  if (type.space == PTO_MAT) { // the mirrored layout has the same bytes
    SWAP(storage.rows, storage.cols);
    storage.col_major = !storage.col_major;
    storage.box = storage.box == BOX_ROW_MAJOR ? BOX_COL_MAJOR : BOX_ROW_MAJOR;
    place_view(l, op, seen_as(l->b, lowered(l, source), storage));
  } else if (l->packed && (type.dims[ROWS] == 1 || type.dims[COLS] == 1)) {
    lower_view(l, op);
  } else {
    Value in = held(l, source);
    transpose_into(l, in, place_result(l, op, false));
  }
  return true;
}

bool lower_fillpad(Lowering *l, Op op) {
  Value source = source_of(op), tile = op_result(op, 0);
  TileBuf to = storage_for(l, tile_of(tile));
  to.pad = (TilePad)(PAD_ZERO + tile_fillpad_pad(op));
  Value in = is_held_as_row(l, tile) ? held(l, source) : upright(l, source, valid_of(l, source));
  TileBuf from = storage_of(lowered(l, source));
  place_new(l, tile, new_buffer(l->b, to, (Valid){0}));
  instruct(l, from.rows == to.rows && from.cols == to.cols ? "tfillpad" : "tfillpad_expand",
           VALUES(in), lowered(l, tile));
  return true;
}
