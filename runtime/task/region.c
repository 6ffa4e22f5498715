#include "task/region.h"

Region region_of_bytes(uint64_t start, uint64_t size) {
  return (Region){.start = (int64_t)start, .run = (int64_t)size, .span = (int64_t)size};
}

static void insert_by_stride(RegionAxis *axes, int count, RegionAxis axis) {
  for (; count > 0 && axes[count - 1].stride > axis.stride; count--) axes[count] = axes[count - 1];
  axes[count] = axis;
}

Region region_of_tensor(const PtoTensor *tensor) {
  uint64_t element = pto_abi_dtype_size(tensor->dtype);
  Region region = region_of_bytes(tensor->address + tensor->offset * element, element);
  RegionAxis axes[PTO_MAX_RANK];
  int count = 0;
  for (uint32_t axis = tensor->rank; axis-- > 0;) {
    if (tensor->shape[axis] == 0) return region_of_bytes(tensor->address, 0);
    if (tensor->shape[axis] == 1 || tensor->strides[axis] == 0) continue;
    insert_by_stride(axes, count++,
                     (RegionAxis){(int64_t)(tensor->strides[axis] * element), tensor->shape[axis]});
  }
  for (int i = 0; i < count; i++) {
    RegionAxis *last = region.rank > 0 ? &region.axes[region.rank - 1] : NULL;
    region.span += (axes[i].count - 1) * axes[i].stride;
    if (!last && axes[i].stride <= region.run) region.run = region.span;
    else if (last && axes[i].stride == last->stride * last->count) last->count *= axes[i].count;
    else region.axes[region.rank++] = axes[i];
  }
  return region;
}

// The first `rank` axes of a region, placed at `start`.
typedef struct {
  const RegionAxis *axes;
  int rank;
  int64_t start, span;
} Part;

static Part whole(const Region *region) {
  return (Part){region->axes, region->rank, region->start, region->span};
}

// 0 for a single run.
static int64_t outer_stride(Part part) {
  return part.rank > 0 ? part.axes[part.rank - 1].stride : 0;
}

// Reads `part` as rows `stride` apart: leaves the first row in it and returns their number. A part
// with another outer stride is a single row.
static int64_t take_rows(Part *part, int64_t stride) {
  if (outer_stride(*part) != stride) return 1;
  int64_t count = part->axes[--part->rank].count;
  part->span -= (count - 1) * stride;
  return count;
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static bool parts_overlap(Part a, Part b, int64_t *effort) {
  if (a.start >= b.start + b.span || b.start >= a.start + a.span) return false;
  int64_t stride = outer_stride(a) > outer_stride(b) ? outer_stride(a) : outer_stride(b);
  if (stride == 0 || --*effort < 0) return true;
  int64_t a_rows = take_rows(&a, stride), b_rows = take_rows(&b, stride);

  // Whether row i of `a` meets row j of `b` depends only on i - j, and few differences come near.
  int64_t first = floor_divide(b.start - a.start - a.span, stride) + 1;
  if (first < 1 - b_rows) first = 1 - b_rows;
  a.start += first * stride;
  for (int64_t shift = first; shift < a_rows && a.start < b.start + b.span; shift++) {
    if (parts_overlap(a, b, effort)) return true;
    a.start += stride;
  }
  return false;
}

bool region_overlaps(const Region *a, const Region *b, int64_t effort) {
  return a->span > 0 && b->span > 0 && parts_overlap(whole(a), whole(b), &effort);
}

bool region_covers(const Region *outer, const Region *inner) {
  Part a = whole(outer), b = whole(inner);
  while (a.start <= b.start && b.start + b.span <= a.start + a.span) {
    int64_t stride = outer_stride(a);
    if (stride == 0) return true;
    int64_t row = (b.start - a.start) / stride;
    if (row + take_rows(&b, stride) > take_rows(&a, stride)) return false;
    a.start += row * stride;
  }
  return false;
}
