// What the task runtime tells whoever watches a run: the checker, or the cost model.
#ifndef PTO_TASK_OBSERVER_H
#define PTO_TASK_OBSERVER_H

#include "task/support.h"
#include "task/task.h"

// The first member of its owner's state. Any hook may be NULL. Those that return bool give false
// when memory has run out, unless they say otherwise.
typedef struct Observer Observer;
struct Observer {
  bool is_silent; // the run is a rehearsal, and logs nothing

  // These are called by the orchestration, whose own variables lie below `stack_top`.
  void (*start)(Observer *, Scheduler *, const BoundArguments *, const void *stack_top);
  // False if it has found faults, which then come before any message that `error` has.
  bool (*conclude)(Observer *, PtoError *error);
  void (*pause)(Observer *); // before any of the following
  bool (*order)(Observer *, const TaskLabel *, const IdList *before, bool is_awaited);
  bool (*publish)(Observer *, Task *); // which has blocks
  bool (*allocate)(Observer *, const PtoTensor *, bool is_filled);
  void (*recycle)(Observer *, const PtoTensor *);
  bool (*may_read)(Observer *, const PtoTensor *); // false if the run has no values there
  void (*element)(Observer *, const TaskLabel *, const PtoTensor *element, bool writes);
  // A limit of simpler's is passed. With this hook the run goes on, and without it the run fails.
  void (*excess)(Observer *, const TaskLabel *, const char *text);

  // These are called under the scheduler's lock, for a task that has an `observation`.
  void (*condition)(Observer *, const Task *); // as its predicate is read
  void (*release)(Observer *, Task *);         // none of its blocks is running any more

  // The first two are called on a block's fiber, around its kernel.
  void (*begin_block)(Observer *, Core *, const void *stack_top);
  void (*end_block)(Observer *, Core *);
  void (*stop_block)(Observer *, Core *); // after a fault

  void (*pointer)(Observer *, Core *, uintptr_t address); // that instrumented code follows
};

#define OBSERVER_TELL(observer, hook, ...)                                                         \
  ((observer)->hook ? (observer)->hook(observer, ##__VA_ARGS__) : (void)0)
#define OBSERVER_AGREES(observer, hook, ...)                                                       \
  (!(observer)->hook || (observer)->hook(observer, __VA_ARGS__))

#endif
