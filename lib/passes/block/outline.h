// Making kernels of grids.
#ifndef PTO_PASSES_BLOCK_OUTLINE_H
#define PTO_PASSES_BLOCK_OUTLINE_H

#include "rewrite/pass.h"

// Whether a task can be given all that `op` takes from outside, and so many scalars more.
bool fits_one_task(Arena *arena, Op op, int more_scalars);

// Replaces each grid that is in a function by a call of a new kernel. False after an error.
bool outline_grids(Pass *pass, OpVec grids);

#endif
