// Runs the threads of a SIMT function, one at a time and warp by warp. A thread needs a stack of
// its own only while it waits for others, so a function without barriers runs on one.
#include "task/fiber.h"
#include "tile/step.h"
#include "vf/vf.h"

#include <stdlib.h>

typedef struct Stack {
  Fiber *fiber;
  struct PtoThreads *threads;
  uintptr_t top;
  struct Stack *next; // among the idle
} Stack;

typedef struct {
  enum { READY, EXCHANGING, SYNCING, ENDED } state;
  Stack *stack;
  PtoSite site; // where it waits
  uint64_t value;
} Thread;

typedef struct PtoThreads {
  PtoCore *core;
  uint32_t extent[3];
  void (*body)(void *);
  void *arguments;
  Stack *idle;
  uint32_t present; // at the latest exchange, with these values
  uint64_t values[PTO_WARP];
  Thread *current;
  int count;
  Thread all[];
} Threads;

// Does not return to a block or a host program.
static void fail(PtoSite site, const char *name, const char *reason) {
  PtoStep step;
  pto_step_open(&step, &(PtoCall){.opcode = PTO_OP_VF, .site = site});
  step.name = name;
  pto_step_fault(&step, "%s", reason);
  pto_step_end(&step);
}

static void serve(void *argument) {
  Stack *stack = argument;
  Threads *threads = stack->threads;
  threads->core->thread_stack = stack->top = (uintptr_t)__builtin_frame_address(0);
  for (;;) {
    threads->body(threads->arguments);
    threads->current->state = ENDED;
    fiber_suspend(stack->fiber);
  }
}

static Stack *take_stack(Threads *threads) {
  Stack *stack = threads->idle;
  if (stack) return threads->idle = stack->next, stack;
  if (!(stack = calloc(1, sizeof *stack))) return NULL;
  stack->threads = threads;
  if ((stack->fiber = fiber_create(serve, stack))) return stack;
  return free(stack), NULL;
}

static void release_stack(Threads *threads, Thread *thread) {
  thread->stack->next = threads->idle;
  threads->idle = thread->stack;
  thread->stack = NULL;
}

// Until it waits or ends.
static bool run_thread(Threads *threads, Thread *thread) {
  if (!thread->stack && !(thread->stack = take_stack(threads))) return false;
  threads->current = thread;
  threads->core->thread_stack = thread->stack->top;
  fiber_resume(thread->stack->fiber);
  if (thread->state == ENDED) release_stack(threads, thread);
  return true;
}

// Threads that have taken different branches meet again further down, so the earliest line is
// first.
static bool exchange(Threads *threads, Thread *warp, int lanes) {
  const Thread *first = NULL;
  for (const Thread *thread = warp; thread < warp + lanes; thread++)
    if (thread->state == EXCHANGING && (!first || thread->site.line < first->site.line))
      first = thread;
  threads->present = 0;
  for (int lane = 0; first && lane < lanes; lane++) {
    if (warp[lane].state != EXCHANGING || warp[lane].site.line != first->site.line) continue;
    threads->present |= 1U << lane;
    threads->values[lane] = warp[lane].value;
    warp[lane].state = READY;
  }
  return first;
}

static bool run_warp(Threads *threads, Thread *warp, int lanes) {
  do
    for (Thread *thread = warp; thread < warp + lanes; thread++)
      if (thread->state == READY && !run_thread(threads, thread)) return false;
  while (exchange(threads, warp, lanes));
  return true;
}

// A barrier opens when every thread has reached one, or ended.
static bool run_all(Threads *threads) {
  for (bool waits = true; waits;) {
    for (int first = 0; first < threads->count; first += PTO_WARP)
      if (!run_warp(threads, threads->all + first, (int)pto_min(threads->count - first, PTO_WARP)))
        return false;
    waits = false;
    for (Thread *thread = threads->all; thread < threads->all + threads->count; thread++)
      if (thread->state == SYNCING) thread->state = READY, waits = true;
  }
  return true;
}

// Also for a function that a fault has left unfinished.
static void destroy(PtoCore *core) {
  Threads *threads = core->threads;
  for (Thread *thread = threads->all; thread < threads->all + threads->count; thread++)
    if (thread->stack) release_stack(threads, thread);
  for (Stack *stack = threads->idle, *next; stack; stack = next) {
    next = stack->next;
    fiber_destroy(stack->fiber);
    free(stack);
  }
  free(threads);
  core->threads = NULL;
}

void pto_simt_launch(const uint32_t extent[3], void (*body)(void *), void *arguments,
                     PtoSite site) {
  PtoCore *core = pto_core_current();
  double count = (double)extent[0] * extent[1] * extent[2];
  if (core->threads) return fail(site, "async_invoke", "a thread cannot launch more threads");
  if (count < 1 || count > PTO_MAX_THREADS)
    return fail(site, "async_invoke", "the number of threads must be 1 to 2048");
  vf_mark(PTO_VF_BEGIN, site);
  Threads *threads = calloc(1, sizeof *threads + (size_t)count * sizeof(Thread));
  if (!threads) return fail(site, "async_invoke", "no memory for the threads");
  *threads =
      (Threads){core, {extent[0], extent[1], extent[2]}, body, arguments, .count = (int)count};
  core->threads = threads, core->destroy_threads = destroy;
  if (!run_all(threads)) return fail(site, "async_invoke", "no memory for the threads");
  vf_mark(PTO_VF_END, site);
  destroy(core);
}

static Threads *running(PtoSite site) {
  Threads *threads = pto_core_current()->threads;
  if (!threads) fail(site, "a SIMT built-in", "only a function that async_invoke runs may use it");
  return threads;
}

PtoThread pto_simt_thread(PtoSite site) {
  const Threads *threads = running(site);
  if (!threads) return (PtoThread){0};
  uint32_t number = (uint32_t)(threads->current - threads->all);
  uint32_t x = threads->extent[0], y = threads->extent[1], z = threads->extent[2];
  return (PtoThread){{number % x, number / x % y, number / x / y}, {x, y, z}, number % PTO_WARP};
}

void pto_simt_sync(PtoSite site) {
  Threads *threads = running(site);
  if (!threads) return;
  threads->current->state = SYNCING;
  fiber_suspend(threads->current->stack->fiber);
}

uint32_t pto_simt_exchange(uint64_t value, uint64_t out_values[PTO_WARP], PtoSite site) {
  Threads *threads = running(site);
  if (!threads) return out_values[0] = value, 1;
  Thread *thread = threads->current;
  thread->state = EXCHANGING, thread->site = site, thread->value = value;
  fiber_suspend(thread->stack->fiber);
  memcpy(out_values, threads->values, sizeof threads->values);
  return threads->present;
}
