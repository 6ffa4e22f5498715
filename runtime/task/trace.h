// When and where each block ran, for chrome://tracing or Perfetto.
#ifndef PTO_TASK_TRACE_H
#define PTO_TASK_TRACE_H

#include "task/support.h"
#include "task/task.h"

typedef struct {
  TaskLabel label;
  CoreKind kind;
  int core, block, thread;
  int64_t start, end;
} TraceEvent;

typedef struct {
  int64_t origin;
  VECTOR(TraceEvent) events;
} Trace;

// Records that the core's block ends now. False when memory runs out.
bool trace_add(Trace *trace, const Core *core);

// Writes the file and empties the trace.
bool trace_save(Trace *trace, const PtoProgram *program, const char *path, PtoError *error);

#endif
