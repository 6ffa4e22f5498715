// The bytes that a strided view touches.
#ifndef PTO_TASK_REGION_H
#define PTO_TASK_REGION_H

#include "ptoc/task.h"

typedef struct {
  int64_t stride, count;
} RegionAxis;

// A run of bytes, repeated along each axis. Axes rise by stride, and none only extends the run.
typedef struct {
  int64_t start, run;
  int64_t span; // from the first byte to just past the last; 0 for an empty region
  int rank;
  RegionAxis axes[PTO_MAX_RANK];
} Region;

Region region_of_tensor(const PtoTensor *tensor);
Region region_of_bytes(uint64_t start, uint64_t size);

// Exact if it needs no more than `effort` steps; otherwise true. Views that share their strides
// take a few steps, whatever their size.
bool region_overlaps(const Region *a, const Region *b, int64_t effort);

// True only if every byte of `inner` is in `outer`; may miss it when their strides differ.
bool region_covers(const Region *outer, const Region *inner);

#endif
