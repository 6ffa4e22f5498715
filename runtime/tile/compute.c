#include "tile/compute.h"

#include <pthread.h>

PtoView pto_temporary(PtoCore *core, PtoElement element, int64_t rows, int64_t cols) {
  void *data = pto_core_scratch(core, (size_t)(rows * cols * pto_bits(element) + 7) / 8);
  return pto_view_strided(data, element, data ? rows : 0, data ? cols : 0, cols, 1);
}

PtoView pto_temporary_copy(PtoCore *core, PtoElement element, const PtoView *src) {
  PtoView copy = pto_temporary(core, element, src->rows, src->cols);
  pto_copy(core, &copy, src, (PtoCast){0});
  return copy;
}

bool pto_view_as_panels(const PtoView *view, PtoPanels *out) {
  const PtoAxis *across = &view->across;
  if (pto_bits(view->element) != 32 || view->down.depth > 0 || across->stride[0] != 1) return false;
  if (across->depth > 1 || (across->depth && across->size[0] != PTO_PANEL) ||
      across->origin % PTO_PANEL)
    return false;
  *out = (PtoPanels){(float *)view->data + pto_view_offset(view, 0, 0), view->down.stride[0],
                     across->depth ? across->stride[1] : PTO_PANEL};
  return true;
}

// Copying

enum { BAND = 32 }; // rows: whole boxes of any element type

// Part of a view in which both strides are constant.
typedef struct {
  const PtoView *view;
  int64_t offset, down, across;
} Patch;

static PtoRows patch_rows(Patch patch, int64_t stride) {
  const PtoView *view = patch.view;
  return (PtoRows){pto_view_address(view, patch.offset), stride * pto_bits(view->element) >> 3,
                   view->element, false, NULL};
}

static Patch patch_transposed(Patch patch) {
  return (Patch){patch.view, patch.offset, patch.across, patch.down};
}

// Elements of `size` bytes that only move.
__attribute__((always_inline)) static inline void
move_one_by_one(Patch dst, Patch src, int64_t rows, int64_t cols, int64_t size) {
  for (int64_t r = 0; r < rows; r++) {
    char *to = dst.view->data + (dst.offset + r * dst.down) * size;
    const char *from = src.view->data + (src.offset + r * src.down) * size;
    for (int64_t c = 0; c < cols; c++)
      memmove(to + c * dst.across * size, from + c * src.across * size, (size_t)size);
  }
}

static void copy_one_by_one(Patch dst, Patch src, int64_t rows, int64_t cols, PtoCast cast) {
  PtoElement to = dst.view->element, from = src.view->element;
  if (to == from && pto_bits(to) == 32) return move_one_by_one(dst, src, rows, cols, 4);
  if (to == from && pto_bits(to) == 16) return move_one_by_one(dst, src, rows, cols, 2);
  for (int64_t r = 0; r < rows; r++) {
    for (int64_t c = 0; c < cols; c++) {
      uint64_t bits =
          pto_bits_load(from, src.view->data, src.offset + r * src.down + c * src.across);
      pto_bits_store(to, dst.view->data, dst.offset + r * dst.down + c * dst.across,
                     pto_bits_convert(to, from, bits, cast));
    }
  }
}

