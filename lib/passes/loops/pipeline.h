// Rewriting a loop in a task as its plan says.
#ifndef PTO_PASSES_LOOPS_PIPELINE_H
#define PTO_PASSES_LOOPS_PIPELINE_H

#include "passes/loops/plan.h"

// The loop is in `task`, whose grid has one axis, of blocks. Its grids become stages, its
// temporaries become slots in workspace that is allocated before the task, and its iterations
// overlap.
void build_pipeline(Builder *b, Op task, Body *loop);

#endif
