// Whether the trips of a host loop, at the block level, may run in any order.
#ifndef PTO_PASSES_EXEC_TRIPS_H
#define PTO_PASSES_EXEC_TRIPS_H

#include "ir/ir.h"

// True if it carries nothing, has a constant step, and no trip touches what another writes.
bool trips_are_independent(Arena *arena, Op loop);

#endif