static void copy_patch(const PtoKernels *kernels, Patch dst, Patch src, int64_t rows, int64_t cols,
                       PtoCast cast, bool stream) {
  bool columns_adjoin = src.down == 1 && rows > 1 && (src.across > 1 || cols == 1);
  if (columns_adjoin && (cols > 1 || dst.down == 1)) {
    int64_t length = rows;
    dst = patch_transposed(dst), src = patch_transposed(src), rows = cols, cols = length;
  }
  if (cols == 1) dst.across = src.across = 1;
  bool whole_bytes = pto_bits(dst.view->element) >= 8 && pto_bits(src.view->element) >= 8;
  if (whole_bytes && src.across == 0 && dst.across == 1 && dst.view->element == src.view->element) {
    PtoRows to = patch_rows(dst, dst.down), from = patch_rows(src, src.down);
    kernels->spread(&to, &from, rows, cols);
    return;
  }
  if (whole_bytes && src.across == 1 && dst.across == 1) {
    if (dst.down == cols && src.down == cols) cols *= rows, rows = 1;
    PtoRows to = patch_rows(dst, dst.down), from = patch_rows(src, src.down);
    if (stream) kernels->stream(&to, &from, rows, cols * pto_bits(to.element) / 8);
    else kernels->convert(&to, &from, rows, cols, cast);
  } else if (whole_bytes && src.across == 1 && dst.down == 1) {
    PtoRows to = patch_rows(dst, dst.across), from = patch_rows(src, src.down);
    kernels->transpose(&to, &from, rows, cols, cast);
  } else {
    copy_one_by_one(dst, src, rows, cols, cast);
  }
}

static int64_t common_run(const PtoAxis *a, const PtoAxis *b, int64_t index, int64_t end) {
  return pto_min(pto_axis_run(a, index, end), pto_axis_run(b, index, end));
}

// Whether the runs of an axis, of which one `length` long starts here, are evenly spaced.
static bool has_even_runs(const PtoAxis *axis, int64_t length) {
  return axis->depth == 0 || (axis->depth == 1 && axis->size[0] == length);
}

static ptrdiff_t bytes_between_runs(const PtoView *view, int64_t length) {
  const PtoAxis *axis = &view->across;
  return (axis->depth ? axis->stride[1] : axis->stride[0] * length) * pto_bits(view->element) >> 3;
}

// Copies `count` patches that follow each other along the rows, if the kernels have a loop for it.
static bool copy_boxes(const PtoKernels *kernels, Patch dst, Patch src, int64_t rows, int64_t cols,
                       int64_t count) {
  bool transposed = dst.across != 1;
  if (src.across != 1 || (transposed && dst.down != 1) || pto_bits(src.view->element) < 8 ||
      !has_even_runs(&dst.view->across, cols) || !has_even_runs(&src.view->across, cols))
    return false;
  PtoBoxes boxes = {patch_rows(dst, transposed ? dst.across : dst.down),
                    patch_rows(src, src.down),
                    bytes_between_runs(dst.view, cols),
                    bytes_between_runs(src.view, cols),
                    rows,
                    cols,
                    count,
                    transposed};
  return kernels->boxes(&boxes);
}

static void copy_patches(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast,
                         bool stream) {
  Patch to = {dst, 0, dst->down.stride[0], dst->across.stride[0]};
  Patch from = {src, 0, src->down.stride[0], src->across.stride[0]};
  // Columns of boxes are taken a band of rows at a time, unless each is one run on both sides.
  int64_t first = common_run(&dst->across, &src->across, 0, dst->cols);
  bool banded = first < dst->cols && !cast.saturate &&
                (to.down != first || from.down != first || dst->down.depth || src->down.depth);
  for (int64_t r = 0, rows; r < dst->rows; r += rows) {
    rows = common_run(&dst->down, &src->down, r, banded ? pto_min(r + BAND, dst->rows) : dst->rows);
    int64_t to_row = dst->start + pto_axis_offset(&dst->down, r);
    int64_t from_row = src->start + pto_axis_offset(&src->down, r);
    for (int64_t c = 0, cols; c < dst->cols; c += cols) {
      cols = common_run(&dst->across, &src->across, c, dst->cols);
      to.offset = to_row + pto_axis_offset(&dst->across, c);
      from.offset = from_row + pto_axis_offset(&src->across, c);
      int64_t count = banded ? (dst->cols - c) / cols : 0;
      if (count && copy_boxes(core->kernels, to, from, rows, cols, count)) cols *= count;
      else copy_patch(core->kernels, to, from, rows, cols, cast, stream);
    }
  }
}

