#include "block.h"

enum { SIDE = 128, TILE_BYTES = SIDE * SIDE * 2, STAGES = 6 }; // every product is 128 cubed

using Rows =
    Tile<TileType::Mat, half, SIDE, SIDE, BLayout::ColMajor, SIDE, SIDE, SLayout::RowMajor>;
using Columns =
    Tile<TileType::Mat, half, SIDE, SIDE, BLayout::RowMajor, SIDE, SIDE, SLayout::ColMajor>;
using Transposed =
    GlobalTensor<half, Shape<1, 1, 1, HEAD, SIDE>, Stride<0, 0, 0, 1, HEAD>, Layout::DN>;
using Sum = TileAcc<float, SIDE, SIDE>;

struct Cube : Block {
  Ring stages{PIPE_MTE1, PIPE_MTE2, STAGES}, operands{PIPE_M, PIPE_MTE1, 2},
      sums{PIPE_FIX, PIPE_M, 2};
  Rows queries = at<Rows>(STAGES * TILE_BYTES);

  template <class T, class Global> T stage(Global source) {
    T tile = at<T>(stages.take() * TILE_BYTES);
    TLOAD(tile, source);
    return tile;
  }

  template <class T> void multiply(Sum &sum, Rows a, T b, bool first) {
    int64_t address = operands.take() * TILE_BYTES;
    auto left = at<TileLeft<half, SIDE, SIDE>>(address);
    auto right = at<TileRight<half, SIDE, SIDE>>(address);
    order(PIPE_MTE2, PIPE_MTE1);
    TEXTRACT(left, a, 0, 0);
    TEXTRACT(right, b, 0, 0);
    order(PIPE_MTE1, PIPE_M);
    if (first) TMATMUL(sum, left, right);
    else TMATMUL_ACC(sum, sum, left, right);
    operands.give_back();
  }

  template <class Global> void store(Global place, Sum &sum) {
    order(PIPE_M, PIPE_FIX);
    TSTORE(place, sum);
    sums.give_back();
  }

  void score(int64_t tile) {
    Window<float, ROWS, KEYS> slot(nullptr);
    TALLOC<void, void, TILE_UP_DOWN>(scores, slot);
    for (int key = 0; key < KEYS; key += SIDE) {
      Sum sum = at<Sum>(sums.take() * 2 * TILE_BYTES);
      multiply(sum, queries, stage<Columns>(Transposed(data<half>(K) + (tile * KEYS + key) * HEAD)),
               true);
      stages.give_back();
      store(Window<float, ROWS, SIDE, KEYS>(slot.data() + key), sum);
    }
    TPUSH<void, void, TILE_UP_DOWN>(scores, slot);
  }

  void weigh(int64_t tile) {
    Window<half, ROWS, KEYS> entry(nullptr);
    TPOP<void, void, TILE_UP_DOWN>(weights, entry);
    Sum sum = at<Sum>(sums.take() * 2 * TILE_BYTES);
    for (int key = 0; key < KEYS; key += SIDE) {
      Rows a = stage<Rows>(Window<half, ROWS, SIDE, KEYS>(entry.data() + key));
      Rows b = stage<Rows>(Window<half, SIDE, HEAD>(data<half>(V) + (tile * KEYS + key) * HEAD));
      multiply(sum, a, b, key == 0);
      stages.give_back();
      stages.give_back();
    }
    TFREE<void, void, TILE_UP_DOWN>(weights, entry);
    Window<float, ROWS, HEAD> slot(nullptr);
    TALLOC<void, void, TILE_UP_DOWN>(parts, slot);
    store(slot, sum);
    TPUSH<void, void, TILE_UP_DOWN>(parts, slot);
  }
};

extern "C" void kernel_entry(int64_t *args) {
  Cube cube{{args}};
  TLOAD(cube.queries, Window<half, ROWS, HEAD>(cube.data<half>(Q) + cube.first_row * HEAD));
  for (int64_t tile = 0; tile < cube.tiles + AHEAD; tile++) {
    if (tile < cube.tiles) cube.score(tile);
    if (tile >= AHEAD) cube.weigh(tile - AHEAD);
  }
}
