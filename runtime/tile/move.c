// Instructions that move data between global memory and tiles, and between tiles.
#include "ptoc/block.h"
#include "tile/conv.h"
#include "tile/drain.h"
#include "tile/handlers.h"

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
  return tile->type->chip == PTO_CHIP_CPU || step->core->hosted;
}

void pto_run_load(PtoStep *step) {
  if (!pto_core_failed(step->core)) pto_block_poll();
  const PtoTile *tile = pto_step_tile(step, 0);
  if (tile->type->is_conv) return pto_conv_transfer(step, 0, 1);
  PtoView *src = pto_step_global(step, 1, PTO_READ, tile->valid_rows, tile->valid_cols);
  PtoView *dst = padded_window(step, tile->type, src->rows, src->cols);
  int space = tile->type->space;
  if (space != PTO_VEC && space != PTO_MAT && !reaches_global(step, tile))
    pto_step_fault(step, "cannot load the %s space from global memory", pto_space_name(space));
  plan(step, dst, src, tile->type->chip == PTO_CHIP_CPU && space != PTO_VEC);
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
  PtoView *dst =
      pto_step_global(step, 0, adds ? PTO_UPDATE : PTO_WRITE, tile->valid_rows, tile->valid_cols);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, dst->rows, dst->cols);
  int space = tile->type->space;
  if (space == PTO_ACC) step->pipe = PTO_PIPE_FIX;
  else if (space != PTO_VEC && space != PTO_MAT && !reaches_global(step, tile))
    pto_step_fault(step, "cannot store the %s space to global memory", pto_space_name(space));
  PtoDrain drain = plan(step, dst, src, space == PTO_ACC);
  if (!pto_step_begin(step)) return;

  PtoView result = pto_drain(step->core, &drain, dst->element, src);
  if (adds && result.element != dst->element)
    result = pto_temporary_copy(step->core, dst->element, &result);
  if (adds) pto_update_atomically(step->core, PTO_FN_ADD, dst, &result);
  else pto_copy_out(step->core, dst, &result, (PtoCast){0});
}

static PtoPipe pipe_between(const PtoStep *step, int to, int from) {
  if (from == PTO_ACC || (to == PTO_SCALING && step->call->opcode == PTO_OP_TMOV))
    return PTO_PIPE_FIX;
  if (from == PTO_MAT) return PTO_PIPE_MTE1;
  return to == PTO_MAT ? PTO_PIPE_MTE3 : PTO_PIPE_V;
}

// A core reaches only its own memories, which is enough unless a block has cores of both kinds.
static bool reaches_another_core(PtoStep *step, int to, int from) {
  if (step->call->options[0] & PTO_MOVE_OTHER_CORE) return true;
  if ((to == PTO_VEC) == (from == PTO_VEC)) return false;
  const PtoBlockInfo *block = pto_block_info();
  return block && block->cubes && block->vectors;
}

static void transfer(PtoStep *step, const PtoView *dst, PtoView *src) {
  int to = space_of(step, 0), from = space_of(step, 1);
  step->pipe = pipe_between(step, to, from);
  if (reaches_another_core(step, to, from))
    pto_step_fault(step, "a move into another core's memory is not supported; use TPUSH and TPOP");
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

// MX exponents, as TQUANT left them, go into boxes of 16 by 2.
static void box_exponents(PtoStep *step) {
  const PtoTile *from = pto_step_tile(step, 1);
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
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
  int64_t rows = pto_min(to->valid_rows, operand ? from->type->rows : from->valid_rows);
  int64_t cols = pto_min(to->valid_cols, operand ? from->type->cols : from->valid_cols);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, cols);
  transfer(step, dst, pto_step_window(step, 1, PTO_READ, 0, 0, rows, cols));
}

void pto_run_extract(PtoStep *step) {
  const int64_t *at = step->call->options + 2;
  if (pto_step_tile(step, 1)->type->is_conv) pto_conv_as_matrix(step, 1);
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  transfer(step, dst, pto_step_window(step, 1, PTO_READ, at[0], at[1], dst->rows, dst->cols));
}

void pto_run_insert(PtoStep *step) {
  const int64_t *at = step->call->options + 2;
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  transfer(step, pto_step_window(step, 0, PTO_WRITE, at[0], at[1], src->rows, src->cols), src);
}
