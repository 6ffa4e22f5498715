// A loaded program: its manifest and the functions of its library.
#ifndef PTO_TASK_PROGRAM_H
#define PTO_TASK_PROGRAM_H

#include "ptoc/runtime.h"
#include "ptoc/task.h"
#include "ptoc/tile.h"

typedef enum { CUBE, VECTOR_CORE, CORE_KINDS } CoreKind;
extern const char *const core_kind_names[CORE_KINDS];

// What the checker sees of some code's accesses to memory.
typedef enum {
  UNSEEN,       // it may use pointers, unseen
  INSTRUCTIONS, // it makes none but through the runtime
  INSTRUMENTED, // it has been compiled with ptoc/pointers.h
} Accesses;

// One axis of a kernel's grid. Its size is a scalar of the task's, unless `scalar` is -1.
typedef struct {
  int64_t step, size, scalar;
} GridAxis;

typedef struct {
  const char *name, *symbol;
  const char *location; // in the user's source; may be NULL
  CoreKind core;
  Accesses accesses;
  void (*entry)(int64_t *args);

  // For traces.
  const char *key; // by which settings name it; may be NULL
  int64_t merged;  // how many of its grid's points have become one
  GridAxis *grid;  // before that; may be NULL
  size_t grid_rank;
} Kernel;

// Where the task that a line of the orchestration submits is in the user's source.
typedef struct {
  int64_t line;
  const char *location;
} SubmitSource;

// How a chip holds an argument.
typedef struct {
  bool is_nz, bypasses, prefetched;
  bool is_cached;  // in L2 as the run begins
  bool is_evicted; // or else it was, until other data filled L2
} Placement;

typedef struct {
  int expected_arg_count;
} EntryConfig;

struct PtoProgram {
  struct cJSON *manifest; // owns every string here
  const char *name, *library_name, *entry_name, *target;
  char *directory; // an absolute path
  PtoChip chip;
  bool is_launch;    // one kernel that the host starts itself, whose arguments hold pointers
  bool is_dry;       // ...and whose results nobody expects
  bool is_generated; // the compiler has placed every flag and dependency
  Accesses accesses; // of the orchestration
  int clusters;      // 0 for the host, which has as many as threads
  size_t memory[PTO_SPACE_COUNT];
  PtoParameter *parameters;
  Placement *placements; // one for each parameter
  size_t parameter_count;
  Kernel *kernels;
  size_t kernel_count;
  SubmitSource *submits; // by line
  size_t submit_count;

  void *library;
  EntryConfig (*config)(const PtoEntryArguments *arguments);
  void (*entry)(const PtoEntryArguments *arguments);
};

const char *submit_location(const PtoProgram *program, int line); // or NULL

// Fills in what the manifest gives. pto_program_close frees it, whole or not.
bool manifest_read(PtoProgram *program, const char *path, PtoError *error);

typedef struct {
  PtoEntryArguments view;
  PtoTensor tensors[PTO_MAX_ENTRY_TENSORS];
  uint64_t scalars[PTO_MAX_ENTRY_SCALARS];
} BoundArguments;

// Checks a call and puts it into the form that the entry function takes.
bool arguments_bind(const PtoProgram *program, const PtoArgument *arguments, size_t count,
                    BoundArguments *out_bound, PtoError *error);

#endif
