// Two ways to order a function's pipes that need no plan of flags.
#ifndef PTO_PASSES_ISA_PLAIN_SYNC_H
#define PTO_PASSES_ISA_PLAIN_SYNC_H

#include "analysis/flow.h"
#include "ir/build.h"

// Each instruction that touches memory waits for all that came before it.
void sync_by_barriers(Builder *b, const Flow *flow);
// Each takes, with get_buf and rls_buf, the tokens of the buffers that it touches.
void sync_by_tokens(Builder *b, const Flow *flow);

#endif
