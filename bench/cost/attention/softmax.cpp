#include "block.h"

enum { HALF = ROWS / 2, SLICE = HALF / 2 }; // a core's rows, and those that it takes at once

// Addresses, with two slots for scores and for weights, and a factor for each tile in flight.
enum {
  SCORES = 0,
  WEIGHTS = SCORES + 2 * SLICE * KEYS * 4,
  TOTAL = WEIGHTS + 2 * SLICE * KEYS * 2,
  PART = TOTAL + HALF * HEAD * 4,
  SCRATCH = PART + HALF * HEAD * 4,
  PEAK = SCRATCH + SLICE * HEAD * 4,
  MASS = PEAK + HALF * 4,
  FRESH = MASS + HALF * 4,
  FACTORS = FRESH + HALF * 4,
};

template <int Rows, int Cols, class T = float> using Matrix = Tile<TileType::Vec, T, Rows, Cols>;
template <int Rows> using Column = Tile<TileType::Vec, float, Rows, 1, BLayout::ColMajor>;
using Line = Matrix<1, SLICE>; // a column's bytes, as elementwise instructions want them

constexpr float SCALE = 0.08838834764f; // 1 / sqrt(HEAD)

static void then() { pipe_barrier(PIPE_V); }

struct Vector : Block {
  Ring loaded{PIPE_V, PIPE_MTE2, 3}, stored{PIPE_MTE3, PIPE_V, 2};
  Matrix<HALF, HEAD> total = at<Matrix<HALF, HEAD>>(TOTAL);

  void soften(int64_t factors, int slice, float *from, half *to) {
    auto x = at<Matrix<SLICE, KEYS>>(SCORES + slice * SLICE * KEYS * 4);
    auto y = at<Matrix<SLICE, KEYS, half>>(WEIGHTS + slice * SLICE * KEYS * 2);
    auto scratch = at<Matrix<SLICE, HEAD>>(SCRATCH);
    int own = slice * SLICE * 4;
    Line peak = at<Line>(PEAK + own), mass = at<Line>(MASS + own), fresh = at<Line>(FRESH),
         factor = at<Line>(factors + own);
    wait_flag(PIPE_V, PIPE_MTE2, event_t(slice));
    TLOAD(x, Window<float, SLICE, KEYS>(from));
    order(PIPE_MTE2, PIPE_V);
    TROWMAX(at<Column<SLICE>>(FRESH), x, scratch), then();
    TMAX(fresh, fresh, peak), then();
    TSUB(factor, peak, fresh);
    TROWEXPANDSUB(x, x, at<Column<SLICE>>(FRESH)), then();
    TMULS(peak, fresh, 1);
    TMULS(factor, factor, SCALE);
    TMULS(x, x, SCALE), then();
    TEXP(factor, factor);
    TEXP(x, x), then();
    TMUL(mass, mass, factor);
    stored.take();
    TCVT(y, x, RoundMode::CAST_ROUND);
    order(PIPE_V, PIPE_MTE3);
    TSTORE(Window<half, SLICE, KEYS>(to), y);
    stored.give_back();
    TROWSUM(at<Column<SLICE>>(FRESH), x, scratch), then();
    set_flag(PIPE_V, PIPE_MTE2, event_t(slice));
    TADD(mass, mass, fresh), then();
  }

  void soften(int64_t tile) {
    Window<float, HALF, KEYS> entry(nullptr);
    Window<half, HALF, KEYS> slot(nullptr);
    TPOP<void, void, TILE_UP_DOWN>(scores, entry);
    TALLOC<void, void, TILE_UP_DOWN>(weights, slot);
    for (int slice = 0; slice < 2; slice++)
      soften(FACTORS + tile % SLOTS * HALF * 4, slice, entry.data() + slice * SLICE * KEYS,
             slot.data() + slice * SLICE * KEYS);
    TFREE<void, void, TILE_UP_DOWN>(scores, entry);
    TPUSH<void, void, TILE_UP_DOWN>(weights, slot);
  }

  void add_up(int64_t tile) {
    Window<float, HALF, HEAD> entry(nullptr);
    auto part = at<Matrix<HALF, HEAD>>(PART);
    TPOP<void, void, TILE_UP_DOWN>(parts, entry);
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID2);
    TLOAD(part, entry);
    TFREE<void, void, TILE_UP_DOWN>(parts, entry);
    TROWEXPANDMUL(total, total, at<Column<HALF>>(FACTORS + tile % SLOTS * HALF * 4)), then();
    order(PIPE_MTE2, PIPE_V);
    TADD(total, total, part), then();
    set_flag(PIPE_V, PIPE_MTE2, EVENT_ID2);
  }
};

extern "C" void kernel_entry(int64_t *args) {
  Vector core{{args}};
  TEXPANDS(core.total, 0);
  TEXPANDS(at<Matrix<1, HALF>>(MASS), 0);
  TEXPANDS(at<Matrix<1, HALF>>(PEAK), -1e30f), then();
  for (int64_t tile = 0; tile < core.tiles + AHEAD; tile++) {
    if (tile < core.tiles) core.soften(tile);
    if (tile >= AHEAD) core.add_up(tile - AHEAD);
  }
  TROWEXPANDDIV(core.total, core.total, at<Column<HALF>>(MASS));
  order(PIPE_V, PIPE_MTE3);
  int64_t row = core.first_row + get_sub_block_id(args) * HALF;
  TSTORE(Window<float, HALF, HEAD>(core.data<float>(OUT) + row * HEAD), core.total);
}
