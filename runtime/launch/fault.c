// A launch gives no result, so its fault waits to be asked for.
#include "launch/launch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_pending;
static PtoError first;

// Many programs ignore what synchronising returns, and would otherwise seem to have passed.
static void fail_at_exit(int status, void *unused) {
  (void)unused;
  if (status != 0 || !is_pending) return;
  (void)fprintf(stderr, "error: a kernel has failed: %s\n", first.message);
  (void)fflush(NULL);
  _exit(1);
}

void fault_keep(const PtoError *error) {
  (void)fprintf(stderr, "error: %s\n", error->message);
  pthread_mutex_lock(&lock);
  if (!*first.message) on_exit(fail_at_exit, NULL);
  if (!is_pending) first = *error;
  is_pending = true;
  pthread_mutex_unlock(&lock);
}

bool pto_launch_has_failed(void) { return is_pending; }

const char *pto_launch_fault(void) {
  static PtoError taken;
  pthread_mutex_lock(&lock);
  bool has_one = atomic_exchange(&is_pending, false);
  if (has_one) taken = first;
  pthread_mutex_unlock(&lock);
  return has_one ? taken.message : NULL;
}
