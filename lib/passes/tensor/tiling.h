// How a tensor op's work is tiled.
#ifndef PTO_PASSES_TENSOR_TILING_H
#define PTO_PASSES_TENSOR_TILING_H

#include "ir/types.h"
#include "target/target.h"

// A tile's columns run along the last axis, and its rows along one other. The rest step by 1.
typedef struct {
  int64_t steps[PTO_MAX_RANK]; // from 1 up to the static size
  int row, col;                // `row` is NO_AXIS for rank 1
} Tiling;

// From the op's `tile` attribute, or else the target's default.
Tiling tiling_of(Op op, const Target *target);
bool halve_tiling(
    Tiling *tiling); // its rows, or else its columns; false when it is as small as can be
CubeTile cube_tile_of(Op matmul, const Target *target);
// The default where operands are not staged. The sizes may be DYNAMIC; `transposed` is of the
// right.
CubeTile host_cube_tile(const Target *target, int64_t m, int64_t k, int64_t n, bool transposed);

#endif
