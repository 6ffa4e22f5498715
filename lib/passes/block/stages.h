// Turning a task's stages into loops.
#ifndef PTO_PASSES_BLOCK_STAGES_H
#define PTO_PASSES_BLOCK_STAGES_H

#include "exec/exec.h"
#include "tile/tile.h"

bool has_stages(Op outer);

// Leaves one core's points of each stage, and its ends of the semaphores. With CORE_COUNT, one core
// does everything.
void keep_stages(Builder *b, Op kernel, Core core);

#endif
