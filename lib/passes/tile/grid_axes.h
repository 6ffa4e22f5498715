// Changing how a grid's points are grouped. Each function replaces the grid, and returns the new
// one.
#ifndef PTO_PASSES_TILE_GRID_AXES_H
#define PTO_PASSES_TILE_GRID_AXES_H

#include "tile/tile.h"

// One point does the whole axis, in a loop.
Op sink_axis(Builder *b, Op grid, int axis);
// For an axis that is known to have exactly one point.
Op drop_axis(Builder *b, Op grid, int axis);
// One point does `count` neighbours along the axis, written out one after the other.
Op unroll_axis(Builder *b, Op grid, int axis, int64_t count);

#endif
