// Loads a program directory and runs it. Needs neither LLVM nor Python.
#ifndef PTOC_RUNTIME_H
#define PTOC_RUNTIME_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PTO_MAX_ENTRY_TENSORS = 256, PTO_MAX_ENTRY_SCALARS = 128 }; // a program's arguments

#ifdef __cplusplus
extern "C" {
#endif

enum { PTO_MANIFEST_FORMAT = 1 };
enum { PTO_SCALAR_RANK = 0, PTO_ANY_RANK = -1, PTO_ANY_SIZE = -1 };

// One parameter of a program, as its manifest declares it.
typedef struct {
  const char *name;
  PtoDType dtype;
  int rank;                    // or PTO_SCALAR_RANK, or PTO_ANY_RANK
  int64_t shape[PTO_MAX_RANK]; // PTO_ANY_SIZE on a dynamic axis
  bool written;                // the program may change it
  bool returned;               // a result: the caller supplies zeroed storage, after the arguments
} PtoParameter;

// A dense row-major tensor that the caller owns, or a scalar.
typedef struct {
  PtoDType dtype;
  int rank; // or PTO_SCALAR_RANK
  int64_t shape[PTO_MAX_RANK];
  union {
    void *data;
    int64_t integer; // of any integer type; a u64 keeps its bits
    double real;     // of f16, bf16, f32 or f64
  };
} PtoArgument;

// All zeros is the default.
typedef struct {
  int threads; // 0: PTO_NUM_THREADS, or else every CPU that the process may use

  // Whether to look for races and other faults. With neither, PTO_CHECK decides; without that, a
  // chip's program is checked unless the compiler has placed all of its flags and dependencies.
  bool check, no_check;
  bool strict; // infer only the order that simpler does, within its limits; also PTO_STRICT=1

  // After this many scopes that submit tasks, wait for all of them. 0: never.
  int stitch_function_max_num;

  // 0: tasks start in the order that they become ready. 1: a task made ready by another's end is
  // the next to start, on that thread and core.
  int device_sched_mode;

  const char *trace; // a file for a Chrome trace of each block's core and times, or NULL

  // Asked on the calling thread, about every 20 ms. True stops the run, which then fails.
  bool (*interrupted)(void *context);
  void *context;

  int clusters; // a chip uses at most so many cube cores, each with its vector cores. 0: all
} PtoRunOptions;

typedef struct PtoProgram PtoProgram;

PTO_API PtoProgram *pto_program_open(const char *directory, PtoError *error);
PTO_API void pto_program_close(PtoProgram *program);

// The array lives as long as the program.
PTO_API const PtoParameter *pto_program_parameters(const PtoProgram *program, size_t *out_count);

// Checks the arguments against the parameters, runs, and returns when every task has ended.
// A written tensor may not overlap another argument. Safe to call from several threads.
PTO_API bool pto_program_run(PtoProgram *program, const PtoArgument *arguments, size_t count,
                             PtoRunOptions options, PtoError *error);

// NULL and 0 for a code that is not in ptoc/elements.def.
PTO_API const char *pto_dtype_name(PtoDType dtype);
PTO_API size_t pto_dtype_size(PtoDType dtype);
PTO_API PtoDTypeKind pto_dtype_kind(PtoDType dtype);

// Writes the message, unless `error` is NULL. Returns false, so that a check can end with it.
PTO_API __attribute__((format(printf, 2, 3))) bool pto_fail(PtoError *error, const char *format,
                                                            ...);

#ifdef __cplusplus
}
#endif
#endif
