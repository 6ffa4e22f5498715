// The files of a profile. Each function is a FileWriter, whose context is a Subject.
#ifndef PTO_PROFILE_FILES_H
#define PTO_PROFILE_FILES_H

#include "model/model.h"
#include "profile/json.h"
#include "ptoc/profile.h"
#include "task/file.h"

typedef struct {
  const PtoProgram *program;
  const Trace *trace; // may be NULL for a file that also takes a model
  const Model *model; // may be NULL
  int rank;
  bool shows_lanes;
} Subject;

FileWriter write_swimlane, write_pipe_trace, write_counter_table;

// swimlane.c
PtoSummary summarise(const PtoProgram *program, const Trace *trace);
void put_summary(FILE *file, const char *before, const PtoSummary *summary);

// pipe_trace.c: "MTE2", or NULL for what is not one pipe.
const char *short_pipe_name(int pipe);

#endif
