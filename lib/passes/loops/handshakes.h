// The signals and waits that order a body's nodes between the cores of a block.
#ifndef PTO_PASSES_LOOPS_HANDSHAKES_H
#define PTO_PASSES_LOOPS_HANDSHAKES_H

#include "passes/loops/plan.h"

// Each node has two steps. In the first, the cube may pass a signal on from the vector cores to
// the vector cores, which have none for one another. The second is the node itself.
enum { STEPS_PER_NODE = 2 };

// Members are by the side that signals, and then by step. The n-th wait takes the n-th signal.
typedef struct {
  bool *awaited[2];   // before the step
  bool *signalled[2]; // after it
  int primed[2];      // signals before a loop, for the waits of its first iterations
} Handshakes;

Handshakes plan_handshakes(Arena *arena, const Body *body, Node *const *order);

#endif
