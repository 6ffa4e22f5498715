// The inside of a core, as instructions see it.
#ifndef PTO_TILE_CORE_IMPL_H
#define PTO_TILE_CORE_IMPL_H

#include "ptoc/block.h"
#include "ptoc/builtins.h"
#include "ptoc/core.h"
#include "tile/kernels.h"

typedef struct {
  char *data;
  size_t size;
} PtoMemory;

typedef struct PtoStep PtoStep;

// Sees every instruction, flag and barrier before it takes effect. A fault stops it.
typedef void PtoObserver(void *context, PtoStep *step);

// The same for the instructions of a vector function. False if one is to have no effect.
typedef struct VfStep VfStep;
typedef bool PtoVfObserver(void *context, const VfStep *step);

// The functions of ptoc/block.h, as a task runtime provides them for the calling block.
typedef struct {
  const PtoBlockInfo *(*info)(void);
  bool (*wait)(bool (*ready)(void *context), void *context, const char *what);
  void (*wait_signal)(const PtoSignalWait *wait);
  bool (*test_signal)(const PtoSignalWait *wait);
  void (*notify)(void), (*yield)(void), (*poll)(void);
  void *(*shared)(PtoSharing sharing, uint64_t key, size_t size);
  bool (*is_joined)(void);
  PtoCore *(*neighbour)(bool is_cube, int32_t sub_index);
  void (*defer)(PtoDeferred deferred);
} PtoBlockServices;

enum { PTO_SCRATCH_SLOTS = 16, PTO_KNOWN_PROGRAMS = 251 };

// A space starts at a multiple of this, and nothing else lies before the next. So the low bits of a
// pointer into it are the chip's address, which device code packs into registers.
enum { PTO_SPACE_ALIGNMENT = 1 << 20 };

struct PtoCore {
  PtoMemory spaces[PTO_TILE_SPACES];
  PtoMemory scratch[PTO_SCRATCH_SLOTS];
  int scratch_used;
  PtoMemory workspace; // mapped when it is first asked for
  const PtoKernels *kernels;
  const PtoBlockServices *services; // NULL unless it runs the blocks of tasks
  PtoObserver *observer;
  PtoVfObserver *vf_observer;        // may be NULL beside it
  void (*after_step)(void *context); // set by an observer that must also see what a step has done
  void *observer_context;
  bool observes_parts;
  bool skips;  // the observer's verdict on the latest step: it is to have no effect
  bool silent; // it prints nothing
  int32_t block_index, block_count;
  int64_t task, member; // for a debugger
  bool stream, outgrows_cache;
  const char *next_load; // a guess, to be prefetched: what follows the latest load
  bool hosted;           // made for a thread that is no block
  uint8_t next_event[PTO_PIPE_COUNT][PTO_PIPE_COUNT];
  uint8_t flags[PTO_PIPE_COUNT][PTO_PIPE_COUNT]; // for a debugger: the events that are set, as bits
  uint64_t control;
  PtoRegisters registers;
  struct PtoVfState {
    uint32_t kept, offset; // in bytes: by the latest vsqz, and of the next vstur
  } vf;
  struct PtoThreads *threads; // while a SIMT function runs
  uintptr_t thread_stack;     // the top of the running thread's
  void (*destroy_threads)(PtoCore *core);
  bool packed[2][128]; // for each box of left and right: a convolution put a tile there, compactly
  uint16_t pitches[256]; // for each box of acc: PtoOperand's, from the latest matmul there
  uint64_t quant_scalar;
  PtoTile quant_vector; // without a type until it is set
  PtoTileType quant_vector_type;
  PtoFusedProgram *programs[PTO_KNOWN_PROGRAMS]; // by the address of their text
  char printed[480];                             // the block's last line
  char fault[2048];                              // empty while all is well
};

// The calling thread's core: that of its block, or else one of its own.
PtoCore *pto_core_current(void);

// Those of the calling block, or NULL.
const PtoBlockServices *pto_core_services(void);

// Gives the registers the values with which a block starts.
void pto_core_reset(PtoCore *core);

// After a fault, instructions do nothing.
static inline bool pto_core_failed(const PtoCore *core) { return core->fault[0]; }

// Whether global memory at that address is far larger than the cache. The workspace never is.
static inline bool pto_core_streams(const PtoCore *core, const void *address) {
  return core->stream &&
         (uintptr_t)address - (uintptr_t)core->workspace.data >= core->workspace.size;
}

// Keeps a block's first fault. Returns false, so that a check can end with it.
__attribute__((format(printf, 2, 3))) bool pto_core_fault(PtoCore *core, const char *format, ...);

// Working memory, valid until `scratch_used` is wound back. NULL, with a fault, if there is none.
void *pto_core_scratch(PtoCore *core, size_t size);

#endif
