// The memory that tile values will take once they are lowered.
#ifndef PTO_PASSES_TILE_STORAGE_H
#define PTO_PASSES_TILE_STORAGE_H

#include "pto/types.h"
#include "tile/tile.h"

Type stored_element(Type elem); // i1 is held as ui8

// Padded as its space demands (vec if it has none), with dynamic valid extents.
TileBuf padded_tile(const Target *target, TileType tile);
// The cube finds its operands' boxes from their valid extents, so this makes its tiles compact.
TileBuf packed_for_cube(const Target *target, TileBuf tile);
// A padded column takes part in arithmetic as a block, each row holding its value all across.
TileBuf widened_column(const Target *target, TileType column);
// For `choose`: a bit for each element compared, and what the instruction that selects works in.
TileBuf mask_for(const Target *target, TileType compared);
TileBuf select_scratch(const Target *target, Type elem);
// A transposition works on whole boxes, whose rows are as many as the columns that are padded.
TileBuf transpose_scratch(const Target *target, TileType source);
// The one of a cast's two tiles that is padded less, as wide as the other; no columns if both
// agree.
TileBuf cast_scratch(const Target *target, TileType from, TileType to);

// Vector memory in which the planner is sure to place a grid's tiles: for each size of tile, the
// most that are live at once.
int64_t grid_footprint(Arena *arena, const Target *target, Op grid);

#endif
