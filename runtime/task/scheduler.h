// Runs published tasks in the order that their edges allow.
//
// The orchestrator, on the caller's thread, writes a task into a ring and publishes it with one
// store. Everything after that happens under one lock, on whichever thread is looking for work: a
// helper borrowed from the pool, or the caller while it waits.
#ifndef PTO_TASK_SCHEDULER_H
#define PTO_TASK_SCHEDULER_H

#include "task/observer.h"
#include "task/trace.h"
#include <pthread.h>

// Unfinished tasks at most. This bounds memory, and how far ahead parallelism is found.
enum { TASK_WINDOW = 2048 };

// What the caller waits for: `task` and, if `all_before`, every earlier one.
typedef struct {
  PtoTaskId task;
  bool all_before;
  const char *purpose; // follows "the orchestration waits"
} Goal;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): cache lines are split by writer
struct Scheduler {
  // Set, under the lock, before a run.
  const PtoProgram *program;
  PtoRunOptions options; // `threads` is resolved
  Trace *trace;          // or NULL
  Observer *observer;
  int core_limits[CORE_KINDS];
  int64_t next_poll; // the caller's own
  atomic_bool failed;

  _Alignas(CACHE_LINE) _Atomic PtoTaskId submitted; // tasks before this one are published
  _Alignas(CACHE_LINE) _Atomic PtoTaskId finished;  // tasks before this one are done
  _Alignas(CACHE_LINE) atomic_uint news;            // idle threads watch it change
  atomic_int helpers, suspended_count;

  _Alignas(CACHE_LINE) pthread_mutex_t lock;
  PtoTaskId admitted;       // tasks before this one have had their edges linked
  Task *starting;           // some of its units have started; the rest go before any other's
  Task *ready, *ready_last; // none started
  int64_t ready_units;
  Core *suspended;
  VECTOR(Core *) cores[CORE_KINDS];
  int busy_cores[CORE_KINDS];
  int running, idle; // threads in a block; threads spinning or on their way here
  const Goal *goal;  // while the caller waits
  int thread_limit;  // options.threads, until the run stalls
  bool watched, caller_asleep;
  pthread_cond_t caller_wake;

  PtoError error; // written by whoever set `failed`
  Task ring[TASK_WINDOW];
};

// `scheduler` is zeroed memory that is never freed: helpers linger in it between runs.
void scheduler_init(Scheduler *scheduler);
void scheduler_begin(Scheduler *scheduler, const PtoProgram *program, const PtoRunOptions *options,
                     Trace *trace, Observer *observer);

// Waits for every task or, after a failure, for the blocks that are running.
bool scheduler_end(Scheduler *scheduler, PtoError *error);

// The slot for the next task, once there is room, or NULL if the run has failed.
Task *scheduler_reserve(Scheduler *scheduler);
void scheduler_publish(Scheduler *scheduler, Task *task);
bool scheduler_is_done(const Scheduler *scheduler, PtoTaskId task);

// Runs blocks on the calling thread meanwhile. False if the run has failed.
bool scheduler_wait(Scheduler *scheduler, Goal goal);

// Any thread may call these.
__attribute__((format(printf, 2, 3))) void scheduler_fail(Scheduler *scheduler, const char *format,
                                                          ...);
void scheduler_offer_work(Scheduler *scheduler);

// For options.interrupted, about the run that is asking it. Stalled: all that is left waits, and
// `out_beats` changes whenever a block runs.
bool scheduler_is_stalled(unsigned *out_beats);
void scheduler_describe(PtoError *report);

static inline bool scheduler_failed(const Scheduler *scheduler) {
  return atomic_load_explicit(&scheduler->failed, memory_order_relaxed);
}

static inline PtoTaskId scheduler_submitted(const Scheduler *scheduler) {
  return atomic_load_explicit(&scheduler->submitted, memory_order_acquire);
}

static inline PtoTaskId scheduler_finished(const Scheduler *scheduler) {
  return atomic_load_explicit(&scheduler->finished, memory_order_acquire);
}

void scheduler_poll(Scheduler *scheduler); // asks options.interrupted, if it is time

// Whether it is time for the caller to ask options.interrupted.
static inline bool scheduler_poll_due(const Scheduler *scheduler) {
  return scheduler->options.interrupted && clock_coarse() >= scheduler->next_poll;
}

// run.c: the parameter whose tensor has its buffer at this address, or NULL. Any thread may ask.
const char *run_argument_name(const Scheduler *scheduler, uint64_t address);

// queue.c: which unit runs next. All of these need the lock.

// Links the edges of newly published tasks.
void queue_admit(Scheduler *scheduler);

// A core with a block to start or resume, or NULL. `last` holds the thread's previous cores.
Core *queue_take(Scheduler *scheduler, Core *last[CORE_KINDS]);

// Takes back a core after core_run.
void queue_put(Scheduler *scheduler, Core *core);

// How many more threads could find work now.
int64_t queue_available(const Scheduler *scheduler);

// Forgets every task. No block is running.
void queue_clear(Scheduler *scheduler);

// Whether some block waits for what another rank may do.
bool queue_awaits_ranks(const Scheduler *scheduler);

// Appends a line for each block and task that waits. The second fails the run with those lines.
void queue_describe(Scheduler *scheduler, PtoError *report);
void queue_report_deadlock(Scheduler *scheduler);

#endif
