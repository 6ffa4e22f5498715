// A stack that can be left in the middle and resumed, from any thread.
#ifndef PTO_TASK_FIBER_H
#define PTO_TASK_FIBER_H

typedef struct Fiber Fiber;

// The first resume calls `body`, which never returns. It must come from the creating thread, whose
// signal mask it sets. NULL when memory runs out.
Fiber *fiber_create(void (*body)(void *argument), void *argument);

// The fiber is not running. Nothing on its stack is unwound.
void fiber_destroy(Fiber *fiber);

// Runs the fiber until it suspends itself.
void fiber_resume(Fiber *fiber);
void fiber_suspend(Fiber *fiber);

#endif
