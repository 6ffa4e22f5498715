// Instructions that move data between global memory and tiles, and between tiles.
#include "ptoc/block.h"
#include "tile/conv.h"
#include "tile/drain.h"
#include "tile/handlers.h"

#include <inttypes.h>

static int space_of(PtoStep *step, int index) { return pto_step_tile(step, index)->type->space; }

static PtoDrain plan(PtoStep *step, const PtoView *dst, PtoView *src, bool converts) {
  const int64_t *options = step->call->options;
  return pto_drain_plan(step, (int)options[0], (uint64_t)options[1], 2, dst->element, src,
                        converts);
}

// The chip writes whole blocks of 32 bytes when a tile has a pad value, or is boxed on the way.
static PtoView *padded_window(PtoStep *step, const PtoTileType *type, int64_t rows, int64_t cols) {
  bool boxes = type->space == PTO_MAT && type->box &&
               type->box_rows * type->box_cols * pto_bits(type->element) == 4096;
  if (type->pad != PTO_PAD_NULL || boxes) {
    int64_t block = 256 / pto_bits(type->element);
    if (type->box ? type->box == PTO_BOX_COL_MAJOR : type->col_major)
      rows = pto_min(pto_round_up(rows, block), type->rows);
    else cols = pto_min(pto_round_up(cols, block), type->cols);
  }
  return pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, cols);
}

// On the cpu target, and for a host program's own checks, every space does.
static bool reaches_global(const PtoStep *step, const PtoTile *tile) {
  return pto_chips[tile->type->chip].is_host || step->core->hosted;
}

// The part of a global tensor that a tile's valid region meets. a2a3 steps from the end of one row
// to the next by the tensor's own gap, so rows that are shorter than the tensor's close up.
static PtoView *global_window(PtoStep *step, int index, int role, const PtoTile *tile) {
  const PtoGlobal *global = step->operands[index];
  const PtoTileType *type = tile->type;
  PtoView *view = pto_step_global(step, index, role, tile->valid_rows, tile->valid_cols);
  if (type->has_rules && type->chip == PTO_CHIP_A2A3 && type->space == PTO_VEC && !type->box &&
      !type->col_major && global->format == PTO_LAYOUT_ND && view->rows > 1 &&
      global->extents[3] >= view->rows && view->cols == tile->valid_cols)
    view->down.stride[0] -= global->extents[4] - view->cols;
  return view;
}

void pto_run_load(PtoStep *step) {
  if (!pto_core_failed(step->core)) pto_block_poll();
  const PtoTile *tile = pto_step_tile(step, 0);
  if (tile->type->is_conv) return pto_conv_transfer(step, 0, 1);
  PtoView *src = global_window(step, 1, PTO_READ, tile);
  PtoView *dst = padded_window(step, tile->type, src->rows, src->cols);
  if (step->call->opcode == PTO_OP_TPREFETCH && tile->type->has_rules && src->rows > 1 &&
      src->cols != tile->type->cols)
    step->accesses[step->access_count - 1].role = PTO_SCRATCH; // a chip packs short rows together
  int space = tile->type->space;
  if (space != PTO_VEC && space != PTO_MAT && !reaches_global(step, tile))
    pto_step_fault(step, "cannot load the %s space from global memory", pto_space_name(space));
  plan(step, dst, src, pto_chips[tile->type->chip].is_host && space != PTO_VEC);
  if (!pto_step_begin(step) || pto_view_empty(src)) return;

  PtoView data = pto_view_window(dst, 0, 0, src->rows, src->cols);
  pto_copy(step->core, &data, src, (PtoCast){0});
  if (pto_view_is_rows(src, dst->element) && (src->rows == 1 || src->down.stride[0] == src->cols))
    step->core->next_load = pto_view_address(src, src->rows * src->cols);
  if (dst->rows == src->rows && dst->cols == src->cols) return;
  int64_t row = dst->rows > src->rows ? src->rows : 0, col = row ? 0 : src->cols;
  PtoView padding = pto_view_window(dst, row, col, dst->rows - row, dst->cols - col);
  pto_fill(step->core, &padding, pto_pad_bits(tile->type));
}

