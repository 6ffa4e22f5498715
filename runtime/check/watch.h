// How the task runtime has its blocks watched. Every block is kept inside its task's tensors; with
// the run's `check` option it also goes through the checker, which docs/checker.md describes.
#ifndef PTO_CHECK_WATCH_H
#define PTO_CHECK_WATCH_H

#include "task/task.h"

// Both are called on the block's fiber, around its kernel. What they find is its core's fault.
void watch_begin(Core *core);
void watch_end(Core *core);

// Frees what the blocks of a task have shared. None of them is running.
void watch_release(Task *task);

#endif
