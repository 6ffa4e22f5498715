// How the tiles and scalars of a launch are held.
#ifndef PTO_PASSES_LAUNCH_BUFFERS_H
#define PTO_PASSES_LAUNCH_BUFFERS_H

#include "pto/build.h"
#include "tile/launch.h"

// Programs count their own bytes, so a tile is padded no more than the chip demands. A column in
// vec is held as one row, which has the same bytes.
TileBuf launch_storage(const Target *target, TileType tile);
static inline bool is_column(TileType tile) {
  return tile.space == PTO_VEC && tile.dims[COLS] == 1 && tile.dims[ROWS] > 1;
}

TileBuf storage_of(Value buffer);
Value new_buffer(Builder *b, TileBuf storage, Valid valid); // null members stand for the whole
Value with_valid(Builder *b, Value buffer, Valid valid);    // the same bytes
Value part_of(Builder *b, Value buffer, Value row, int64_t rows, int64_t cols, Valid valid);
Value seen_as(Builder *b, Value buffer, TileBuf storage); // all of it valid

// Scalars are indices and f32.
Value scalar_of_element(Builder *b, Value element, Type scalar);
Value element_of_scalar(Builder *b, Value scalar, Type elem);

const char *outside_message(Arena *arena, Value buffer);

#endif
