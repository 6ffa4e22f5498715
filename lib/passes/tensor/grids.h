// The grid that computes one tensor op, whose operands are resolved, into a region.
#ifndef PTO_PASSES_TENSOR_GRIDS_H
#define PTO_PASSES_TENSOR_GRIDS_H

#include "passes/tensor/region.h"
#include "passes/tensor/tiling.h"
#include "tile/tile.h"

typedef void Expander(Builder *b, const Target *target, Op op, const Region *out);
Expander expand_elementwise, expand_bitcast, expand_iota, expand_reduction, expand_transpose,
    expand_matmul, expand_gather, expand_scan, expand_argsort, expand_convolve, expand_patch_matmul;
Expander expand_scatter;      // whose `out` has only the shape and extents of what it moves
Expander *expander_of(Op op); // NULL for an op that has no grid
bool is_vector_work(Op op);
bool patch_matmul_fits(const Target *target, Op op);
// The host's own grid for an op. False, with nothing built, if it has none.
bool expand_as_routine(Builder *b, Op op, const Region *out);

// The part of a region that one tile covers.
typedef struct {
  Value offsets[PTO_MAX_RANK], sizes[PTO_MAX_RANK];
} Point;

// Opens a grid over a region. An axis that one step covers is left out of it, provided that it is
// not empty, or is among `tile_axes` (a bit mask), where an empty tile does no harm.
Point open_grid(Builder *b, const Region *region, const int64_t *steps, unsigned tile_axes,
                Op *grid);
// Opens a grid over all of a region but one axis, which each point then has whole.
Point open_across(Builder *b, Region region, const int64_t *steps, int axis, Op *grid);

// A loop over an extent, in steps. There is none when one step covers the static `bound`.
typedef struct {
  Op loop;
  Value offset, size, carried;
} Steps;
Steps open_steps(Builder *b, Value extent, int64_t bound, int64_t step, Value carried);
Value close_steps(Builder *b, Steps steps, Value carried); // gives the last value carried

// `row` may be NO_AXIS.
Value load_tile(Builder *b, Value window, const Point *point, int row, int col, TileType type);
Op store_tile(Builder *b, Value tile, Value window, const Point *point, int row, int col);
Value load_scalar(Builder *b, Value buffer, const Value *offsets); // an integer as an index
Value tile_op(Builder *b, const char *mnemonic, TileType type, Values operands, Attrs attrs);
Value tile_iota(Builder *b, int64_t width, Value start, Value count);
void fill_region(Builder *b, const Region *region, Tiling tiling, Value scalar);

#endif
