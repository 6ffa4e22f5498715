// A rectangle of elements in any layout: what an instruction reads or writes.
#ifndef PTO_TILE_VIEW_H
#define PTO_TILE_VIEW_H

#include "tile/number.h"

// Turns an index into an offset in elements. The index is a number of mixed radix: digit d, counted
// from the lowest, is below size[d] and weighs stride[d]. The top digit, `depth`, has no limit.
typedef struct {
  int depth;
  int64_t origin; // added to the index first; always 0 when depth is
  int64_t size[PTO_MAX_RANK - 1], stride[PTO_MAX_RANK];
} PtoAxis;

// Element (r, c) lies `start + offset(down, r) + offset(across, c)` elements from `data`.
typedef struct {
  char *data;
  PtoElement element;
  int64_t rows, cols, start;
  PtoAxis down, across;
} PtoView;

static inline int64_t pto_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pto_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t pto_round_up(int64_t n, int64_t unit) { return (n + unit - 1) / unit * unit; }

static inline int64_t pto_axis_offset(const PtoAxis *axis, int64_t index) {
  int64_t offset = 0;
  index += axis->origin;
  for (int d = 0; d < axis->depth; index /= axis->size[d++])
    offset += index % axis->size[d] * axis->stride[d];
  return offset + index * axis->stride[axis->depth];
}

// How many indices from `index` up to `end` lie stride[0] apart.
static inline int64_t pto_axis_run(const PtoAxis *axis, int64_t index, int64_t end) {
  if (axis->depth == 0) return end - index;
  return pto_min(end - index, axis->size[0] - (index + axis->origin) % axis->size[0]);
}

static inline int64_t pto_view_offset(const PtoView *view, int64_t row, int64_t col) {
  return view->start + pto_axis_offset(&view->down, row) + pto_axis_offset(&view->across, col);
}

static inline char *pto_view_address(const PtoView *view, int64_t offset) {
  return view->data + (offset * pto_bits(view->element) >> 3);
}

static inline bool pto_view_empty(const PtoView *view) { return !view->rows || !view->cols; }

static inline uint64_t pto_view_get(const PtoView *view, int64_t row, int64_t col) {
  return pto_bits_load(view->element, view->data, pto_view_offset(view, row, col));
}

static inline double pto_view_real(const PtoView *view, int64_t row, int64_t col) {
  return pto_element_decode(view->element, pto_view_get(view, row, col));
}

static inline int64_t pto_view_integer(const PtoView *view, int64_t row, int64_t col) {
  return pto_bits_to_integer(view->element, pto_view_get(view, row, col));
}

static inline void pto_view_set(const PtoView *view, int64_t row, int64_t col, uint64_t bits) {
  pto_bits_store(view->element, view->data, pto_view_offset(view, row, col), bits);
}

// Strides count elements. A stride of 0 repeats a row, a column or a single value.
PtoView pto_view_strided(void *data, PtoElement element, int64_t rows, int64_t cols,
                         int64_t row_stride, int64_t col_stride);

// Views the whole tile, whatever its valid region.
void pto_view_init_tile(PtoView *view, const PtoTile *tile);

// Views a global tensor as a matrix. False if its layout has no such meaning.
bool pto_view_init_global(PtoView *view, const PtoGlobal *global);

// The same, naming the dimensions that make up each axis by their digits, lowest first.
void pto_view_init_dimensions(PtoView *view, const PtoGlobal *global, const char *down,
                              const char *across);

// Narrows a view to a window, which the caller has checked.
void pto_view_crop(PtoView *view, int64_t row, int64_t col, int64_t rows, int64_t cols);
PtoView pto_view_window(const PtoView *view, int64_t row, int64_t col, int64_t rows, int64_t cols);
PtoView pto_view_transposed(const PtoView *view);

// Repeats a single row or column, or a few of them in turn, to fill a larger shape.
PtoView pto_view_repeated(const PtoView *view, int64_t rows, int64_t cols);

// Every `period`th column of a view without boxes, from `first`.
PtoView pto_view_every(const PtoView *view, int64_t first, int64_t period);

// Repeats each column of a view without boxes `times` in a row, up to `cols` in all.
PtoView pto_view_stretched(const PtoView *view, int64_t times, int64_t cols);

// The bytes from a tile view's first element to its last.
void pto_view_span(const PtoView *view, char **out_begin, char **out_end);

#endif
