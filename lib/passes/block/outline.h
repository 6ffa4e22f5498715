// Making kernels of tasks.
#ifndef PTO_PASSES_BLOCK_OUTLINE_H
#define PTO_PASSES_BLOCK_OUTLINE_H

#include "rewrite/pass.h"

// For each of them that is in a function. False after an error.
bool outline_tasks(Pass *pass, OpVec tasks);

#endif
