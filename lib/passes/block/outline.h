// Making kernels of tasks.
#ifndef PTO_PASSES_BLOCK_OUTLINE_H
#define PTO_PASSES_BLOCK_OUTLINE_H

#include "rewrite/pass.h"

// For each of them that is in a function. False after an error.
bool outline_tasks(Pass *pass, OpVec tasks);

// Whether a task that does a host loop can be given what that uses, and so much more. It repeats
// the arithmetic before the loop, so it takes only the scalars from which that starts.
bool loop_fits_one_task(Arena *arena, Op loop, int buffers, int scalars);

#endif
