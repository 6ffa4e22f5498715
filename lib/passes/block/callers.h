// Kernels that call other kernels. They make buffers and views as the host does, but their
// temporaries lie in a workspace that each core has to itself.
#ifndef PTO_PASSES_BLOCK_CALLERS_H
#define PTO_PASSES_BLOCK_CALLERS_H

#include "passes/block/lowering.h"

typedef struct {
  Map offsets;   // a pto_exec.alloc to its int64_t, in bytes
  int64_t bytes; // for all of them
} Temporaries;

// For those of static size inside `outer`. Two share bytes only if they are never live at once.
Temporaries place_temporaries(Arena *arena, Op outer);

bool is_caller_op(Op op);                 // one that only such a kernel has
bool lower_caller_op(Lowering *l, Op op); // false after an error

#endif
