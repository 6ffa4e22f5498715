// The tiles of a matmul on a target that multiplies in place. The instruction blocks for the
// caches itself, so tiles only share the work among threads.
#include "passes/tensor/tiling.h"

enum {
  PANEL = 16,
  STRIP = 6,     // the rows that the kernel takes at once
  FEW_ROWS = 12, // up to so many, the right factor is streamed and not packed
  // A tile packs its part of the right factor once, which costs as much as about eight rows.
  TALLEST = 1026,
  SHORTEST = 192,
  // A tile reads its part of the left factor once.
  WIDTH = 128,
  NARROWEST = 64,
  STREAMED_WIDTH = 1024,       // a stream is slow unless it goes on for a page or so
  STREAMED_ELEMENTS = 1 << 18, // enough for long streams, if each runs on from row to row
  STREAMED_SUMS = 32768,       // that are updated all the time, and should stay near
  UNKNOWN = 516,               // what a dynamic axis is taken to be
  WANTED_TILES = 4,            // if there is work enough
  LEAST_WORK = 1 << 20,        // multiply-adds that are worth another thread's help
};

// The size of equal tiles of at most `most`. More than two are made an even number.
static int64_t even_step(int64_t size, int64_t most, int64_t unit) {
  if (size == DYNAMIC) return round_up(most, unit);
  int64_t count = ceil_div(MAX(size, 1), most);
  return round_up(ceil_div(MAX(size, 1), count > 2 ? round_up(count, 2) : count), unit);
}

static int64_t guessed(int64_t size) { return size == DYNAMIC ? UNKNOWN : MAX(size, 1); }

static int64_t within(int64_t size, int64_t least, int64_t most) {
  return MIN(MAX(size, least), most);
}

static CubeTile cube_tile(int64_t m, int64_t k, int64_t n) {
  return (CubeTile){{m, m}, {k, k}, {n, n}};
}

CubeTile host_cube_tile(const Target *target, int64_t m, int64_t k, int64_t n, bool transposed) {
  const int64_t whole = target->max_tile_dim;
  bool few = m != DYNAMIC && m <= FEW_ROWS;
  int64_t depth = MIN(guessed(k), whole), cols = MIN(guessed(n), whole);
  // Whole rows of large weights are read fastest, so the threads share k.
  if (few && !transposed && k != DYNAMIC && n != DYNAMIC && depth * cols >= LEAST_WORK)
    return cube_tile(guessed(m), even_step(k, MIN(ceil_div(k, WANTED_TILES), whole), PANEL),
                     even_step(n, STREAMED_SUMS / guessed(m), PANEL));

  int64_t widest = cols < 32 * WIDTH ? WIDTH : 4 * WIDTH;
  if (few || m == DYNAMIC)
    widest = transposed ? within(STREAMED_ELEMENTS / depth, WIDTH, STREAMED_WIDTH) : STREAMED_WIDTH;
  int64_t width = within(cols / WANTED_TILES, NARROWEST, widest);
  // Reading an element of the right factor takes as long as a few rows' multiply-adds.
  int64_t column_work = within(guessed(m), FEW_ROWS, TALLEST) * depth;
  width = even_step(n, within(LEAST_WORK / column_work, width, STREAMED_WIDTH), PANEL);

  int64_t across = ceil_div(cols, width);
  int64_t shortest = MAX(LEAST_WORK / (depth * width), across > 1 ? SHORTEST : SHORTEST / 2);
  int64_t down = within(guessed(m) / shortest, 1, ceil_div(WANTED_TILES, across));
  return cube_tile(even_step(m, MIN(ceil_div(guessed(m), down), TALLEST), STRIP), whole, width);
}
