// One instruction on its way through a core. Its handler first declares every access, then passes
// pto_step_begin, and only then touches memory. That gate is where an observer sees it.
#ifndef PTO_TILE_STEP_H
#define PTO_TILE_STEP_H

#include "tile/core_impl.h"
#include "tile/view.h"

typedef enum {
  PTO_READ = 1,
  PTO_WRITE = 2,
  PTO_UPDATE = PTO_READ | PTO_WRITE,
  PTO_SCRATCH = 4, // the chip may overwrite any of it, and leaves nothing of use
} PtoRole;

typedef struct {
  PtoRole role;
  int operand;
  const PtoTile *tile; // NULL for global memory
  PtoView view;
} PtoAccess;

enum { PTO_MAX_ACCESSES = 10 };

struct PtoStep {
  PtoCore *core;
  const PtoCall *call;
  const char *name;
  PtoPipe pipe;
  int variant;
  int access_count;
  PtoAccess accesses[PTO_MAX_ACCESSES];
};

// Gives the core a fault that names the instruction and its line. Returns false.
__attribute__((format(printf, 2, 3))) bool pto_step_fault(PtoStep *step, const char *format, ...);

// Operand `index`, which is NULL if it is optional and absent. Checks the valid region.
const PtoTile *pto_step_tile(PtoStep *step, int index);

// These declare an access and return its view. After a fault the view is not to be followed.
PtoView *pto_step_window(PtoStep *step, int index, PtoRole role, int64_t row, int64_t col,
                         int64_t rows, int64_t cols);
PtoView *pto_step_valid(PtoStep *step, int index, PtoRole role);
void pto_step_scratch(PtoStep *step, int index); // the operand may be absent

// As much of the first `rows` and `cols` of a global tensor as it has.
PtoView *pto_step_global(PtoStep *step, int index, PtoRole role, int64_t rows, int64_t cols);

// Reads a source over the shape of `like`, whose element type it must have.
PtoView *pto_step_source(PtoStep *step, int index, const PtoView *like);

// Each of these faults and returns false unless its condition holds.
bool pto_step_same_element(PtoStep *step, const PtoView *a, const PtoView *b);
bool pto_step_in_space(PtoStep *step, int index, PtoSpace space);

const char *pto_space_name(PtoSpace space);

// False if the instruction must not run.
static inline bool pto_step_begin(PtoStep *step) {
  PtoCore *core = step->core;
  if (__builtin_expect(core->observer != NULL, 0) && !pto_core_failed(core))
    core->observer(core->observer_context, step);
  return !pto_core_failed(core);
}

#endif
