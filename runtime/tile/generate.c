// Instructions that make a tile's values from nothing but scalars.
#include "tile/handlers.h"

void pto_run_fill(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (pto_step_begin(step))
    pto_fill(step->core, dst, pto_bits_from_scalar(dst->element, step->call->scalar));
}

// Only the first row is written.
void pto_run_count(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 0);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, tile->valid_rows > 0, tile->valid_cols);
  if (step->operands[1]) step->pipe = PTO_PIPE_V;
  pto_step_scratch(step, 1);
  if (!pto_step_begin(step)) return;
  PtoView ramp = pto_temporary(step->core, PTO_I32, dst->rows, dst->cols);
  for (int32_t c = 0; c < ramp.rows * ramp.cols; c++) ((int32_t *)ramp.data)[c] = c;
  if (dst->element == PTO_F16 || dst->element == PTO_F32) {
    PtoView reals = pto_temporary(step->core, dst->element, dst->rows, dst->cols);
    for (int64_t c = 0; c < reals.rows * reals.cols; c++)
      pto_view_set(&reals, 0, c, pto_element_encode(dst->element, (double)c));
    ramp = reals;
  }
  uint64_t bits = 0;
  PtoView start = pto_constant(&bits, dst->element, step->call->scalar, dst->rows, dst->cols);
  pto_map(step->core, step->call->options[0] ? PTO_FN_SUB : PTO_FN_ADD, dst, &start, &ramp);
}

// Ones on and below the diagonal, or on and above it.
void pto_run_triangle(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (!pto_step_begin(step)) return;
  bool upper = step->call->options[0];
  uint64_t one = pto_element_encode(dst->element, 1);
  for (int64_t r = 0; r < dst->rows; r++) {
    int64_t edge = pto_max(0, pto_min(dst->cols, r + step->call->options[1] + !upper));
    PtoView left = pto_view_window(dst, r, 0, 1, edge),
            right = pto_view_window(dst, r, edge, 1, dst->cols - edge);
    pto_fill(step->core, &left, upper ? 0 : one);
    pto_fill(step->core, &right, upper ? one : 0);
  }
}

// Philox 4x32, of Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
static void philox(uint32_t x[4], uint32_t key0, uint32_t key1, int64_t rounds) {
  for (; rounds > 0; rounds--, key0 += 0x9e3779b9, key1 += 0xbb67ae85) {
    uint64_t p = UINT64_C(0xd2511f53) * x[0], q = UINT64_C(0xcd9e8d57) * x[2];
    x[0] = (uint32_t)(q >> 32) ^ x[1] ^ key0;
    x[1] = (uint32_t)q;
    x[2] = (uint32_t)(p >> 32) ^ x[3] ^ key1;
    x[3] = (uint32_t)p;
  }
}

// Each value of the counter gives the next four elements of the valid region.
void pto_run_random(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (!pto_is_integer(dst->element) || pto_bits(dst->element) != 32)
    pto_step_refuse(step, dst->element);
  if (!pto_step_begin(step)) return;
  const uint32_t *key = step->operands[1];
  unsigned __int128 counter;
  memcpy(&counter, step->operands[2], sizeof counter);
  uint32_t block[4] = {0};
  for (int64_t i = 0; i < dst->rows * dst->cols; i++) {
    if (i % 4 == 0) {
      memcpy(block, &counter, sizeof block);
      philox(block, key[0], key[1], step->call->options[0]);
      counter++;
    }
    pto_view_set(dst, i / dst->cols, i % dst->cols, block[i % 4]);
  }
}