static void copy(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast, bool stream) {
  if (pto_view_empty(dst) || pto_view_empty(src)) return;
  PtoPanels panels;
  if (dst->across.depth && dst->element == PTO_F32 && !cast.saturate && src->element != PTO_I8 &&
      pto_is_plain_factor(src->element) && pto_view_is_rows(src, src->element) &&
      pto_view_as_panels(dst, &panels)) {
    PtoRows rows = pto_view_rows(src);
    core->kernels->pack(PTO_LANE_F32, &panels, &rows, dst->rows, dst->cols);
  } else if (src->down.stride[0] == 1 && src->across.stride[0] > 1 &&
             (dst->down.depth || src->down.depth)) {
    PtoView to = pto_view_transposed(dst), from = pto_view_transposed(src);
    copy_patches(core, &to, &from, cast, stream);
  } else {
    copy_patches(core, dst, src, cast, stream);
  }
}

void pto_copy(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast) {
  copy(core, dst, src, cast, false);
}

void pto_copy_out(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast) {
  copy(core, dst, src, cast, pto_core_streams(core, dst->data) && dst->element == src->element);
}

bool pto_views_overlap(const PtoView *a, const PtoView *b) {
  char *a_begin, *a_end, *b_begin, *b_end;
  pto_view_span(a, &a_begin, &a_end);
  pto_view_span(b, &b_begin, &b_end);
  return a_begin < b_end && b_begin < a_end;
}

void pto_move(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast) {
  if (pto_view_empty(dst) || pto_view_empty(src)) return;
  if (pto_views_overlap(dst, src)) {
    PtoView saved = pto_temporary_copy(core, src->element, src);
    pto_copy(core, dst, &saved, cast);
    core->scratch_used--;
  } else {
    pto_copy(core, dst, src, cast);
  }
}

void pto_fill(PtoCore *core, const PtoView *dst, uint64_t bits) {
  PtoView value = pto_view_strided(&bits, dst->element, dst->rows, dst->cols, 0, 0);
  if (dst->down.stride[0] == 1 && dst->across.stride[0] != 1) {
    PtoView flipped = pto_view_transposed(dst);
    pto_copy(core, &flipped, &value, (PtoCast){0});
  } else {
    pto_copy(core, dst, &value, (PtoCast){0});
  }
}

PtoView pto_constant(uint64_t *storage, PtoElement element, PtoScalar value, int64_t rows,
                     int64_t cols) {
  pto_bits_store(element, storage, 0, pto_bits_from_scalar(element, value));
  return pto_view_strided(storage, element, rows, cols, 0, 0);
}

// Arithmetic

static bool repeats(const PtoAxis *axis) { return axis->depth == 0 && axis->stride[0] == 0; }

// What repeats is converted only once.
PtoRows pto_source_rows(PtoCore *core, const PtoView *view, PtoElement element) {
  bool one_row = repeats(&view->down), one_col = repeats(&view->across);
  if (pto_view_is_rows(view, element)) return pto_view_rows(view);
  if (one_col && view->element == element && view->down.depth == 0) {
    PtoRows rows = pto_view_rows(view);
    rows.splat = true;
    return rows;
  }
  PtoView distinct =
      pto_view_window(view, 0, 0, one_row ? 1 : view->rows, one_col ? 1 : view->cols);
  if (!pto_view_is_rows(&distinct, element))
    distinct = pto_temporary_copy(core, element, &distinct);
  PtoRows rows = pto_view_rows(&distinct);
  if (one_row) rows.stride = 0;
  rows.splat = one_col;
  return rows;
}

static bool is_dense(PtoRows rows, int64_t cols) {
  return rows.stride == (rows.splat ? 0 : cols * pto_bits(rows.element) / 8);
}

static bool is_column_major(const PtoView *view) {
  return view->down.depth == 0 && view->down.stride[0] == 1 && view->across.stride[0] > 1;
}

