#include "task/pool.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct Worker {
  pthread_t thread;
  bool steered; // away from its lender, and to be given back `allowed` when it wakes
  cpu_set_t allowed;
  sem_t lent;
  Job *job;
  void *argument;
  struct Worker *next;
};

static struct Pool {
  pthread_mutex_t lock;
  Worker *asleep; // the last to finish is first, with the warmest cache
  int busy;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *work(void *argument) {
  Worker *self = argument;
  pthread_setname_np(pthread_self(), "pto-worker");
  for (;;) {
    if (sem_wait(&self->lent) != 0) continue;
    if (self->steered) sched_setaffinity(0, sizeof self->allowed, &self->allowed);
    self->job(self->argument, self);
  }
  return NULL;
}

void pool_return(Worker *worker) {
  pthread_mutex_lock(&pool.lock);
  worker->next = pool.asleep;
  pool.asleep = worker;
  pool.busy--;
  pthread_mutex_unlock(&pool.lock);
}

static bool start(pthread_t *thread, void *(*body)(void *), void *argument) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  bool started = pthread_create(thread, NULL, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_detach(*thread);
  return started;
}

bool thread_start(void *(*body)(void *), void *argument) {
  pthread_t thread;
  return start(&thread, body, argument);
}

static Worker *worker_start(void) {
  Worker *worker = calloc(1, sizeof *worker);
  if (worker && sem_init(&worker->lent, 0, 0) == 0 && start(&worker->thread, work, worker))
    return worker;
  free(worker);
  return NULL;
}

// In a virtual machine, Linux often wakes a thread on the waker's CPU although another is idle, and
// leaves the two to take turns there for a good part of a second.
static bool steer_away(Worker *worker) {
  int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof worker->allowed, &worker->allowed) != 0) return false;
  cpu_set_t others = worker->allowed;
  CPU_CLR(here, &others);
  return CPU_COUNT(&others) && pthread_setaffinity_np(worker->thread, sizeof others, &others) == 0;
}

bool pool_lend(Job *job, void *argument, int limit) {
  pthread_mutex_lock(&pool.lock);
  Worker *worker = NULL;
  if (pool.busy < limit) worker = pool.asleep ? pool.asleep : worker_start();
  if (worker) {
    pool.asleep = worker->next;
    pool.busy++;
    worker->job = job;
    worker->argument = argument;
  }
  pthread_mutex_unlock(&pool.lock);
  if (!worker) return false;
  worker->steered = steer_away(worker);
  sem_post(&worker->lent);
  return true;
}

void pool_forget(void) { pool = (struct Pool){.lock = PTHREAD_MUTEX_INITIALIZER}; }

// A container's share of CPU time, in CPUs rounded up; 0 if it has no limit.
static long cpu_quota(void) {
  FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
  if (!file) return 0;
  char line[64], *rest = line;
  long quota = fgets(line, sizeof line, file) ? strtol(line, &rest, 10) : 0;
  long period = quota > 0 ? strtol(rest, NULL, 10) : 0;
  (void)fclose(file);
  return period > 0 ? (quota + period - 1) / period : 0;
}

int pool_cpu_count(void) {
  cpu_set_t allowed;
  long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
  long quota = cpu_quota();
  if (quota > 0 && quota < count) count = quota;
  return count > 0 ? (int)count : 1;
}
