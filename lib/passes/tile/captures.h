// What a task takes from the host code around it.
#ifndef PTO_PASSES_TILE_CAPTURES_H
#define PTO_PASSES_TILE_CAPTURES_H

#include "ir/build.h"

bool is_recomputable(Op op); // in a kernel, from its operands

// Whether a task that does some of the host's loops or grids can be given what they use, and so
// much more. It repeats the arithmetic before them, so it takes only the scalars from which that
// starts.
bool all_fit_one_task(Arena *arena, const Op *ops, size_t count, int buffers, int scalars);
static inline bool loop_fits_one_task(Arena *arena, Op loop, int buffers, int scalars) {
  return all_fit_one_task(arena, &loop, 1, buffers, scalars);
}

#endif
