// How a tensor op's work is tiled.
#ifndef PTO_PASSES_TENSOR_TILING_H
#define PTO_PASSES_TENSOR_TILING_H

#include "common/patches.h"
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
// At most `step` rows, and if it can be, a number at which the two vector cores part `size` evenly.
int64_t even_rows(int64_t size, int64_t step);
CubeTile cube_tile_of(Op matmul, const Target *target);

typedef struct {
  int64_t m, k, n; // these may be DYNAMIC
  int64_t batch, bytes, result_bytes;
  bool a_trans, b_trans, is_scaled, is_biased;
} MatmulSize;
MatmulSize matmul_size(Op matmul);

// Whether one core will do all of it, as a stage of a loop's pipeline. The tiles of such a matmul
// share an operand in L1 if its k is at most SHALLOW.
enum { SHALLOW = 1024 };
bool is_for_one_core(Op matmul);

// The scales along all of k stay in L1 up to this depth, since a short row loads no faster than a
// long one.
enum { KEPT_SCALES = 8192 };
enum { BIAS_ROOM = 2048 }; // bytes of L1, for two rows on their way to the bias table

// The defaults where operands are staged, and where they are not. `transposed` is of the right.
CubeTile chip_cube_tile(const Target *target, MatmulSize size, int64_t cores);
CubeTile host_cube_tile(const Target *target, int64_t m, int64_t k, int64_t n, bool transposed);
double chip_matmul_cycles(const Target *target, MatmulSize size); // on all cores, with that tile

// A patch_matmul takes so many blocks of its image to L1 at once, and so much of k to L0. Both are
// 0 if nothing fits.
typedef struct {
  int64_t blocks, depth;
} PatchSteps;
PatchSteps patch_steps(const Target *target, const Patches *p, int64_t blocks, int64_t filters);

#endif
