// The bytes of a view.
#ifndef PTO_TILE_RUNS_H
#define PTO_TILE_RUNS_H

#include "tile/view.h"

typedef struct {
  uintptr_t begin, end;
} Range;

static inline bool range_holds(Range outer, Range inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline bool range_meets(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

// `rows` runs of `length` bytes, `stride` apart.
typedef struct {
  uintptr_t begin, length, rows, stride;
} Patch;

static inline Patch patch_of(Range range) {
  return (Patch){range.begin, range.end - range.begin, 1, 0};
}

static inline Range patch_range(Patch patch) {
  return (Range){patch.begin, patch.begin + (patch.rows - 1) * patch.stride + patch.length};
}

static inline char *pointer_to(uintptr_t address) {
  return (char *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline char *patch_row(Patch patch, uintptr_t row) {
  return pointer_to(patch.begin + row * patch.stride);
}

// From the lowest byte of a view that is not empty to its highest, with strides of either sign.
// False if they are not all addresses.
bool view_range(const PtoView *view, Range *out_range);

// These visit the view's bytes in parts as large as its layout allows, in no particular order.
void view_patches(const PtoView *view, void (*visit)(void *context, Patch patch), void *context);
void view_runs(const PtoView *view, void (*visit)(void *context, Range run), void *context);

#endif
