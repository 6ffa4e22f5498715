// The memory that tile values will take once they are lowered.
#ifndef PTO_PASSES_TILE_STORAGE_H
#define PTO_PASSES_TILE_STORAGE_H

#include "pto/types.h"
#include "tile/tile.h"

Type stored_element(Type elem); // i1 is held as ui8

// Padded as its space demands (vec if it has none), with dynamic valid extents.
TileBuf padded_tile(const Target *target, TileType tile);
// Padded no more than the chip demands, for programs that count their own bytes. A column in vec is
// held as one row, which has the same bytes.
TileBuf packed_tile(const Target *target, TileType tile);
static inline bool is_column(TileType tile) {
  return tile.space == PTO_VEC && tile.dims[COLS] == 1 && tile.dims[ROWS] > 1;
}
// A padded column takes part in arithmetic as a block, each row holding its value all across.
TileBuf widened_column(const Target *target, TileType column);
// For `choose`: a bit for each element compared, and what the instruction that selects works in.
TileBuf mask_for(const Target *target, TileType compared);
TileBuf select_scratch(const Target *target, Type elem);

// Vector memory in which the planner is sure to place a grid's tiles: for each size of tile, the
// most that are live at once.
int64_t grid_footprint(Arena *arena, const Target *target, Op grid);

// Whether the op puts MX scales in rows, having loaded them from boxes of this shape. It is a
// reshape, or for one column of boxes the load itself.
enum { SCALE_BOX_ROWS = 16, SCALE_BOX_COLS = 2 };
bool unboxes_scales(Op op);

#endif