void pto_run_store(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 1);
  if (tile->type->is_conv) return pto_conv_transfer(step, 1, 0);
  bool adds = step->call->options[0] & PTO_MOVE_ADD;
  PtoView *dst = global_window(step, 0, adds ? PTO_UPDATE : PTO_WRITE, tile);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, dst->rows, dst->cols);
  int space = tile->type->space;
  if (space != PTO_VEC && space != PTO_MAT && space != PTO_ACC && !reaches_global(step, tile))
    pto_step_fault(step, "cannot store the %s space to global memory", pto_space_name(space));
  PtoDrain drain = plan(step, dst, src, space == PTO_ACC);
  if (!pto_step_begin(step)) return;

  PtoView result = pto_drain(step->core, &drain, dst->element, src);
  if (adds && result.element != dst->element)
    result = pto_temporary_copy(step->core, dst->element, &result);
  if (adds) pto_update_atomically(step->core, PTO_FN_ADD, dst, &result);
  else pto_copy_out(step->core, dst, &result, (PtoCast){0});
}

static void transfer(PtoStep *step, const PtoView *dst, PtoView *src) {
  int to = space_of(step, 0), from = space_of(step, 1);
  bool converts = from == PTO_ACC || to == PTO_BIAS,
       scales = step->call->options[0] & PTO_MOVE_SCALED;
  if (!converts && !scales && pto_bits(dst->element) > 8) // any byte may stand for an 8-bit float
    pto_step_same_element(step, dst, src);
  PtoDrain drain = plan(step, dst, src, converts);
  if (!drain.words) pto_step_scratch(step, 2);
  if (!pto_step_begin(step)) return;
  PtoView result = pto_drain(step->core, &drain, dst->element, src);
  pto_move(step->core, dst, &result, (PtoCast){0});
}

// A window of operand 1, and where in operand 0 it goes.
typedef struct {
  PtoWindow from;
  int64_t row, col;
} Route;

static void send(PtoStep *step, PtoCore *receiver, Route route) {
  PtoWindow from = route.from;
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, route.row, route.col, from.rows, from.cols);
  if (receiver != step->core) pto_step_redirect(step, receiver);
  transfer(step, dst, pto_step_window(step, 1, PTO_READ, from.row, from.col, from.rows, from.cols));
}

// Faults unless this core may make the move.
static bool check_route(PtoStep *step, Route route) {
  int to = space_of(step, 0), from = space_of(step, 1);
  int64_t how = step->call->options[0];
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  bool from_cube = from == PTO_ACC && to == PTO_VEC;
  if (how & (PTO_MOVE_TO_SECOND | PTO_MOVE_SPLIT)) {
    if (!from_cube) return pto_step_fault(step, "an AccToVecMode needs a move from acc to vec");
    if (step->core->hosted)
      return pto_step_fault(step, "only a block of a task can reach a second vector core");
  }
  if (how & PTO_MOVE_SPLIT && (how & PTO_MOVE_SCALED || (type->col_major && !type->box)))
    return pto_step_fault(step, "a move to both vector cores cannot quantise or transpose");
  if (how & PTO_MOVE_SPLIT_COLS && !type->box && route.from.cols % 32)
    return pto_step_fault(step, "DualModeSplitN needs a multiple of 32 columns, but has %" PRId64,
                          route.from.cols);
  const PtoBlockInfo *block = (to == PTO_VEC) == (from == PTO_VEC) ? NULL : pto_block_info();
  if (!block || !block->cubes || !block->vectors) return !pto_core_failed(step->core);
  if (!pto_block_is_joined() || !(from_cube || to == PTO_MAT))
    return pto_step_fault(step, "only an a5 moves into another core's memory, from acc to vec or "
                                "from vec to mat; use TPUSH and TPOP");
  if (from_cube != block->is_cube)
    return pto_step_fault(step, "a move from %s to %s belongs to the %s core", pto_space_name(from),
                          pto_space_name(to), from_cube ? "cube" : "vector");
  return !pto_core_failed(step->core);
}

