// The inside of a core, as instructions see it.
#ifndef PTO_TILE_CORE_IMPL_H
#define PTO_TILE_CORE_IMPL_H

#include "ptoc/core.h"

typedef struct {
  char *data;
  size_t size;
} PtoMemory;

enum { PTO_SCRATCH_SLOTS = 3 };

struct PtoCore {
  PtoMemory spaces[PTO_SPACE_COUNT];
  PtoMemory scratch[PTO_SCRATCH_SLOTS];
  int32_t block_index, block_count;
  bool stream;
  char fault[256]; // empty while all is well
};

// The calling thread's core. NULL outside a block and after a fault: instructions then do nothing.
PtoCore *pto_core_running(void);

// Keeps a block's first fault. Returns false, so that a check can end with it.
__attribute__((format(printf, 2, 3))) bool pto_core_fault(PtoCore *core, const char *format, ...);

// Working memory, valid until the slot is next asked for. NULL, with a fault, if there is none.
void *pto_core_scratch(PtoCore *core, int slot, size_t size);

#endif
