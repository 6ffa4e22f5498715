// How the task runtime has a run watched. Every block is kept inside its task's tensors. A checked
// run also goes through the checker, which docs/checker.md describes.
#ifndef PTO_CHECK_WATCH_H
#define PTO_CHECK_WATCH_H

#include "task/support.h"
#include "task/task.h"

typedef struct RunChecker RunChecker;

// run.c: these are for a checked run. All but the last two are called by its orchestration.

// NULL if memory has run out. The orchestration's own variables lie below `stack_top`.
RunChecker *watch_run(Scheduler *scheduler, const BoundArguments *arguments, const void *stack_top);
// Frees it. False if it has found faults, which then come before any message that `error` has.
bool watch_conclude(RunChecker *run, PtoError *error);

void watch_pause(RunChecker *run); // before anything below
bool watch_order(RunChecker *run, const TaskLabel *label, const IdList *before, bool is_awaited);
bool watch_task(RunChecker *run, Task *task); // which is about to be published, and has blocks
bool watch_allocate(RunChecker *run, const PtoTensor *tensor, bool is_filled);
void watch_recycle(RunChecker *run, const PtoTensor *tensor);
void watch_element(RunChecker *run, const TaskLabel *label, const PtoTensor *element, bool writes);
void watch_limit(RunChecker *run, const TaskLabel *label, const char *text);

void watch_condition(const Task *task); // as its predicate is read
void watch_release(Task *task);         // none of its blocks is running any more

// watch.c: the first two are called on a block's fiber, around its kernel.

void watch_begin(Core *core, const void *stack_top);
void watch_end(Core *core);
void watch_stop(Core *core); // after a fault has stopped its block

#endif
