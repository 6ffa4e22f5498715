// Decides which flags and barriers a function needs. docs/internals/planning.md explains the
// method.
//
// A body of n steps has n + 1 gaps: gap i is just before step i. In a gap the flags are set first,
// then waited for, and the barriers come last. Both ends of a flag lie in one body, which is what
// balances it on every path.
#ifndef PTO_PASSES_ISA_SYNC_PLAN_H
#define PTO_PASSES_ISA_SYNC_PLAN_H

#include "analysis/flow.h"

typedef struct Flag {
  Pipe from, to;
  int set, wait; // gaps
  // How many iterations of the loop lie between the two. With any, the wait's gap comes first; the
  // flag has that many events, from `event` up, which iterations take in turn; and all of them are
  // set before the loop and waited for after it.
  int iterations;
  int event;
  int reserved; // events that instructions take for themselves; `event` counts from after them
  const Step *around; // an outer loop that it is set before and waited for after instead; or NULL
  struct Flag *next_set, *next_wait; // in the same gap
} Flag;

typedef struct {
  Flag *sets, *waits;
  unsigned barriers; // a bit for each pipe, or for PIPE_ALL
} Gap;

// Called for each body, innermost first. The gaps last until it returns.
typedef void SyncEmitter(const Body *body, const Gap *gaps, void *data);
void plan_sync(const Flow *flow, const Target *target, SyncEmitter *emit, void *data);

#endif
