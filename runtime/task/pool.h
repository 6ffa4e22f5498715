// The process's worker threads. They sleep until lent, and runs share them.
#ifndef PTO_TASK_POOL_H
#define PTO_TASK_POOL_H

#include <stdbool.h>

typedef struct Worker Worker;

// A job gives its worker back before it ends, so that it can do so under a lock of its own.
typedef void Job(void *argument, Worker *worker);
void pool_return(Worker *worker);

// Has a worker call `job`. False if `limit` workers are busy, or no thread can be started.
bool pool_lend(Job *job, void *argument, int limit);

// Starts a detached thread, which leaves signals from outside to the application's threads.
bool thread_start(void *(*body)(void *argument), void *argument);

// For the child of a fork, which has none of the threads.
void pool_forget(void);

// The CPUs that this process may use.
int pool_cpu_count(void);

#endif
