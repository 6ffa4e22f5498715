// Whether the iterations of a host loop, at the block level, may run in any order.
#ifndef PTO_PASSES_EXEC_ITERATIONS_H
#define PTO_PASSES_EXEC_ITERATIONS_H

#include "ir/ir.h"

// True if it carries nothing, has a constant step, and no iteration touches what another writes.
bool iterations_are_independent(Arena *arena, Op loop);

#endif