// A bitwise function of narrow elements takes them four bytes at a time.
static bool map_as_words(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *a,
                         const PtoView *b) {
  const PtoView *views[] = {dst, a, b};
  PtoRows rows[3];
  int64_t bits = dst->cols * pto_bits(dst->element);
  if ((f != PTO_FN_AND && f != PTO_FN_OR && f != PTO_FN_XOR && f != PTO_FN_NOT) || bits % 32)
    return false;
  for (int i = 0; i < 3; i++) {
    rows[i] = pto_view_rows(views[i]), rows[i].element = PTO_I32;
    if (!pto_view_is_rows(views[i], dst->element) || pto_bits(dst->element) < 8 ||
        ((uintptr_t)rows[i].data | (uintptr_t)rows[i].stride) % sizeof(int32_t))
      return false;
  }
  core->kernels->map(f, &rows[0], &rows[1], &rows[2], dst->rows, bits / 32);
  return true;
}

void pto_map(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *a, const PtoView *b) {
  if (pto_view_empty(dst) || pto_core_failed(core)) return;
  if (f == PTO_FN_EXPDIF && dst->element != PTO_F32) { // the difference is rounded too
    pto_map(core, PTO_FN_SUB, dst, a, b);
    return pto_map(core, PTO_FN_EXP, dst, dst, dst);
  }
  PtoView flipped[3];
  if (is_column_major(dst)) {
    flipped[0] = pto_view_transposed(dst), dst = &flipped[0];
    flipped[1] = pto_view_transposed(a), a = &flipped[1];
    flipped[2] = pto_view_transposed(b), b = &flipped[2];
  }
  int mark = core->scratch_used;
  PtoElement element = pto_working_element(pto_is_integer(a->element) ? b->element : a->element);
  if (a->element == dst->element && b->element == dst->element) {
    if (map_as_words(core, f, dst, a, b)) return;
    element = pto_wrapping_element(dst->element);
  }
  PtoRows x = pto_source_rows(core, a, element);
  PtoRows y = pto_function_is_unary(f) ? x : pto_source_rows(core, b, element);
  bool direct = pto_view_is_rows(dst, element);
  PtoView result = direct ? *dst : pto_temporary(core, element, dst->rows, dst->cols);
  if (pto_core_failed(core)) return;

  PtoRows z = pto_view_rows(&result);
  int64_t rows = dst->rows, cols = dst->cols;
  if (is_dense(x, cols) && is_dense(y, cols) && is_dense(z, cols)) cols *= rows, rows = 1;
  if (pto_function_is_exponential(f)) z.ahead = core->next_load, core->next_load = NULL;
  core->kernels->map(f, &z, &x, &y, rows, cols);
  if (!direct) pto_copy(core, dst, &result, (PtoCast){0});
  core->scratch_used = mark;
}

void pto_update_atomically(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  pto_map(core, f, dst, dst, src);
  pthread_mutex_unlock(&lock);
}

void pto_fold_rows(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src) {
  if (pto_view_empty(src) || pto_core_failed(core)) return;
  PtoElement element = pto_wrapping_element(src->element);
  PtoRows from = pto_source_rows(core, src, element);
  bool direct = pto_view_is_rows(dst, element) && src->rows == 1; // or it might cover later rows
  PtoView result = direct ? *dst : pto_temporary(core, element, src->rows, 1);
  if (pto_core_failed(core)) return;
  PtoRows to = pto_view_rows(&result);
  core->kernels->fold(f, &to, &from, src->rows, src->cols);
  if (!direct) pto_copy(core, dst, &result, (PtoCast){0});
}

void pto_fold_cols(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src) {
  if (pto_view_empty(src) || pto_core_failed(core)) return;
  PtoElement element = pto_wrapping_element(src->element);
  PtoRows rest = pto_source_rows(core, src, element);
  PtoView first = pto_view_window(src, 0, 0, 1, src->cols);
  PtoView result = pto_temporary_copy(core, element, &first);
  if (pto_core_failed(core)) return;
  PtoRows total = pto_view_rows(&result);
  total.stride = 0;
  rest.data += rest.stride;
  core->kernels->map(f, &total, &total, &rest, src->rows - 1, src->cols);
  pto_copy(core, dst, &result, (PtoCast){0});
}
