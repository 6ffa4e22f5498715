// Which of a pipeline's rings lie on the chip.
#ifndef PTO_PASSES_LOOPS_RESIDENTS_H
#define PTO_PASSES_LOOPS_RESIDENTS_H

#include "passes/loops/plan.h"

int64_t slot_pitch(Value temporary); // in workspace, in elements

// Gives their loads and stores a Residence, and takes away their spare slots.
void choose_residents(Builder *b, Op task, Body *loop, bool mixed);

#endif
