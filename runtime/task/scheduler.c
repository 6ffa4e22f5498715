// The threads of a run: how they find work, call for help, idle and leave.
#include "task/scheduler.h"
#include "task/pool.h"
#include "tile/nap.h"

#include <time.h>

enum {
  SPIN_NS = 300 * 1000, // in a virtual machine, sleeping and being woken can cost about as much
  POLL_NS = 20 * 1000 * 1000,
  STALL_NS = 250 * 1000 * 1000,
  OFFER_PERIOD = 32, // submits between looks at whether helpers are needed
  HOST_CORES = 1024, // of each kind, for the target that has no chip
};

void scheduler_init(Scheduler *scheduler) {
  // The lock is held for well under a microsecond, so it should spin before it sleeps.
  scheduler->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  pthread_cond_init(&scheduler->caller_wake, NULL);
}

void scheduler_fail(Scheduler *scheduler, const char *format, ...) {
  if (atomic_exchange(&scheduler->failed, true)) return;
  pto_fail(&scheduler->error, "%s: ", scheduler->program->name);
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&scheduler->error, format, arguments);
  va_end(arguments);
}

bool scheduler_is_done(const Scheduler *scheduler, PtoTaskId task) {
  return task < scheduler_finished(scheduler) ||
         atomic_load_explicit(&scheduler->ring[task % TASK_WINDOW].done, memory_order_acquire);
}

static bool reached(const Scheduler *scheduler, const Goal *goal) {
  return goal->all_before ? goal->task < scheduler_finished(scheduler)
                          : scheduler_is_done(scheduler, goal->task);
}

static void wake_idle(Scheduler *scheduler) {
  if (scheduler->idle > 0) atomic_fetch_add_explicit(&scheduler->news, 1, memory_order_relaxed);
}

static bool wake_caller(Scheduler *scheduler) {
  if (!scheduler->caller_asleep) return false;
  scheduler->caller_asleep = false;
  pthread_cond_signal(&scheduler->caller_wake);
  return true;
}

static Job serve;
static void *watch(void *argument);

// Finds a thread for each unit that could run now, as far as the run may have threads.
static void share_work(Scheduler *scheduler) {
  int64_t wanted = queue_available(scheduler);
  if (wanted == 0) return;
  wake_idle(scheduler);
  wanted -= scheduler->idle;
  if (wanted > 0 && wake_caller(scheduler)) wanted--;
  int limit = scheduler->thread_limit - 1;
  for (; wanted > 0 && scheduler->helpers < limit && pool_lend(serve, scheduler, limit); wanted--) {
    scheduler->helpers++;
    scheduler->idle++;
  }
  if (wanted > 0 && !scheduler->watched) scheduler->watched = thread_start(watch, scheduler);
}

static unsigned count_beats(const Scheduler *scheduler) {
  unsigned beats = 0;
  for (int kind = 0; kind < CORE_KINDS; kind++)
    for (size_t i = 0; i < scheduler->cores[kind].count; i++)
      beats += atomic_load_explicit(&scheduler->cores[kind].items[i]->beats, memory_order_relaxed);
  return beats;
}

