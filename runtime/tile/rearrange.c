// Instructions that change where in a tile its elements are.
#include "tile/conv.h"
#include "tile/drain.h"
#include "tile/handlers.h"

#include <inttypes.h>

static void match_sizes(PtoStep *step, const PtoView *dst, PtoView *src) {
  pto_drain_plan(step, 0, 0, 0, dst->element, src, false);
}

// Copies `src` to the columns of `dst` from `col`.
static void copy_at(PtoCore *core, const PtoView *dst, int64_t col, const PtoView *src) {
  PtoView window = pto_view_window(dst, 0, col, src->rows, src->cols);
  pto_copy(core, &window, src, (PtoCast){0});
}

void pto_run_transpose(PtoStep *step) {
  if (pto_step_tile(step, 0)->type->is_conv || pto_step_tile(step, 1)->type->is_conv)
    return pto_conv_reorder(step);
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->cols, src->rows);
  pto_step_scratch(step, 2);
  match_sizes(step, dst, src);
  PtoView transposed = pto_view_transposed(src);
  if (pto_step_begin(step)) pto_move(step->core, dst, &transposed, (PtoCast){0});
}

// Each row says how much of it counts, in units of the size of the integer that says so.
static void concatenate_ragged(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE | PTO_SOME), *parts[2], *sizes[2];
  for (int i = 0; i < 2; i++) {
    parts[i] = pto_step_window(step, 1 + i, PTO_READ | PTO_SOME, 0, 0, dst->rows,
                               pto_step_tile(step, 1 + i)->valid_cols);
    sizes[i] = pto_step_window(step, 3 + i, PTO_READ, 0, 0, dst->rows, 1);
    pto_step_same_element(step, dst, parts[i]);
    pto_step_integers(step, sizes[i]);
  }
  PtoView totals = {0};
  if (step->operands[5]) {
    bool column = pto_step_tile(step, 5)->valid_rows > 1;
    totals =
        *pto_step_window(step, 5, PTO_WRITE, 0, 0, column ? dst->rows : 1, column ? 1 : dst->rows);
    if (!column) totals = pto_view_transposed(&totals);
  }
  if (!pto_step_begin(step)) return;
  for (int64_t r = 0; r < dst->rows; r++) {
    int64_t col = 0, total = 0;
    for (int i = 0; i < 2; i++) {
      int64_t size = pto_view_integer(sizes[i], r, 0),
              count = size * 8 / pto_bits(sizes[i]->element);
      if (count < 0 || count > parts[i]->cols) {
        pto_step_fault(step, "row %" PRId64 " asks for %" PRId64 " elements of %" PRId64, r, count,
                       parts[i]->cols);
        return;
      }
      for (int64_t c = 0; c < count && col < dst->cols; c++)
        pto_view_set(dst, r, col++, pto_view_get(parts[i], r, c));
      total += size;
    }
    if (totals.data) pto_view_set(&totals, r, 0, (uint64_t)total);
  }
}

void pto_run_concatenate(PtoStep *step) {
  if (step->operands[3]) return concatenate_ragged(step);
  int64_t rows = pto_step_tile(step, 0)->valid_rows;
  PtoView *a = pto_step_window(step, 1, PTO_READ, 0, 0, rows, pto_step_tile(step, 1)->valid_cols);
  PtoView *b = pto_step_window(step, 2, PTO_READ, 0, 0, rows, pto_step_tile(step, 2)->valid_cols);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, a->cols + b->cols);
  pto_step_same_element(step, dst, a);
  pto_step_same_element(step, dst, b);
  if (!pto_step_begin(step)) return;
  PtoView joined = pto_temporary(step->core, dst->element, dst->rows, dst->cols);
  if (pto_view_empty(&joined)) return;
  copy_at(step->core, &joined, 0, a);
  copy_at(step->core, &joined, a->cols, b);
  pto_copy(step->core, dst, &joined, (PtoCast){0});
}

// A row twice as long is seen as two halves, and as its even and odd elements.
void pto_run_interleave(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 0);
  bool two = step->operands[3], undoes = step->variant;
  int64_t rows = tile->valid_rows,
          cols = two ? tile->valid_cols : pto_step_tile(step, 2)->valid_cols / 2;
  PtoView *dst[2], *src[2];
  for (int i = 0; i < 2; i++) dst[i] = pto_step_window(step, i, PTO_WRITE, 0, 0, rows, cols);
  for (int i = 0; i < 2; i++) {
    src[i] = pto_step_window(step, two ? 2 + i : 2, PTO_READ, 0, two ? 0 : i * cols, rows, cols);
    pto_step_same_element(step, dst[i], src[i]);
  }
  pto_step_same_element(step, dst[0], dst[1]);
  if (!pto_step_begin(step)) return;
  PtoView whole = pto_temporary(step->core, dst[0]->element, rows, 2 * cols), parts[2][2];
  if (pto_view_empty(&whole)) return;
  for (int i = 0; i < 2; i++) {
    parts[0][i] = pto_view_every(&whole, i, 2);
    // Of an odd number of columns, both results begin with src0's, and src1's last is left out.
    parts[1][i] = pto_view_window(&whole, 0, i * (undoes ? cols : cols / 2 * 2), rows, cols);
    pto_copy(step->core, &parts[undoes][i], src[i], (PtoCast){0});
  }
  for (int i = 0; i < 2; i++) pto_copy(step->core, dst[i], &parts[!undoes][i], (PtoCast){0});
}

// In place, the chip touches only the padding. A load writes whole blocks, so the padding that
// shares a block with the last column is ordered as that column is. The first row is the model for
// the others, and is finished before them.
static void pad_in_place(PtoStep *step) {
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  int64_t rows = pto_step_tile(step, 1)->valid_rows, cols = pto_step_tile(step, 1)->valid_cols;
  int64_t top = rows > 0, right = type->cols - cols;
  PtoView *parts[] = {
      pto_step_window(step, 0, PTO_WRITE | PTO_AWAITED, 0, cols, top, right),
      pto_step_window(step, 0, PTO_WRITE, top, cols, rows - top, right),
      pto_step_window(step, 0, PTO_WRITE, rows, 0, type->rows - rows, type->cols),
  };
  if (cols * pto_bits(type->element) % 256)
    pto_step_window(step, 1, PTO_READ, 0, cols - 1, rows, 1);
  if (!pto_step_begin(step)) return;
  for (int i = 0; i < 3; i++) pto_fill(step->core, parts[i], pto_pad_bits(type));
}

// Copies the source's valid region, and pads all the rest of the destination.
void pto_run_pad(PtoStep *step) {
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  if (type->space != PTO_MAT && type->pad == PTO_PAD_NULL)
    pto_step_fault(step, "the destination's PadValue is Null");
  if (step->variant) return pad_in_place(step);
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, pto_max(type->rows, src->rows),
                                 pto_max(type->cols, src->cols));
  match_sizes(step, dst, src);
  if (!pto_step_begin(step)) return;
  PtoView data = pto_view_window(dst, 0, 0, src->rows, src->cols);
  PtoView right = pto_view_window(dst, 0, src->cols, src->rows, dst->cols - src->cols);
  PtoView below = pto_view_window(dst, src->rows, 0, dst->rows - src->rows, dst->cols);
  pto_move(step->core, &data, src, (PtoCast){0});
  pto_fill(step->core, &right, pto_pad_bits(type));
  pto_fill(step->core, &below, pto_pad_bits(type));
}
