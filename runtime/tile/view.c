#include "tile/view.h"

static void axis_init(PtoAxis *axis, int64_t stride) {
  axis->depth = 0;
  axis->origin = 0;
  axis->stride[0] = stride;
}

// Limits the top digit to `size` and adds one above it, unless that would change nothing.
static void axis_extend(PtoAxis *axis, int64_t size, int64_t stride) {
  int64_t *top = &axis->stride[axis->depth];
  if (size == 1) {
    *top = stride;
  } else if (*top * size != stride) {
    axis->size[axis->depth++] = size;
    top[1] = stride;
  }
}

PtoView pto_view_strided(void *data, PtoElement element, int64_t rows, int64_t cols,
                         int64_t row_stride, int64_t col_stride) {
  return (PtoView){
      data, element, rows, cols, 0, {.stride = {row_stride}}, {.stride = {col_stride}}};
}

void pto_view_init_tile(PtoView *view, const PtoTile *tile) {
  const PtoTileType *type = tile->type;
  view->data = tile->address;
  view->element = type->element;
  view->rows = type->rows;
  view->cols = type->cols;
  view->start = 0;
  if (type->box == PTO_BOX_NONE) {
    axis_init(&view->down, type->col_major ? 1 : type->cols);
    axis_init(&view->across, type->col_major ? type->rows : 1);
    return;
  }
  int64_t height = pto_min(type->box_rows, type->rows), width = type->box_cols;
  bool by_rows = type->box == PTO_BOX_ROW_MAJOR;
  axis_init(&view->down, by_rows ? width : 1);
  axis_init(&view->across, by_rows ? 1 : height);
  axis_extend(&view->down, height, height * (type->col_major ? width : type->cols));
  axis_extend(&view->across, width, width * (type->col_major ? type->rows : height));
}

// Builds an axis from a tensor's dimensions, named lowest first. Returns its length.
static int64_t axis_of_dimensions(PtoAxis *axis, const PtoGlobal *global, const char *dimensions) {
  int64_t length = 1, below = 1; // `below` is the length that the digits under the top one span
  axis_init(axis, 1);
  for (; *dimensions; dimensions++) {
    int d = *dimensions - '0', depth = axis->depth;
    if (global->extents[d] <= 0) return 0;
    if (global->extents[d] == 1) continue;
    axis_extend(axis, length / below, global->strides[d]);
    if (axis->depth > depth) below = length;
    length *= global->extents[d];
  }
  return length;
}

void pto_view_init_dimensions(PtoView *view, const PtoGlobal *global, const char *down,
                              const char *across) {
  view->data = global->address;
  view->element = global->element;
  view->start = 0;
  view->rows = axis_of_dimensions(&view->down, global, down);
  view->cols = axis_of_dimensions(&view->across, global, across);
}

bool pto_view_init_global(PtoView *view, const PtoGlobal *global) {
  // The rows of a feature map are its pixels, and the columns are its channels.
  static const char *const dimensions[PTO_LAYOUT_COUNT][2] = {
      [PTO_LAYOUT_ND] = {"3210", "4"},      [PTO_LAYOUT_DN] = {"3", "4210"},
      [PTO_LAYOUT_NZ] = {"32", "410"},      [PTO_LAYOUT_MX_A_ZZ] = {"310", "42"},
      [PTO_LAYOUT_MX_A_ND] = {"210", "43"}, [PTO_LAYOUT_MX_A_DN] = {"310", "42"},
      [PTO_LAYOUT_MX_B_NN] = {"42", "310"}, [PTO_LAYOUT_MX_B_ND] = {"42", "310"},
      [PTO_LAYOUT_MX_B_DN] = {"43", "210"}, [PTO_LAYOUT_NC1HWC0] = {"320", "41"},
      [PTO_LAYOUT_NHWC] = {"3210", "4"},    [PTO_LAYOUT_NCHW] = {"4310", "2"},
      [PTO_LAYOUT_NCDHW] = {"4320", "1"},
  };
  const char *const *axes = dimensions[global->format];
  // The chip takes only the strides of these, so some kernels give a plain matrix's shape.
  bool is_left = global->format == PTO_LAYOUT_MX_A_ND;
  PtoGlobal pairs;
  if ((is_left || global->format == PTO_LAYOUT_MX_B_DN) && global->extents[2] == 1 &&
      global->extents[3] > 1 && global->extents[4] > 2) {
    pairs = *global;
    pairs.extents[2] = global->extents[is_left ? 3 : 4];
    pairs.extents[3] = global->extents[is_left ? 4 : 3] / 2, pairs.extents[4] = 2;
    global = &pairs;
  }
  pto_view_init_dimensions(view, global, axes[0] ? axes[0] : "", axes[0] ? axes[1] : "");
  return axes[0];
}

static int64_t axis_advance(PtoAxis *axis, int64_t count) {
  if (axis->depth == 0) return count * axis->stride[0];
  axis->origin += count;
  return 0;
}

void pto_view_crop(PtoView *view, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  view->start += axis_advance(&view->down, row) + axis_advance(&view->across, col);
  view->rows = rows;
  view->cols = cols;
}

PtoView pto_view_window(const PtoView *view, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  PtoView window = *view;
  pto_view_crop(&window, row, col, rows, cols);
  return window;
}

PtoView pto_view_transposed(const PtoView *view) {
  return (PtoView){view->data,  view->element, view->cols, view->rows,
                   view->start, view->across,  view->down};
}

// The `period` indices must lie within one run.
static int64_t axis_repeat(PtoAxis *axis, int64_t period) {
  int64_t start = pto_axis_offset(axis, 0);
  axis_init(axis, axis->stride[0]);
  axis_extend(axis, period, 0);
  return start;
}

PtoView pto_view_repeated(const PtoView *view, int64_t rows, int64_t cols) {
  PtoView result = *view;
  if (view->rows < rows) result.start += axis_repeat(&result.down, view->rows);
  if (view->cols < cols) result.start += axis_repeat(&result.across, view->cols);
  result.rows = rows;
  result.cols = cols;
  return result;
}

PtoView pto_view_every(const PtoView *view, int64_t first, int64_t period) {
  PtoView result =
      pto_view_window(view, 0, first, view->rows, (view->cols - first + period - 1) / period);
  result.across.stride[0] *= period;
  return result;
}

PtoView pto_view_stretched(const PtoView *view, int64_t times, int64_t cols) {
  PtoView result = *view;
  result.across = (PtoAxis){.depth = 1, .size = {times}, .stride = {0, view->across.stride[0]}};
  result.cols = cols;
  return result;
}

void pto_view_span(const PtoView *view, char **out_begin, char **out_end) {
  int64_t last = pto_view_offset(view, view->rows - 1, view->cols - 1);
  *out_begin = pto_view_address(view, pto_view_offset(view, 0, 0));
  *out_end = view->data + ((last + 1) * pto_bits(view->element) + 7) / 8;
}
