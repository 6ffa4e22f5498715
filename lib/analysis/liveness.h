// When each tile without an address holds something of value, in the order of the text.
#ifndef PTO_ANALYSIS_LIVENESS_H
#define PTO_ANALYSIS_LIVENESS_H

#include "analysis/flow.h"

typedef struct Lifetime {
  Op alloc;
  int id; // its place in the list
  PtoSpace space;
  int64_t bytes;
  int first, last; // steps, both included; first > last for a tile that nothing uses
  unsigned pipes;  // a bit for each that touches it
  Pipe writer;     // the pipe of the first step that touches it
  // The tile that dies where this one is born, and whose very bytes it may take; or NULL.
  const struct Lifetime *in_place_of;
  // The innermost scf.for that makes the tile anew in each of its iterations; or NULL.
  const Step *loop;
  // A step that reads the tile as a loop's argument when the iteration has written it again; or
  // NULL.
  const Step *stale_read;
} Lifetime;

typedef struct {
  VEC(Lifetime *) tiles; // in the order of their allocs
  Lifetime **by_storage; // NULL for the storage of anything else
} Liveness;

Liveness liveness_analyse(const Flow *flow);

#endif
