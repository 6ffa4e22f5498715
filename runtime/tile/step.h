// One instruction on its way through a core. Its handler first declares every access, then passes
// pto_step_begin, and only then touches memory. That gate is where an observer sees it.
#ifndef PTO_TILE_STEP_H
#define PTO_TILE_STEP_H

#include "ptoc/rules.h"
#include "tile/core_impl.h"
#include "tile/view.h"

typedef enum {
  PTO_READ = 1,
  PTO_WRITE = 2,
  PTO_UPDATE = PTO_READ | PTO_WRITE,
  PTO_SCRATCH = 4,  // the chip may overwrite any of it, and leaves nothing of use
  PTO_SOME = 8,     // with READ or WRITE: only the elements that the data choose
  PTO_HIDDEN = 16,  // with SCRATCH: it is no operand, and its own pipe needs no barrier for it
  PTO_IN_TURN = 32, // with WRITE: it cannot overtake an earlier access of its own pipe
  PTO_AWAITED = 64, // a barrier follows it within the instruction
} PtoRole;

typedef struct {
  int64_t row, col, rows, cols;
} PtoWindow;

typedef struct {
  int role; // PtoRole bits
  int operand;
  const PtoTile *tile; // NULL for global memory
  PtoWindow window;    // of the tile
  PtoView view;
  PtoCore *receiver; // whose memory the view is in, if not this core's
} PtoAccess;

enum { PTO_MAX_ACCESSES = PTO_FUSED_MAX_MEMORIES };

struct PtoStep {
  PtoCore *core;
  const PtoCall *call;
  const char *name;
  PtoPipe pipe;
  int variant;
  unsigned traits;          // of ptoc/rules.h; none where no chip's rules apply
  bool is_part;             // see pto_step_part
  const PtoView *tile_part; // where in a tile that part goes to or comes from; may be NULL
  // Runs the instruction again from its start, as a new step that does not end. The checker does so
  // at the gate, to learn which results depend on unwritten bytes. May be NULL.
  void (*rerun)(const PtoStep *step);
  // For fabric.c.
  bool travels_itself; // the handler deals with distant windows
  int locked_rank;     // or -1
  const PtoAccess *to_send;

  int access_count;
  PtoAccess accesses[PTO_MAX_ACCESSES];
  const void *operands[PTO_MAX_OPERANDS]; // the call's, or else one of the aliases
  struct {
    PtoTile tile;
    PtoTileType type;
  } aliases[PTO_MAX_OPERANDS];
};

// Starts a step on the calling thread's core, with no accesses yet.
void pto_step_open(PtoStep *step, const PtoCall *call);

// Gives the core a fault that names the instruction and its line. Returns false.
__attribute__((format(printf, 2, 3))) bool pto_step_fault(PtoStep *step, const char *format, ...);

// Describes the call for ptoc/rules.h, and returns the type of one of its tiles. NULL if it has
// none that rules speak of.
const PtoTileType *pto_step_use(const PtoStep *step, PtoUsage *out);

// Sets the step's pipe and traits. Faults and returns false if it breaks a rule of its chip.
bool pto_step_admit(PtoStep *step);

// A matmul marks the boxes of acc that it fills with its pitch, which a move out of acc then finds.
void pto_mark_pitch(PtoCore *core, uint64_t address, int64_t rows, int64_t cols);

// Declares the scratch that the chip takes for want of operand `index`, as blocks of such elements.
// NULL if it takes none.
PtoView *pto_step_hidden_scratch(PtoStep *step, int index, PtoElement element);

// Likewise, as the absent operand `index`, what the chip overwrites past the end of tmp.
void pto_step_spill(PtoStep *step, int index);

// Operand `index`, which is NULL if it is optional and absent. Checks the valid region.
const PtoTile *pto_step_tile(PtoStep *step, int index);

// These declare an access and return its view. After a fault the view is not to be followed.
PtoView *pto_step_window(PtoStep *step, int index, int role, int64_t row, int64_t col, int64_t rows,
                         int64_t cols);
PtoView *pto_step_valid(PtoStep *step, int index, int role);
void pto_step_scratch(PtoStep *step, int index); // the operand may be absent

// Turns the latest access, to a tile, into one to the same place in another core's memory.
void pto_step_redirect(PtoStep *step, PtoCore *receiver);

// From now on, sees an operand's storage as a row-major tile of this type and shape, all valid.
// It must fit in the operand.
PtoTileType *pto_step_recast(PtoStep *step, int index, PtoElement element, int64_t rows,
                             int64_t cols);

// The same for a row-major operand whose rows keep their length in bytes.
void pto_step_recast_rows(PtoStep *step, int index, PtoElement element);

// The first `count` elements of an operand's storage as one row. PTO_WHOLE asks for all.
enum { PTO_WHOLE = -1 };
PtoView *pto_step_flat(PtoStep *step, int index, int role, int64_t count);

// Declares an access to global memory, whose view the caller fills in.
PtoView *pto_step_add_global(PtoStep *step, int index, int role);

// As much of the first `rows` and `cols` of a global tensor as it has.
PtoView *pto_step_global(PtoStep *step, int index, int role, int64_t rows, int64_t cols);

// Reads a source over the shape of `like`, whose element type it must have.
PtoView *pto_step_source(PtoStep *step, int index, const PtoView *like);

// Each of these faults and returns false unless its condition holds.
bool pto_step_same_element(PtoStep *step, const PtoView *a, const PtoView *b);
bool pto_step_in_space(PtoStep *step, int index, int space);
bool pto_step_integers(PtoStep *step, const PtoView *view);
bool pto_step_unboxed(PtoStep *step, int index);

// Faults because of the element type, and returns false.
bool pto_step_refuse(PtoStep *step, PtoElement element);

// Option `index`, which must name a pipe.
PtoPipe pto_step_pipe(PtoStep *step, int index);

// Aims a tile at a byte of its space.
void pto_step_place(PtoStep *step, PtoTile *tile, uint64_t offset);

const char *pto_layout_name(PtoLayout layout);

// After pto_step_begin, names a part of a global table that the data have chosen. False if it must
// not be touched.
bool pto_step_part(const PtoStep *step, const PtoView *part, const PtoView *tile_part);

// Follows every instruction. After a fault, it does not return to a block or a host program.
void pto_step_end(PtoStep *step);

// In a process that is a rank, these surround each instruction that may touch a window.
extern bool pto_is_rank;
void pto_fabric_enter(PtoStep *step);
void pto_fabric_leave(PtoStep *step);

// False if the instruction must not run: after a fault, or in a dry run of the cost model.
static inline bool pto_step_begin(PtoStep *step) {
  PtoCore *core = step->core;
  if (__builtin_expect(core->observer != NULL, 0) && !pto_core_failed(core))
    core->observer(core->observer_context, step);
  if (__builtin_expect(pto_is_rank, 0) && !pto_core_failed(core) && !core->skips)
    pto_fabric_enter(step);
  return !pto_core_failed(core) && !core->skips;
}

#endif
