// The tiles of a product on a target that multiplies in place. The instruction blocks for the
// caches itself, so a tile takes all of k, and the rest only shares the work among threads.
#include "passes/tensor/tiling.h"

enum {
  PANEL = 16,
  STRIP = 6,             // the rows that the kernel takes at once
  FEW_ROWS = 12,         // up to so many, the right factor is streamed and not packed
  TALLEST = 1026,        // a tile packs its part of the right factor once for all its rows
  SHORTEST = 48,         // which costs as much as about eight of them
  WIDTH = 128,           // a tile reads its part of the left factor once for so many columns
  STREAMED_WIDTH = 1024, // a stream is slow unless it goes on for a page or so
  UNKNOWN = 516,         // what a dynamic axis is taken to be
  WANTED_TILES = 4,      // if there is work enough
  LEAST_WORK = 1 << 20,  // multiply-adds that are worth another thread's help
};

// The size of equal tiles of at most `most`. More than two are made an even number.
static int64_t even_step(int64_t size, int64_t most, int64_t unit) {
  if (size == DYNAMIC) return round_up(most, unit);
  int64_t count = ceil_div(MAX(size, 1), most);
  return round_up(ceil_div(MAX(size, 1), count > 2 ? round_up(count, 2) : count), unit);
}

static int64_t guessed(int64_t size) { return size == DYNAMIC ? UNKNOWN : MAX(size, 1); }

CubeTile host_cube_tile(const Target *target, int64_t m, int64_t k, int64_t n, bool transposed) {
  bool few = m != DYNAMIC && m <= FEW_ROWS;
  int64_t width = WIDTH, depth = MIN(guessed(k), target->max_tile_dim);
  if (!transposed && (few || m == DYNAMIC))
    width = MAX(MIN(guessed(n) / (few ? 2 : WANTED_TILES), STREAMED_WIDTH), WIDTH);
  // Reading an element of the right factor takes as long as a few rows' multiply-adds.
  int64_t column_work = MAX(MIN(guessed(m), TALLEST), FEW_ROWS) * depth;
  width = even_step(n, MIN(MAX(width, LEAST_WORK / column_work), STREAMED_WIDTH), PANEL);

  int64_t height = ceil_div(guessed(m), ceil_div(WANTED_TILES, ceil_div(guessed(n), width)));
  height = MAX(height, MAX(LEAST_WORK / (depth * width), SHORTEST));
  height = even_step(m, MIN(height, TALLEST), STRIP);
  return (CubeTile){{height, height}, {target->max_tile_dim, target->max_tile_dim}, {width, width}};
}
