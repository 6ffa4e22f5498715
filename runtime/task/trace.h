// The tasks of a run, and when and where each of their blocks ran. The scheduler fills one with the
// host's times, and the cost model with a chip's.
#ifndef PTO_TASK_TRACE_H
#define PTO_TASK_TRACE_H

#include "task/counters.h"
#include "task/support.h"
#include "task/task.h"
#include <pthread.h>

typedef struct {
  TaskLabel label;
  int32_t block_count, member_count;
  Member members[PTO_CLUSTER_CORES];
  int64_t subgraphs;
  size_t first_edge, edge_count;
  bool awaited;    // the orchestration waits for it
  bool ends_batch; // of stitch_function_max_num scopes
} TraceTask;

// What a modelled block used.
typedef struct {
  double busy[PTO_PIPE_COUNT]; // nanoseconds
  uint64_t read_bytes, written_bytes, missed_bytes, flops;
} Usage;

// One member of one block. Times are nanoseconds from the run's start.
typedef struct {
  PtoTaskId task;
  int32_t block, member, core, thread;
  int64_t start, end;
  union {
    uint64_t counts[HOST_COUNTERS];
    Usage usage;
  };
} TraceEvent;

enum { ORCHESTRATOR = -1 };

// A stretch of a scheduler's lane.
typedef struct {
  const char *name, *detail; // the second may be NULL
  int32_t thread;            // or ORCHESTRATOR
  PtoTaskId task;            // or PTO_NO_TASK
  int64_t start, end;
} TracePhase;
typedef VECTOR(TracePhase) TracePhases;

typedef struct {
  pthread_t id;
  Counters counters;
  uint64_t counts[HOST_COUNTERS]; // when it last took up a block
  int64_t resumed;
} TraceThread;

// All zeros but for the first three fields is an empty trace.
typedef struct {
  bool modelled, has_lanes, has_counters;
  int64_t origin, end;      // on clock_now; from the origin
  uint64_t workspace_bytes; // that it allocated in all
  int thread_count;         // that the run was given
  atomic_bool exhausted;

  // The orchestrator's. A task's id is its position, and its edges reach back TASK_WINDOW tasks.
  VECTOR(TraceTask) tasks;
  IdList edges;
  TracePhases orchestration;
  int64_t submitting;

  // Under the scheduler's lock.
  VECTOR(TraceEvent) events;
  VECTOR(TraceThread) threads;
  TracePhases scheduling;
  int64_t busy; // the threads' time in blocks
} Trace;

void trace_free(Trace *trace);

static inline int64_t trace_now(const Trace *trace) { return clock_now() - trace->origin; }

static inline const Kernel *event_kernel(const Trace *trace, const TraceEvent *event) {
  return trace->tasks.items[event->task].members[event->member].kernel;
}

// None of these fails: a trace that runs out of memory is marked as exhausted.

// Adds the task that the orchestrator began at `submitting`. Reorders `before`.
void trace_task(Trace *trace, const Task *task, IdList *before, bool awaited);
void trace_end_batch(Trace *trace);

// Does nothing without `has_lanes`.
void trace_phase(Trace *trace, TracePhase phase);

// Around core_run, with the lock. `since` is when the thread began to look for work, and when the
// block stopped. The second gives the thread's number.
void trace_resume(Trace *trace, Core *core, int64_t since);
int32_t trace_suspend(Trace *trace, const Core *core, int64_t since);

#endif
