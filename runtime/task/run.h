// One call of pto_program_run, as the orchestrating thread sees it.
#ifndef PTO_TASK_RUN_H
#define PTO_TASK_RUN_H

#include "task/order.h"
#include "task/scheduler.h"
#include "task/workspace.h"
#include <setjmp.h>

enum { MAX_SCOPE_DEPTH = 64 };

typedef struct {
  bool manual;
  bool has_tasks;
  const PtoBuffer *mark; // the newest buffer that was open when it began
  uint64_t tasks, bytes; // what it would hold of simpler's rings
} Scope;

// Kept for the next call afterwards, with its cores and idle workspace.
typedef struct Run {
  Scheduler scheduler;
  BoundArguments arguments;
  Order order;
  bool keeps_limits; // those of simpler
  // The next scope may still use a closed one's buffers. On the chip that is a race with the
  // allocator, which PyPTO's own orchestration runs for each tensor that a loop carries.
  bool lends;
  bool has_warned; // of a scope's bytes
  Workspace workspace;
  Scope scopes[MAX_SCOPE_DEPTH];
  int depth;          // of the innermost scope; the entry function's own is 0
  int stitched;       // scopes since the last wait for stitch_function_max_num
  uint64_t allocated; // bytes
  uint64_t submit_serial, edge_serials[TASK_WINDOW]; // equal once this submit has an edge to a slot
  jmp_buf abandon;
  struct Run *next;
} Run;

// Runs a program, and fills in `trace` unless it is NULL. `options.check` and `options.no_check`
// are settled, and here choose only the order of tasks and whether simpler's limits hold.
bool run_observed(PtoProgram *program, const PtoArgument *arguments, size_t count,
                  PtoRunOptions options, Trace *trace, Observer *observer, PtoError *error);

// The run whose entry function is calling. Does not return to a kernel, or if the run has failed.
Run *run_enter(const char *function);

// Leaves the entry function. The run has failed.
_Noreturn void run_abandon(Run *run);

// Abandons the entry function if the run fails meanwhile.
void run_wait(Run *run, Goal goal);

// Like run_enter, but NULL instead of not returning.
Run *run_if_healthy(void);

// scope.c. These fail, with a message that follows the task's name, beyond simpler's limits.
bool scope_count_task(Run *run, const TaskLabel *label, PtoError *error);
const PtoTensor *scope_allocate(Run *run, const PtoNewTensor *request, PtoTaskId creator,
                                PtoError *error);

// Makes every buffer idle. No task is left.
void scope_release_all(Run *run);

// Holds the orchestration until the tasks that write the tensor have ended.
void await_tensor(const PtoTensor *tensor, PtoTaskSite site);

#endif
