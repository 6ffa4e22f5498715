// ucontext only starts a fiber: it saves the signal mask, at a system call for each switch. Later
// switches are _longjmp, which the fortified C library would refuse between stacks.
#undef _FORTIFY_SOURCE

#include "task/fiber.h"
#include "task/sanitizer.h"
#include "task/support.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

// As large as a thread's, and as cheap: only the pages that are touched exist.
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20 };

typedef struct {
  jmp_buf registers;
  SanitizedStack stack;
} Context;

struct Fiber {
  Context inside, outside;
  char *mapping;
  void (*body)(void *);
  void *argument;
  ucontext_t start;
  bool started;
};

THREAD_LOCAL Fiber *starting;

static void trampoline(void) {
  Fiber *fiber = starting;
  sanitizer_arrive(&fiber->inside.stack, &fiber->outside.stack);
  fiber->body(fiber->argument);
}

Fiber *fiber_create(void (*body)(void *), void *argument) {
  Fiber *fiber = malloc(sizeof *fiber);
  if (!fiber) return NULL;
  *fiber = (Fiber){.body = body, .argument = argument};
  fiber->mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (fiber->mapping == MAP_FAILED ||
      mprotect(fiber->mapping + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
    fiber_destroy(fiber);
    return NULL;
  }
  sanitizer_create(&fiber->inside.stack, fiber->mapping + GUARD_BYTES, STACK_BYTES);
  getcontext(&fiber->start);
  fiber->start.uc_stack = (stack_t){.ss_sp = fiber->mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
  fiber->start.uc_link = NULL;
  makecontext(&fiber->start, trampoline, 0);
  return fiber;
}

void fiber_destroy(Fiber *fiber) {
  if (!fiber) return;
  sanitizer_destroy(&fiber->inside.stack);
  if (fiber->mapping != MAP_FAILED) munmap(fiber->mapping, GUARD_BYTES + STACK_BYTES);
  free(fiber);
}

// Returns when another switch comes back to `from`, which is always from `to`.
static void switch_stacks(Context *from, Context *to, const ucontext_t *start) {
  if (_setjmp(from->registers)) {
    sanitizer_arrive(&from->stack, &to->stack);
    return;
  }
  sanitizer_depart(&from->stack, &to->stack);
  if (start) setcontext(start);
  _longjmp(to->registers, 1);
}

void fiber_resume(Fiber *fiber) {
  const ucontext_t *start = fiber->started ? NULL : &fiber->start;
  fiber->started = true;
  starting = fiber;
  switch_stacks(&fiber->outside, &fiber->inside, start);
}

void fiber_suspend(Fiber *fiber) { switch_stacks(&fiber->inside, &fiber->outside, NULL); }
