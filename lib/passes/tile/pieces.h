// Narrowing a task's ops to a piece of their tiles.
#ifndef PTO_PASSES_TILE_PIECES_H
#define PTO_PASSES_TILE_PIECES_H

#include "tile/tile.h"

typedef struct {
  int axis;
  Value start;
  int64_t size;
} Piece;

bool is_arithmetic(Op op);   // each element of its result depends only on those in its place
bool is_plain_access(Op op); // a load or a store through a window with the tile's two axes
int stated_extents(Op op);   // the first of the two operands that give its valid extents, or -1

Value piece_extent(Builder *b, Piece piece, Value extent); // how much of that lies in the piece
Value piece_window(Builder *b, Piece piece, Value window);

#endif
