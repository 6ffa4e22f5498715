// Profiles of a program: measured on the host, and modelled for its chip. docs/how-to/profile.md
// describes the files.
#ifndef PTOC_PROFILE_H
#define PTOC_PROFILE_H

#include "ptoc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PTO_PROFILE_FORMAT = 2 };

typedef struct {
  const char *folder;     // which must exist; NULL writes no files
  bool measure;           // run the program. Otherwise no argument changes
  bool model;             // model it, if its target is a chip
  bool scheduler_lanes;   // DUMP_DEVICE_PERF
  bool counters;          // PYPTO_PROF_PMU_EVENT_TYPE
  bool whole_pipe_traces; // of every block that differs, rather than a sample of each kernel
  int rank;               // the traces' process number
} PtoProfileOptions;

// Makes output/output_<date>_<time>_<microseconds>_<pid>_<host>, or the like under
// TILE_FWK_OUTPUT_DIR, and gives its path.
PTO_API bool pto_profile_new_folder(char *out_path, size_t size, PtoError *error);

// Sets what those two variables ask for, and `measure` and `model` with it.
PTO_API bool pto_profile_read_environment(PtoProfileOptions *options, PtoError *error);

PTO_API bool pto_program_has_model(const PtoProgram *program); // whether its target is a chip

typedef struct {
  bool present;
  double latency_us; // from the call to the end
  double kernel_us;  // from the first block's start to the last one's end
  size_t tasks, blocks;
  struct {
    const char *name; // "threads" when measured, else "cube" and "vector"; NULL if unused
    int count;
    double utilisation; // of the latency, from 0 to 1
  } cores[2];
} PtoSummary;

typedef struct {
  PtoSummary measured, modelled;
  PtoError unmodelled; // why a program that ran could not be modelled; otherwise empty
} PtoProfile;

// Like pto_program_run. A run that fails still leaves its swimlane.
PTO_API bool pto_program_profile(PtoProgram *program, const PtoArgument *arguments, size_t count,
                                 PtoRunOptions run, PtoProfileOptions options,
                                 PtoProfile *out_profile, PtoError *error);

// A line for each summary, to show to a person.
PTO_API void pto_profile_describe(const PtoProfile *profile, PtoError *out_text);

#ifdef __cplusplus
}
#endif
#endif
