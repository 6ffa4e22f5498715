// Sharing a launch among the cores of a block.
#ifndef PTO_PASSES_LAUNCH_CORES_H
#define PTO_PASSES_LAUNCH_CORES_H

#include "exec/exec.h"
#include "tile/launch.h"

// The cores that take part, with a bit for each Core. A launch with work for more than one kind
// takes all three, and gets the signals that order the cube's and the vector cores' accesses.
unsigned order_cores(Builder *b, Op launch);

// Leaves in a launch only what one core needs. False after an error.
bool keep_share(Builder *b, Op launch, Core core);

bool writes_window(Op op, int operand);

#endif
