// Proofs about index values. Each takes bounded time, so false means "not proven".
// Index arithmetic is taken not to overflow.
#ifndef PTO_INDEX_FACTS_H
#define PTO_INDEX_FACTS_H

#include "ir/ir.h"

bool proven_le(Value a, Value b);
bool proven_at_least(Value value, int64_t bound);
bool proven_at_most(Value value, int64_t bound);
static inline bool proven_equal(Value a, Value b) { return proven_le(a, b) && proven_le(b, a); }

#endif