// The core whose memory holds the destination, or NULL if the block lacks it. Where the cores are
// all of one kind, each stands for the cube and the first vector core.
static PtoCore *receiver_of(PtoStep *step, int lane) {
  int to = space_of(step, 0), from = space_of(step, 1);
  if ((to == PTO_VEC) != (from == PTO_VEC) && pto_block_is_joined())
    return pto_block_neighbour(to != PTO_VEC, lane);
  return lane ? NULL : step->core;
}

// Narrows a range to one of its halves, after rounding its size up to `unit`.
static void halve(int64_t *first, int64_t *size, int64_t unit, int lane) {
  int64_t half = pto_min(pto_round_up(*size, unit) / 2, *size);
  *first += lane * half;
  *size = lane ? *size - half : half;
}

// Sends the window, or a half to each vector core. No core gets more than `rows` by `cols`.
static void deliver(PtoStep *step, Route route, int64_t rows, int64_t cols) {
  if (!check_route(step, route)) return;
  int64_t how = step->call->options[0];
  bool boxed = pto_step_tile(step, 0)->type->box;
  int first = how & PTO_MOVE_TO_SECOND ? 1 : 0, last = how & PTO_MOVE_SPLIT ? 1 : first;
  for (int lane = first; lane <= last && !pto_core_failed(step->core); lane++) {
    Route part = route;
    if (how & PTO_MOVE_SPLIT_ROWS) halve(&part.from.row, &part.from.rows, boxed ? 16 : 2, lane);
    if (how & PTO_MOVE_SPLIT_COLS) halve(&part.from.col, &part.from.cols, 32, lane);
    part.from.rows = pto_min(part.from.rows, rows);
    part.from.cols = pto_min(part.from.cols, cols);
    PtoCore *receiver = receiver_of(step, lane);
    if (lane > first) step->access_count = 0;
    if (receiver) send(step, receiver, part);
  }
}

// MX exponents, as TQUANT left them, go into boxes of 16 by 2.
static void box_exponents(PtoStep *step) {
  const PtoTile *from = pto_step_tile(step, 1);
  PtoCore *receiver = check_route(step, (Route){0}) ? receiver_of(step, 0) : NULL;
  if (!receiver) return;
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (receiver != step->core) pto_step_redirect(step, receiver);
  bool down = step->call->options[0] & PTO_MOVE_TRANSPOSE;
  int64_t rows = down ? dst->cols : dst->rows, cols = down ? dst->rows : dst->cols;
  if (from->type->rows == 1) pto_step_recast(step, 1, from->type->element, rows, cols);
  PtoView src = *pto_step_window(step, 1, PTO_READ, 0, 0, rows, cols);
  if (down) src = pto_view_transposed(&src);
  transfer(step, dst, &src);
}

// The cube's operands are filled to their own valid region. Otherwise the smaller region moves.
void pto_run_move(PtoStep *step) {
  if (step->operands[2] && !(step->call->options[0] & PTO_MOVE_VECTOR)) return box_exponents(step);
  if (pto_step_tile(step, 1)->type->is_conv) pto_conv_as_matrix(step, 1);
  const PtoTile *to = pto_step_tile(step, 0), *from = pto_step_tile(step, 1);
  bool operand = to->type->space == PTO_LEFT || to->type->space == PTO_RIGHT;
  operand &= from->valid_rows && from->valid_cols;
  PtoWindow window = {0, 0, operand ? from->type->rows : from->valid_rows,
                      operand ? from->type->cols : from->valid_cols};
  deliver(step, (Route){.from = window}, to->valid_rows, to->valid_cols);
}

void pto_run_extract(PtoStep *step) {
  const int64_t *at = step->call->options + 2;
  if (pto_step_tile(step, 1)->type->is_conv) pto_conv_as_matrix(step, 1);
  const PtoTile *to = pto_step_tile(step, 0);
  deliver(step, (Route){.from = {at[0], at[1], to->valid_rows, to->valid_cols}}, INT64_MAX,
          INT64_MAX);
}

void pto_run_insert(PtoStep *step) {
  const int64_t *at = step->call->options + 2;
  const PtoTile *from = pto_step_tile(step, 1);
  deliver(step, (Route){{0, 0, from->valid_rows, from->valid_cols}, at[0], at[1]}, INT64_MAX,
          INT64_MAX);
}
