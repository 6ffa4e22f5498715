// The routines that work along axes: copies and transposes; and of f32 or i32, scans, folds down
// columns, and sorts.
#include "tile/routine.h"

#define INLINE static inline __attribute__((always_inline))

void pto_routine_copy(const PtoRoutine *given) {
  PtoRoutine r = *given;
  PtoGlobal *src = &r.tensors[1];
  int first = pto_routine_axis(&r);
  r.options[0] = r.options[1];
  int second = pto_routine_axis(&r);
  src->extents[first] = given->tensors[1].extents[second],
  src->strides[first] = given->tensors[1].strides[second];
  src->extents[second] = given->tensors[1].extents[first],
  src->strides[second] = given->tensors[1].strides[first];
  pto_routine_expects(
      &r, r.tensors[0].element == src->element && pto_routine_fits(src, &r.tensors[0], -1, false),
      "tensors that agree");
  if (!pto_step_begin(r.step)) return;
  int row = first == PTO_LAST_AXIS ? second : second == PTO_LAST_AXIS ? first : PTO_LAST_AXIS;
  for (PtoPlanes planes = pto_planes(&r, 0, row); pto_planes_next(&planes);)
    pto_copy(r.step->core, &planes.at[0], &planes.at[1], (PtoCast){0});
}

static bool begin(const PtoRoutine *r, PtoElement result, int except) {
  PtoElement element = r->tensors[1].element;
  if (element != PTO_F32 && element != PTO_I32) pto_step_refuse(r->step, element);
  if (r->tensors[0].element != result) pto_step_refuse(r->step, r->tensors[0].element);
  pto_routine_expects(r, pto_routine_fits(&r->tensors[0], &r->tensors[1], except, false),
                      "shapes that agree");
  return pto_step_begin(r->step);
}

typedef union {
  float real;
  uint32_t bits;
} Element;

INLINE Element joined(bool integers, bool multiplies, Element a, Element b) {
  if (integers) return (Element){.bits = multiplies ? a.bits * b.bits : a.bits + b.bits};
  return (Element){multiplies ? a.real * b.real : a.real + b.real};
}

// Each row is taken in order, as a chip takes it. Several keep step, to hide an addition's latency.
// Past the last row, the others repeat it.
INLINE void scan_rows(bool integers, bool multiplies, PtoRows dst, PtoRows src, int64_t rows,
                      int64_t cols) {
  enum { TOGETHER = 4 };
  for (int64_t first = 0; first < rows; first += TOGETHER) {
    Element totals[TOGETHER], *to[TOGETHER], *from[TOGETHER];
    for (int i = 0; i < TOGETHER; i++) {
      totals[i].bits = pto_fold_start(multiplies ? PTO_FN_MUL : PTO_FN_ADD, integers, 0);
      to[i] = pto_row(dst, pto_min(first + i, rows - 1)),
      from[i] = pto_row(src, pto_min(first + i, rows - 1));
    }
    for (int64_t col = 0; col < cols; col++) {
      for (int i = 0; i < TOGETHER; i++)
        totals[i] = joined(integers, multiplies, totals[i], from[i][col]);
      for (int i = 0; i < TOGETHER; i++) to[i][col] = totals[i];
    }
  }
}

static void scan_columns(const PtoKernels *kernels, PtoFunction f, PtoRows dst, PtoRows src,
                         int64_t rows, int64_t cols) {
  uint32_t start = pto_fold_start(f, dst.element == PTO_I32, 0);
  PtoRows before = {(char *)&start, .element = dst.element, .splat = true};
  kernels->map(f, &dst, &before, &src, 1, cols);
  before = dst, dst.data += dst.stride, src.data += src.stride;
  kernels->map(f, &dst, &before, &src, rows - 1, cols);
}

void pto_routine_scan(const PtoRoutine *r) {
  int axis = pto_routine_axis(r);
  PtoFunction f = pto_routine_join(r);
  bool integers = r->tensors[1].element == PTO_I32, multiplies = f == PTO_FN_MUL;
  pto_routine_expects(r, multiplies || f == PTO_FN_ADD, "a sum or a product");
  if (!begin(r, r->tensors[1].element, -1)) return;
  for (PtoPlanes planes = pto_planes(r, 0, axis); pto_planes_next(&planes);) {
    PtoRows dst = pto_view_rows(&planes.at[0]), src = pto_view_rows(&planes.at[1]);
    int64_t rows = planes.at[0].rows, cols = planes.at[0].cols;
    if (axis != PTO_LAST_AXIS) scan_columns(r->step->core->kernels, f, dst, src, rows, cols);
    else if (integers && multiplies) scan_rows(true, true, dst, src, rows, cols);
    else if (integers) scan_rows(true, false, dst, src, rows, cols);
    else if (multiplies) scan_rows(false, true, dst, src, rows, cols);
    else scan_rows(false, false, dst, src, rows, cols);
  }
}

// A band of rows is folded by itself first, which keeps a long sum's error small.
void pto_routine_fold(const PtoRoutine *r) {
  enum { BAND = 64 };
  PtoCore *core = r->step->core;
  PtoElement element = r->tensors[1].element;
  int axis = pto_routine_axis(r);
  PtoFunction f = pto_routine_join(r);
  pto_routine_expects(r, axis != PTO_LAST_AXIS && r->tensors[0].extents[axis] == 1,
                      "one row of results");
  if (!begin(r, element, axis)) return;
  PtoView part = pto_temporary(core, element, 1, r->tensors[0].extents[PTO_LAST_AXIS]);
  for (PtoPlanes planes = pto_planes(r, 0, axis); pto_planes_next(&planes);) {
    const PtoView *total = &planes.at[0], *src = &planes.at[1];
    if (!src->rows) pto_fill(core, total, pto_fold_start(f, element == PTO_I32, 0));
    for (int64_t row = 0; row < src->rows; row += BAND) {
      PtoRows to = pto_view_rows(row ? &part : total), from = pto_view_rows(src);
      to.stride = 0, from.data = pto_row(from, row);
      memmove(to.data, from.data, (size_t)src->cols * sizeof(Element));
      from.data += from.stride;
      core->kernels->map(f, &to, &to, &from, pto_min(BAND, src->rows - row) - 1, src->cols);
      if (row) pto_map(core, f, total, total, &part);
    }
  }
}

void pto_routine_argsort(const PtoRoutine *r) {
  PtoCore *core = r->step->core;
  PtoSort sort = {.count = r->tensors[1].extents[PTO_LAST_AXIS],
                  r->tensors[0].extents[PTO_LAST_AXIS],
                  r->tensors[1].element == PTO_I32,
                  r->options[0]};
  pto_routine_expects(r, sort.wanted <= sort.count && sort.count <= INT32_MAX,
                      "a key for each position");
  if (!begin(r, PTO_I32, PTO_LAST_AXIS)) return;
  sort.spare = pto_core_scratch(core, (size_t)pto_sort_spare(sort.count) * sizeof *sort.spare);
  for (PtoPlanes planes = pto_planes(r, 0, PTO_LAST_AXIS); pto_planes_next(&planes);) {
    for (int64_t row = 0; row < planes.at[0].rows; row++) {
      sort.positions = pto_row(pto_view_rows(&planes.at[0]), row);
      sort.keys = pto_row(pto_view_rows(&planes.at[1]), row);
      core->kernels->sort(&sort);
    }
  }
}
