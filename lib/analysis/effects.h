// What ops of the levels above the ISA do to buffers. `root` is as buffer_root gives it. Nested ops
// count, and an op that is not known to leave a buffer alone is taken to write it.
#ifndef PTO_ANALYSIS_EFFECTS_H
#define PTO_ANALYSIS_EFFECTS_H

#include "ir/ir.h"

bool uses_contents(Op op); // of any buffer, and not counting nested ops
bool writes_buffer(Op op, Value root);
bool touches_buffer(Op op, Value root); // reads or writes

// Whether `root` is workspace that nothing reads, apart from ops in `a` and `b`, which may be null.
bool is_private_to(Value root, Op a, Op b);

// The values that ops in `outer` take from outside it, in order of first use, after its own
// operands. Constants are left out.
ValueVec captured_values(Arena *arena, Op outer);
// Whether a task can be given all of those.
bool fits_one_task(Arena *arena, Op op);

#endif
