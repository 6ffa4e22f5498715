// What other passes may ask of the memory planner.
#ifndef PTO_PASSES_ISA_PLAN_MEMORY_H
#define PTO_PASSES_ISA_PLAN_MEMORY_H

#include "analysis/flow.h"

// Whether the planner would find room for the tiles of a function that calls no other. It changes
// nothing and reports nothing.
bool memory_suffices(const Flow *flow, const Target *target);

#endif
