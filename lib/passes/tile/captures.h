// What a task takes from the host code around it.
#ifndef PTO_PASSES_TILE_CAPTURES_H
#define PTO_PASSES_TILE_CAPTURES_H

#include "ir/build.h"

bool is_recomputable(Op op); // in a kernel, from its operands

// Whether a task that does a host loop can be given what that uses, and so much more. It repeats
// the arithmetic before the loop, so it takes only the scalars from which that starts.
bool loop_fits_one_task(Arena *arena, Op loop, int buffers, int scalars);

#endif
