// Sharing a task among the cores of a block.
#ifndef PTO_PASSES_BLOCK_CORES_H
#define PTO_PASSES_BLOCK_CORES_H

#include "exec/exec.h"
#include "target/target.h"
#include "tile/tile.h"

// With a bit for each Core. On the host the vector cores multiply matrices too.
unsigned cores_at_work(const Target *target, Op task);
Cores cores_for(const Target *target, Op task);

// Adds the syncs that order different cores' accesses to memory.
void order_cores(Builder *b, const Target *target, Op task);

// Leaves in a task only what one core needs. False after an error.
bool keep_share(Builder *b, const Target *target, Op task, Core core);

#endif
