// A run from its start to its end, and how it fails.
#include "task/run.h"
#include "task/pool.h"
#include "tile/record.h"

#include <stdio.h>
#include <string.h>

enum { MAX_THREADS = 1024, SIMPLER_KERNELS = 1024 };

THREAD_LOCAL Run *current;

static struct Spares {
  pthread_mutex_t lock;
  Run *first;
} spares = {.lock = PTHREAD_MUTEX_INITIALIZER};

static atomic_int cpu_count;

// The parent's threads may have been anywhere, so the child uses none of their state.
static void start_afresh(void) {
  spares = (struct Spares){.lock = PTHREAD_MUTEX_INITIALIZER};
  cpu_count = 0;
  pool_forget();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, start_afresh);
}

static Run *run_acquire(void) {
  pthread_mutex_lock(&spares.lock);
  Run *run = spares.first;
  if (run) spares.first = run->next;
  pthread_mutex_unlock(&spares.lock);
  if (run) return run;
  run = aligned_alloc(_Alignof(Run), sizeof *run);
  if (!run) return NULL;
  memset(run, 0, sizeof *run);
  scheduler_init(&run->scheduler);
  return run;
}

static void run_release(Run *run) {
  pthread_mutex_lock(&spares.lock);
  run->next = spares.first;
  spares.first = run;
  pthread_mutex_unlock(&spares.lock);
}

static bool check_option(const char *name, int value, int most, PtoError *error) {
  return (value >= 0 && value <= most) ||
         pto_fail(error, "%s must be from 0 to %d, but is %d", name, most, value);
}

static bool resolve_options(PtoRunOptions *options, PtoError *error) {
  int strict = 0;
  if (!check_option("threads", options->threads, MAX_THREADS, error) ||
      !check_option("stitch_function_max_num", options->stitch_function_max_num, INT32_MAX,
                    error) ||
      !check_option("device_sched_mode", options->device_sched_mode, 1, error) ||
      !read_setting("PTO_STRICT", 0, 1, &strict, error) ||
      (options->threads == 0 &&
       !read_setting("PTO_NUM_THREADS", 0, MAX_THREADS, &options->threads, error)))
    return false;
  options->strict |= strict;
  if (record_mode & RECORD_TILES) options->threads = 1; // so that the order is always the same
  if (options->threads == 0) {
    if (cpu_count == 0) cpu_count = pool_cpu_count();
    options->threads = cpu_count < MAX_THREADS ? cpu_count : MAX_THREADS;
  }
  return true;
}

const char *run_argument_name(const Scheduler *scheduler, uint64_t address) {
  const PtoProgram *program = scheduler->program;
  const PtoTensor *tensor = ((const Run *)scheduler)->arguments.tensors;
  for (size_t i = 0; i < program->parameter_count; i++)
    if (program->parameters[i].rank != PTO_SCALAR_RANK && tensor++->address == address)
      return program->parameters[i].name;
  return NULL;
}

static void orchestrate(Run *run, const PtoProgram *program) {
  if (_setjmp(run->abandon)) return;
  OBSERVER_TELL(run->scheduler.observer, start, &run->scheduler, &run->arguments,
                __builtin_frame_address(0));
  if (run->keeps_limits && program->kernel_count > SIMPLER_KERNELS)
    pto_run_abort("simpler takes at most %d kernels, but the program has %zu", SIMPLER_KERNELS,
                  program->kernel_count);
  int expected = program->config(&run->arguments.view).expected_arg_count;
  if (expected > (int)program->parameter_count)
    pto_run_abort("the orchestration expects %d arguments, but the manifest declares %zu", expected,
                  program->parameter_count);
  program->entry(&run->arguments.view);
}

static bool execute(Run *run, const PtoProgram *program, const PtoRunOptions *options, Trace *trace,
                    Observer *observer, PtoError *error) {
  run->allocated = 0;
  run->depth = run->stitched = 0;
  run->scopes[0] = (Scope){0};
  run->has_warned = false;
  bool on_chip = !pto_chips[program->chip].is_host;
  run->keeps_limits = options->strict || (on_chip && !options->no_check);
  run->lends = on_chip && !run->keeps_limits && !program->is_generated;
  order_begin(&run->order, options->strict || (on_chip && options->check), options->check, trace);
  scheduler_begin(&run->scheduler, program, options, trace, observer);

  Run *outer = current; // options->interrupted may itself run a program
  current = run;
  orchestrate(run, program);
  current = outer;

  PtoError failure;
  failure.message[0] = '\0';
  bool succeeded = scheduler_end(&run->scheduler, &failure);
  succeeded &= OBSERVER_AGREES(observer, conclude, &failure);
  if (trace) trace->workspace_bytes = run->allocated;
  order_end(&run->order);
  scope_release_all(run);
  return succeeded || pto_fail(error, "%s", failure.message);
}

bool run_observed(PtoProgram *program, const PtoArgument *arguments, size_t count,
                  PtoRunOptions options, Trace *trace, Observer *observer, PtoError *error) {
  if (core_current()) return pto_fail(error, "a kernel cannot run a program");
  if (!resolve_options(&options, error)) return false;
  Run *run = run_acquire();
  if (!run) return pto_fail(error, "%s: no memory for a run", program->name);
  bool succeeded = arguments_bind(program, arguments, count, &run->arguments, error) &&
                   execute(run, program, &options, trace, observer, error);
  run_release(run);
  return succeeded;
}

Run *run_if_healthy(void) {
  return current && !core_current() && !scheduler_failed(&current->scheduler) ? current : NULL;
}

Run *run_enter(const char *function) {
  Run *run = run_if_healthy();
  if (!run) pto_run_abort("only an orchestration function may %s", function);
  return run;
}

void run_abandon(Run *run) { longjmp(run->abandon, 1); }

void run_wait(Run *run, Goal goal) {
  if (!scheduler_wait(&run->scheduler, goal)) run_abandon(run);
}

static void fail(const char *format, va_list arguments) {
  PtoError reason = {""};
  error_append_list(&reason, format, arguments);
  if (core_current()) core_fail(core_current(), reason.message);
  else if (current) scheduler_fail(&current->scheduler, "%s", reason.message);
  else (void)fprintf(stderr, "error outside a run: %s\n", reason.message);
}

void pto_run_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail(format, arguments);
  va_end(arguments);
}

void pto_run_abort(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail(format, arguments);
  va_end(arguments);
  if (core_current()) core_abort(core_current());
  if (current) run_abandon(current);
  abort(); // there is no run to fail, and no caller to return to
}

bool pto_run_failed(void) {
  if (core_current()) return scheduler_failed(core_current()->scheduler);
  return current && scheduler_failed(&current->scheduler);
}

int32_t pto_run_cluster_count(void) {
  const Scheduler *scheduler = &run_enter("count the cores")->scheduler;
  return scheduler->program->clusters ? scheduler->program->clusters : scheduler->options.threads;
}

void pto_run_log(PtoLogLevel level, const char *function, const char *format, ...) {
  static const char *const names[] = {"error", "warn", "timing", "info", "debug"};
  const char *setting = getenv("PTO_LOG");
  size_t shown = PTO_LOG_WARN;
  for (size_t i = 0; setting && i < COUNT_OF(names); i++)
    if (strcmp(setting, names[i]) == 0) shown = i;
  const Scheduler *scheduler = core_current() ? core_current()->scheduler : (Scheduler *)current;
  if (level > shown || (scheduler && scheduler->observer->is_silent)) return;
  PtoError line = {""};
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&line, format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "%s: %s: %s\n", names[level], function, line.message);
}