// A hand-written barrier spins on memory without calling the runtime, for blocks that have no
// thread yet. So while work waits and no running block shows life, the run's threads double. The
// watch ends when the scheduler has been idle for a whole period.
static void *watch(void *argument) {
  Scheduler *scheduler = argument;
  pthread_mutex_lock(&scheduler->lock);
  for (;;) {
    unsigned beats = count_beats(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    nanosleep(&(struct timespec){.tv_nsec = STALL_NS}, NULL);
    pthread_mutex_lock(&scheduler->lock);
    if (count_beats(scheduler) != beats) continue;
    if (scheduler->running == 0) break;
    queue_admit(scheduler);
    if (scheduler->running >= scheduler->thread_limit && queue_available(scheduler) > 0)
      scheduler->thread_limit *= 2;
    share_work(scheduler);
  }
  scheduler->watched = false;
  pthread_mutex_unlock(&scheduler->lock);
  return NULL;
}

void scheduler_offer_work(Scheduler *scheduler) {
  pthread_mutex_lock(&scheduler->lock);
  queue_admit(scheduler);
  share_work(scheduler);
  pthread_mutex_unlock(&scheduler->lock);
}

// Runs one block, without the lock, until it ends or is suspended. False if there is none.
static bool run_one(Scheduler *scheduler, Core *last[CORE_KINDS], bool on_caller) {
  int64_t since = scheduler->trace ? trace_now(scheduler->trace) : 0;
  Core *core = queue_take(scheduler, last);
  if (!core) return false;
  Trace *trace = scheduler->trace;
  core->on_caller = on_caller;
  scheduler->running++;
  share_work(scheduler);
  if (trace) trace_resume(trace, core, since);
  pthread_mutex_unlock(&scheduler->lock);
  core_run(core);
  if (trace) since = trace_now(trace);
  pthread_mutex_lock(&scheduler->lock);
  PtoTaskId task = core->task->label.id;
  int32_t thread = trace ? trace_suspend(trace, core, since) : 0;
  scheduler->running--;
  queue_admit(scheduler); // first, so that the task knows all of its successors
  queue_put(scheduler, core);
  if (trace && trace->has_lanes)
    trace_phase(trace, (TracePhase){"complete", NULL, thread, task, since, trace_now(trace)});
  return true;
}

// Watches for news, without the lock, for a short while. False if there was none.
static bool spin(Scheduler *scheduler) {
  unsigned news = atomic_load_explicit(&scheduler->news, memory_order_relaxed);
  PtoTaskId admitted = scheduler->admitted;
  scheduler->idle++;
  pthread_mutex_unlock(&scheduler->lock);
  bool changed = false;
  for (int64_t end = clock_now() + SPIN_NS; !changed && clock_now() < end;) {
    for (int i = 0; i < 16; i++) relax();
    changed = news != atomic_load_explicit(&scheduler->news, memory_order_relaxed) ||
              admitted != scheduler_submitted(scheduler);
  }
  pthread_mutex_lock(&scheduler->lock);
  scheduler->idle--;
  return changed;
}

static void alert_caller(Scheduler *scheduler) {
  wake_idle(scheduler);
  wake_caller(scheduler);
}

static void serve(void *argument, Worker *worker) {
  Scheduler *scheduler = argument;
  Core *last[CORE_KINDS] = {NULL};
  pthread_mutex_lock(&scheduler->lock);
  scheduler->idle--;
  for (bool patient = true; scheduler->helpers < scheduler->thread_limit;) {
    queue_admit(scheduler);
    if (scheduler->goal && reached(scheduler, scheduler->goal)) alert_caller(scheduler);
    if (run_one(scheduler, last, false)) {
      patient = true;
      continue;
    }
    // With nothing running, the run is over, failed or deadlocked: the caller decides which.
    if (scheduler->goal && scheduler->running == 0) alert_caller(scheduler);
    if (!patient) break;
    patient = spin(scheduler);
  }
  scheduler->helpers--;
  pool_return(worker);
  pthread_mutex_unlock(&scheduler->lock);
}

THREAD_LOCAL Scheduler *asking;

bool scheduler_is_stalled(unsigned *out_beats) {
  pthread_mutex_lock(&asking->lock);
  bool stalled = asking->goal && !reached(asking, asking->goal) && asking->running == 0 &&
                 queue_available(asking) == 0;
  *out_beats = count_beats(asking);
  pthread_mutex_unlock(&asking->lock);
  return stalled;
}

void scheduler_describe(PtoError *report) {
  pthread_mutex_lock(&asking->lock);
  queue_describe(asking, report);
  pthread_mutex_unlock(&asking->lock);
}

static void ask_interrupted(Scheduler *scheduler) {
  asking = scheduler;
  if (scheduler->options.interrupted(scheduler->options.context))
    scheduler_fail(scheduler, "interrupted");
  scheduler->next_poll = clock_coarse() + POLL_NS;
}

static void sleep_caller(Scheduler *scheduler) {
  scheduler->caller_asleep = true;
  if (scheduler->options.interrupted) {
    int64_t end = clock_now() + POLL_NS;
    struct timespec deadline = {end / 1000000000, end % 1000000000};
    pthread_cond_clockwait(&scheduler->caller_wake, &scheduler->lock, CLOCK_MONOTONIC, &deadline);
  } else {
    pthread_cond_wait(&scheduler->caller_wake, &scheduler->lock);
  }
  scheduler->caller_asleep = false;
}

// Returns once the goal is reached, or the run has failed and no block is running.
static void work_until(Scheduler *scheduler, const Goal *goal) {
  Core *last[CORE_KINDS] = {NULL};
  Trace *trace = scheduler->trace;
  int64_t since = trace ? trace_now(trace) : 0;
  scheduler->goal = goal;
  int naps = 0;
  for (bool patient = true;;) {
    queue_admit(scheduler);
    bool failed = scheduler_failed(scheduler);
    if (failed ? scheduler->running == 0 : reached(scheduler, goal)) break;
    if (!failed && scheduler_poll_due(scheduler)) {
      pthread_mutex_unlock(&scheduler->lock);
      ask_interrupted(scheduler);
      pthread_mutex_lock(&scheduler->lock);
    } else if (run_one(scheduler, last, true)) {
      patient = true;
      naps = 0;
    } else if (!failed && queue_awaits_ranks(scheduler)) {
      pthread_mutex_unlock(&scheduler->lock);
      nap(&naps);
      pthread_mutex_lock(&scheduler->lock);
    } else if (scheduler->running == 0) {
      queue_report_deadlock(scheduler);
    } else if (patient) {
      patient = spin(scheduler);
    } else {
      sleep_caller(scheduler);
    }
  }
  scheduler->goal = NULL;
  if (trace)
    trace_phase(trace, (TracePhase){"wait", goal->purpose, ORCHESTRATOR, goal->task, since,
                                    trace_now(trace)});
}

bool scheduler_wait(Scheduler *scheduler, Goal goal) {
  if (!reached(scheduler, &goal)) {
    pthread_mutex_lock(&scheduler->lock);
    work_until(scheduler, &goal);
    share_work(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
  }
  return !scheduler_failed(scheduler);
}

void scheduler_poll(Scheduler *scheduler) {
  if (scheduler_poll_due(scheduler)) ask_interrupted(scheduler);
}

Task *scheduler_reserve(Scheduler *scheduler) {
  PtoTaskId id = scheduler_submitted(scheduler);
  scheduler_poll(scheduler);
  if (id - scheduler_finished(scheduler) == TASK_WINDOW)
    scheduler_wait(scheduler, (Goal){id - TASK_WINDOW * 3 / 4, true, "for room for more tasks"});
  if (scheduler_failed(scheduler)) return NULL;
  if (scheduler->trace && scheduler->trace->has_lanes)
    scheduler->trace->submitting = trace_now(scheduler->trace);
  Task *task = &scheduler->ring[id % TASK_WINDOW];
  task->label.id = id;
  atomic_store_explicit(&task->done, false, memory_order_relaxed);
  return task;
}

void scheduler_publish(Scheduler *scheduler, Task *task) {
  PtoTaskId submitted = task->label.id + 1;
  bool wide = task_units(task) > 1;
  atomic_store_explicit(&scheduler->submitted, submitted, memory_order_release);

  // Waking a thread costs more than a small run does, and the caller will offer what is left when
  // it waits. So help is only called for early when there are signs of plenty to do.
  if ((wide || submitted % OFFER_PERIOD == 0) &&
      scheduler->helpers < scheduler->options.threads - 1)
    scheduler_offer_work(scheduler);
}

void scheduler_begin(Scheduler *scheduler, const PtoProgram *program, const PtoRunOptions *options,
                     Trace *trace, Observer *observer) {
  pthread_mutex_lock(&scheduler->lock);
  scheduler->program = program;
  scheduler->options = *options;
  scheduler->thread_limit = options->threads;
  scheduler->core_limits[CUBE] = program->clusters ? program->clusters : HOST_CORES;
  scheduler->core_limits[VECTOR_CORE] = 2 * scheduler->core_limits[CUBE];
  scheduler->next_poll = clock_coarse() + POLL_NS;
  scheduler->trace = trace;
  scheduler->observer = observer;
  if (trace) trace->origin = clock_now(), trace->thread_count = options->threads;
  atomic_store_explicit(&scheduler->failed, false, memory_order_relaxed);
  pthread_mutex_unlock(&scheduler->lock);
}

bool scheduler_end(Scheduler *scheduler, PtoError *error) {
  pthread_mutex_lock(&scheduler->lock);
  PtoTaskId submitted = scheduler_submitted(scheduler);
  if (submitted > 0) work_until(scheduler, &(Goal){submitted - 1, true, "for every task to end"});
  queue_clear(scheduler);
  if (scheduler->trace) scheduler->trace->end = trace_now(scheduler->trace);
  scheduler->trace = NULL;
  pthread_mutex_unlock(&scheduler->lock);
  return !scheduler_failed(scheduler) || pto_fail(error, "%s", scheduler->error.message);
}
