// How every wait for another process passes its time, since ranks may outnumber the CPUs.
#ifndef PTO_TILE_NAP_H
#define PTO_TILE_NAP_H

#include <sched.h>
#include <time.h>

// Gives up the CPU: at first only to whoever expects it, then for ever longer, up to a millisecond.
// `naps` counts those of this wait, from 0.
static inline void nap(int *naps) {
  enum { YIELDS = 200, SLEEPS = 100, STEP_NS = 10 * 1000 };
  if (*naps < YIELDS + SLEEPS) ++*naps;
  if (*naps <= YIELDS) sched_yield();
  else nanosleep(&(struct timespec){.tv_nsec = (long)(*naps - YIELDS) * STEP_NS}, NULL);
}

#endif
