// The bytes of a view.
#ifndef PTO_CHECK_RUNS_H
#define PTO_CHECK_RUNS_H

#include "tile/view.h"

typedef struct {
  uintptr_t begin, end;
} Range;

static inline bool range_holds(Range outer, Range inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline bool range_meets(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

// From the lowest byte of a view that is not empty to its highest, with strides of either sign.
// False if they are not all addresses.
bool view_range(const PtoView *view, Range *out_range);

// Visits the view's bytes in runs as long as its layout allows, in no particular order.
void view_runs(const PtoView *view, void (*visit)(void *context, Range run), void *context);

#endif
