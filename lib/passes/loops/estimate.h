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

#endif
