// On cpu, a kernel's temporaries lie in a workspace that each core has to itself.
#ifndef PTO_PASSES_TILE_TEMPORARIES_H
#define PTO_PASSES_TILE_TEMPORARIES_H

#include "ir/types.h"
#include "ptoc/fused.h"

// The workspace's first bytes serve the kernels that call none, and the rest their callers.
enum { CALLEE_WORKSPACE = 2 << 20, CALLER_WORKSPACE = PTO_CORE_WORKSPACE_BYTES - CALLEE_WORKSPACE };
int64_t temporary_bytes(Shape shape); // of that workspace; the shape is static

typedef struct {
  Map offsets;   // a pto_exec.alloc to its int64_t, in bytes
  int64_t bytes; // for all of them
} Temporaries;

// For those of static size inside `outer`. Two share bytes only if they are never live at once.
// Each is moved to its first use, since the checker spoils its bytes where it is made.
Temporaries place_temporaries(Arena *arena, Op outer);

#endif
