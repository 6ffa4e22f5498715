// ucontext only starts a fiber: it saves the signal mask, at a system call for each switch. Later
// switches are _longjmp, which the fortified C library would refuse between stacks.
#undef _FORTIFY_SOURCE

#include "task/fiber.h"
#include "task/support.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_create_fiber(flags) NULL
#define __tsan_destroy_fiber(fiber) (void)0
#define __tsan_get_current_fiber() NULL
#define __tsan_switch_to_fiber(fiber, flags) (void)0
#endif

// As large as a thread's, and as cheap: only the pages that are touched exist.
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20 };

typedef struct {
  jmp_buf registers;
  void *sanitizer;
} Context;

struct Fiber {
  Context inside, outside;
  char *mapping;
  void (*body)(void *);
  void *argument;
  bool started;
};

THREAD_LOCAL Fiber *starting;

static void trampoline(void) { starting->body(starting->argument); }

Fiber *fiber_create(void (*body)(void *), void *argument) {
  Fiber *fiber = malloc(sizeof *fiber);
  if (!fiber) return NULL;
  *fiber = (Fiber){.body = body, .argument = argument, .inside.sanitizer = __tsan_create_fiber(0)};
  fiber->mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (fiber->mapping != MAP_FAILED &&
      mprotect(fiber->mapping + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
    return fiber;
  fiber_destroy(fiber);
  return NULL;
}

void fiber_destroy(Fiber *fiber) {
  if (!fiber) return;
  __tsan_destroy_fiber(fiber->inside.sanitizer);
  if (fiber->mapping != MAP_FAILED) munmap(fiber->mapping, GUARD_BYTES + STACK_BYTES);
  free(fiber);
}

static void start(Fiber *fiber) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = fiber->mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
  context.uc_link = NULL;
  makecontext(&context, trampoline, 0);
  fiber->started = true;
  starting = fiber;
  __tsan_switch_to_fiber(fiber->inside.sanitizer, 0);
  setcontext(&context);
}

void fiber_resume(Fiber *fiber) {
  fiber->outside.sanitizer = __tsan_get_current_fiber();
  if (_setjmp(fiber->outside.registers)) return;
  if (!fiber->started) start(fiber);
  __tsan_switch_to_fiber(fiber->inside.sanitizer, 0);
  _longjmp(fiber->inside.registers, 1);
}

void fiber_suspend(Fiber *fiber) {
  if (_setjmp(fiber->inside.registers)) return;
  __tsan_switch_to_fiber(fiber->outside.sanitizer, 0);
  _longjmp(fiber->outside.registers, 1);
}
