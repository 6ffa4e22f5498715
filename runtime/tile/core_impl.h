// The inside of a core, as instructions see it.
#ifndef PTO_TILE_CORE_IMPL_H
#define PTO_TILE_CORE_IMPL_H

#include "ptoc/core.h"
#include "tile/kernels.h"

typedef struct {
  char *data;
  size_t size;
} PtoMemory;

typedef struct PtoStep PtoStep;

// Sees every instruction, flag and barrier before it takes effect. A fault stops it.
typedef void PtoObserver(void *context, PtoStep *step);

enum { PTO_SCRATCH_SLOTS = 16 };

struct PtoCore {
  PtoMemory spaces[PTO_SPACE_COUNT];
  PtoMemory scratch[PTO_SCRATCH_SLOTS];
  int scratch_used;
  const PtoKernels *kernels;
  PtoObserver *observer;
  void *observer_context;
  int32_t block_index, block_count;
  bool stream;
  char fault[2048]; // empty while all is well
};

// The calling thread's core, or NULL outside a block.
PtoCore *pto_core_current(void);

// After a fault, instructions do nothing.
static inline bool pto_core_failed(const PtoCore *core) { return core->fault[0]; }

// Keeps a block's first fault. Returns false, so that a check can end with it.
__attribute__((format(printf, 2, 3))) bool pto_core_fault(PtoCore *core, const char *format, ...);

// Working memory, valid until it is released. NULL, with a fault, if there is none.
void *pto_core_scratch(PtoCore *core, size_t size);
static inline void pto_core_release_scratch(PtoCore *core) { core->scratch_used = 0; }

#endif
