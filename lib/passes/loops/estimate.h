// Rough times, in cycles, from the cost model's parameters and the static bounds of the work.
#ifndef PTO_PASSES_LOOPS_ESTIMATE_H
#define PTO_PASSES_LOOPS_ESTIMATE_H

#include "target/target.h"

// Of one iteration of a loop whose body holds grids.
typedef struct {
  double work[2];    // on one core of each side
  double throughput; // as tasks of their own, among other iterations
  double latency;    // likewise, by itself
} Estimate;
Estimate estimate_iteration(Arena *arena, const Target *target, Op loop);

double fused_cycles(Estimate estimate);                      // on one block
int blocks_at_once(const Target *target, Estimate estimate); // of such a task
double task_cycles(const Target *target); // from a task's submission to its start

// Of one iteration on one block, pipe by pipe. It heeds which rings lie on the chip.
double pipeline_cycles(Arena *arena, const Target *target, Op loop);

// Of vector work, from its submission to its end: a grid as a task of its own, and grids as the
// stages of one. The blocks share the first axis of those in multiples of `unit`; with 0 there is
// one.
double grid_cycles(Arena *arena, const Target *target, Op grid);
double stages_cycles(Arena *arena, const Target *target, const Op *grids, size_t count,
                     int64_t unit);

#endif
