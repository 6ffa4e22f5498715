// What the cores of a block share.
#pragma once

#include "intrinsic.h"
#include "tensor.h"
#include "tiling.h"
#include <pto/pto-inst.hpp>

using namespace pto;

template <class T, int Rows, int Cols, int Pitch = Cols>
using Window = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<0, 0, 0, Pitch, 1>>;

struct Block {
  int64_t *args;
  int64_t first_row = get_block_idx(args) * ROWS, tiles = tensor(K)->shapes[0] / KEYS;
  uint8_t *rings = data<uint8_t>(RINGS) + int64_t{RING_BYTES} * get_block_idx(args);
  TPipe<0, DIR_C2V, SCORE_BYTES, SLOTS> scores{rings, 0, 0};
  TPipe<2, DIR_V2C, WEIGHT_BYTES, SLOTS> weights{rings + SLOTS * SCORE_BYTES, 0, 0};
  TPipe<4, DIR_C2V, PART_BYTES, SLOTS> parts{rings + SLOTS * (SCORE_BYTES + WEIGHT_BYTES), 0, 0};

  ChipTensor *tensor(int index) const { return reinterpret_cast<ChipTensor *>(args[index]); }
  template <class T> T *data(int index) const { return tensor(index)->data_as<T>(); }
};

template <class T> T at(int64_t address) {
  T tile;
  TASSIGN(tile, address);
  return tile;
}

// Later work of `to` follows earlier work of `from`.
inline void order(pipe_t from, pipe_t to) {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

// Slots that are taken in turn. Each has a flag that says that its reader is done.
struct Ring {
  pipe_t reader, writer;
  int slots, taken = 0, freed = 0;

  Ring(pipe_t from, pipe_t to, int count) : reader(from), writer(to), slots(count) {
    for (int i = 0; i < slots; i++) set_flag(reader, writer, event_t(i));
  }
  ~Ring() {
    for (int i = 0; i < slots; i++) wait_flag(reader, writer, event_t(i));
  }
  int take() {
    wait_flag(reader, writer, event_t(taken % slots));
    return taken++ % slots;
  }
  void give_back() { set_flag(reader, writer, event_t(freed++ % slots)); }
};
