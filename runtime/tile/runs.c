#include "tile/runs.h"

typedef struct {
  int64_t count, stride;
} Dimension;

// Elements at `start` plus any multiples, below their counts, of the strides.
typedef struct {
  int64_t start;
  int rank;
  Dimension dimensions[2 * PTO_MAX_RANK];
} Lattice;

// Keeps strides positive and in order.
static void lattice_extend(Lattice *lattice, int64_t count, int64_t stride) {
  if (count == 1 || stride == 0) return;
  if (stride < 0) lattice->start -= (count - 1) * (stride = -stride);
  int at = lattice->rank++;
  for (; at > 0 && lattice->dimensions[at - 1].stride > stride; at--)
    lattice->dimensions[at] = lattice->dimensions[at - 1];
  lattice->dimensions[at] = (Dimension){count, stride};
}

// Extends a lattice by the most indices from `first` up to `end` that form one. Returns how many.
static int64_t lattice_take(Lattice *lattice, const PtoAxis *axis, int64_t first, int64_t end) {
  int64_t index = first + axis->origin, count = end - first, unit = 1;
  int d = 0;
  lattice->start += pto_axis_offset(axis, first);
  for (; d < axis->depth && index % axis->size[d] == 0 && count >= axis->size[d]; d++) {
    lattice_extend(lattice, axis->size[d], axis->stride[d]);
    index /= axis->size[d], count /= axis->size[d], unit *= axis->size[d];
  }
  if (d < axis->depth) count = pto_min(count, axis->size[d] - index % axis->size[d]);
  lattice_extend(lattice, count, axis->stride[d]);
  return count * unit;
}

typedef __int128 Wide;

// Adds the least and the greatest offset of an axis to `bounds`.
static void add_reach(const PtoAxis *axis, int64_t length, Wide bounds[2]) {
  if (axis->depth == 0) {
    bounds[axis->stride[0] > 0] += (Wide)(length - 1) * axis->stride[0];
    return;
  }
  Wide least = INT64_MAX, greatest = INT64_MIN;
  for (int64_t first = 0; first < length;) {
    Lattice lattice = {0};
    first += lattice_take(&lattice, axis, first, length);
    Wide last = lattice.start;
    for (int d = 0; d < lattice.rank; d++)
      last += (Wide)(lattice.dimensions[d].count - 1) * lattice.dimensions[d].stride;
    if (lattice.start < least) least = lattice.start;
    if (last > greatest) greatest = last;
  }
  bounds[0] += least, bounds[1] += greatest;
}

bool view_range(const PtoView *view, Range *out_range) {
  Wide bounds[2] = {view->start, (Wide)view->start + 1};
  add_reach(&view->down, view->rows, bounds);
  add_reach(&view->across, view->cols, bounds);
  if (bounds[0] < INT64_MIN || bounds[1] > INT64_MAX) return false;
  Wide begin = (uintptr_t)view->data + (bounds[0] * pto_bits(view->element) >> 3);
  Wide end = (uintptr_t)view->data + ((bounds[1] * pto_bits(view->element) + 7) >> 3);
  *out_range = (Range){(uintptr_t)begin, (uintptr_t)end};
  return begin >= 0 && end <= UINTPTR_MAX;
}

typedef struct {
  uintptr_t data;
  int64_t bits, length; // of an element; of a run, in elements
  Dimension rows;
  const Dimension *lowest; // of those that repeat a patch
  void (*visit)(void *context, Patch patch);
  void *context;
} Walk;

static void walk_below(const Walk *walk, const Dimension *above, int64_t start) {
  if (above == walk->lowest) {
    int64_t first = start * walk->bits >> 3, end = ((start + walk->length) * walk->bits + 7) >> 3;
    walk->visit(walk->context, (Patch){walk->data + (uintptr_t)first, (uintptr_t)(end - first),
                                       (uintptr_t)walk->rows.count,
                                       (uintptr_t)(walk->rows.stride * walk->bits >> 3)});
    return;
  }
  for (int64_t i = 0; i < above[-1].count; i++)
    walk_below(walk, above - 1, start + i * above[-1].stride);
}

void view_patches(const PtoView *view, void (*visit)(void *context, Patch patch), void *context) {
  int64_t size = pto_bits(view->element) / 8, length = view->cols * size,
          stride = view->down.stride[0] * size;
  if (size && !view->down.depth && !view->across.depth && view->across.stride[0] == 1 &&
      stride >= length && !pto_view_empty(view)) {
    Patch rows = {(uintptr_t)(view->data + view->start * size), (uintptr_t)length,
                  (uintptr_t)view->rows, (uintptr_t)stride};
    return visit(context,
                 stride == length ? patch_of(patch_range(rows)) : rows); // most views are so
  }
  for (int64_t row = 0; row < view->rows;) {
    Lattice rows;
    rows.start = view->start, rows.rank = 0;
    row += lattice_take(&rows, &view->down, row, view->rows);
    for (int64_t col = 0; col < view->cols;) {
      Lattice box = rows;
      col += lattice_take(&box, &view->across, col, view->cols);
      const Dimension *end = box.dimensions + box.rank;
      Walk walk = {(uintptr_t)view->data,
                   pto_bits(view->element),
                   1,
                   {1, 0},
                   box.dimensions,
                   visit,
                   context};
      for (; walk.lowest < end && walk.lowest->stride <= walk.length; walk.lowest++)
        walk.length += (walk.lowest->count - 1) * walk.lowest->stride;
      if (walk.lowest < end && walk.lowest->stride * walk.bits % 8 == 0) walk.rows = *walk.lowest++;
      walk_below(&walk, end, box.start);
    }
  }
}

typedef struct {
  void (*visit)(void *context, Range run);
  void *context;
} RunVisitor;

static void visit_rows(void *context, Patch patch) {
  const RunVisitor *visitor = context;
  for (; patch.rows--; patch.begin += patch.stride)
    visitor->visit(visitor->context, (Range){patch.begin, patch.begin + patch.length});
}

void view_runs(const PtoView *view, void (*visit)(void *context, Range run), void *context) {
  view_patches(view, visit_rows, &(RunVisitor){visit, context});
}
