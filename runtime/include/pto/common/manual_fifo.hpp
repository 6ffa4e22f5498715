// TMPipe: an a5's FIFO whose kernel chooses the slot, and when each end waits and signals. It is
// made of plain moves and flags between cores, and so is checked and modelled as those.
#ifndef PTO_COMMON_MANUAL_FIFO_HPP
#define PTO_COMMON_MANUAL_FIFO_HPP

#include "pto/common/movement.hpp"
#include "pto/common/pto_instr.hpp"
#include "ptoc/block.h"

// No events, and the line of the kernel's own call.
#define PTO_FROM(site) {}, {}, {}, {}, site

namespace pto {

enum class FIFOType : uint8_t { GM_FIFO, VEC_FIFO, MAT_FIFO, CTRL_FIFO };
enum class VecCubeRatio : uint8_t { V1C1_VEC0, V1C1_VEC1, V2C1_VECS };

namespace pto_impl {

// One end. The cube has a flag for each vector core, the second's 16 higher.
template <bool OnCube, int Awaited, int Sent, pipe_t Waiting, pipe_t Sending> struct ManualEnd {
  int slot = 0, part = 0, offset = 0;
  bool waits = true, signals = true;

  void setTileId(int tile, int sub_tile) { slot = tile, part = sub_tile; }
  int getTileId() const { return slot; }
  int getSubTileId() const { return part; }
  void setEntryOffset(int bytes) { offset = bytes; }

#define PTO_END_FLAG(verb, Status, field, call, pipe, flag)                                        \
  void set##Status(bool value) { field = value; }                                                  \
  bool get##Status() const { return field; }                                                       \
  void verb(PTO_SITE) const {                                                                      \
    if (bool(pto_block_info()->is_cube) != OnCube) return;                                         \
    for (int core = 0; core <= OnCube; core++) call(pipe, flag + 16 * core, site);                 \
  }
  PTO_END_FLAG(allocate, AllocateStatus, waits, wait_intra_block, Waiting, Awaited)
  PTO_END_FLAG(wait, WaitStatus, waits, wait_intra_block, Waiting, Awaited)
  PTO_END_FLAG(record, RecordStatus, signals, set_intra_block, Sending, Sent)
  PTO_END_FLAG(free, FreeStatus, signals, set_intra_block, Sending, Sent)
#undef PTO_END_FLAG
};

// In global memory an entry is row-major matrices of Rows x Width, one after another. Calls `move`
// on each, with the columns of the tile that it holds.
template <int Rows, int Width, class Whole, class Move>
void for_each_strip(Whole &tile, char *entry, Move move) {
  using T = typename Whole::DType;
  for (int col = 0; col < Whole::Cols; col += Width) {
    GlobalTensor<T, Shape<1, 1, 1, Whole::Rows, Width>, Stride<1, 1, 1, Width, 1>> strip(
        (T *)entry + col * Rows);
    if constexpr (Width == Whole::Cols) {
      move(tile, strip);
    } else {
      Tile<TileType::Vec, T, Whole::Rows, Whole::Cols, BLayout::RowMajor, Whole::Rows, Width> part;
      TASSIGN(part, uint64_t(tile.data() + col));
      move(part, strip);
    }
  }
}

} // namespace pto_impl

template <uint8_t Flag, FIFOType Kind, uint8_t Slots, uint8_t Period, class Pushed, class Popped,
          bool UnitFlag = false, uint8_t LocalSlots = 2,
          VecCubeRatio Ratio = VecCubeRatio::V2C1_VECS>
struct TMPipe {
  static constexpr bool from_cube = Pushed::Loc == TileType::Acc,
                        in_global = Kind == FIFOType::GM_FIFO;
  static_assert(Kind != FIFOType::CTRL_FIFO, "TMPipe does not support CTRL_FIFO; use TPipe");
  static_assert(Popped::Loc == (from_cube ? TileType::Vec : TileType::Mat) &&
                    (in_global || from_cube == (Kind == FIFOType::VEC_FIFO)),
                "a TMPipe goes from Acc to Vec or from Vec to Mat, with its slots at the consumer "
                "or in global memory");
  static_assert(Flag < 15, "a TMPipe takes two flags below 16");

  using T = typename Pushed::DType;
  static constexpr pipe_t writer = from_cube ? PIPE_FIX : PIPE_MTE3, reader = in_global ? PIPE_MTE2
                                                                              : from_cube
                                                                                  ? PIPE_V
                                                                                  : PIPE_MTE1;
  // The cube's tile has all of an entry's rows, and the vector cores' all of its columns.
  static constexpr int rows = from_cube ? Pushed::Rows : Popped::Rows,
                       strip = from_cube ? Pushed::Cols : Popped::Cols,
                       cols = from_cube ? Popped::Cols : Pushed::Cols;
  static constexpr uint64_t popped_bytes = sizeof(T) * Popped::Rows * Popped::Cols;

  struct DataFiFo {
    static constexpr int fifoDepth = Slots, fifoPeriod = Period;
    static constexpr FIFOType fifoType = Kind;
    char *global;
    uint32_t local;
  } fifo;
  pto_impl::ManualEnd<from_cube, Flag + 1, Flag, writer, writer> prod;
  pto_impl::ManualEnd<!from_cube, Flag, Flag + 1, reader, from_cube ? reader : PIPE_MTE1> cons;

  explicit TMPipe(uint32_t local, PTO_SITE) : TMPipe(nullptr, local, site) {}
  TMPipe(typename Popped::DType *global, uint32_t local, PTO_SITE) : fifo{(char *)global, local} {
    if (local >> 20) { // beyond any space, so it is the low half of a tile's data() on the host
      Popped first;
      TASSIGN(first, 0);
      fifo.local -= uint32_t(uintptr_t(first.data()));
    }
    cons.free(site);
  }
  ~TMPipe() { prod.allocate(); }

  template <class End> char *entry(const End &end) const {
    return fifo.global + sizeof(T) * rows * cols * (end.slot % Slots) + end.offset;
  }

  void push(Pushed &tile, PtoSite site) {
    constexpr bool by_rows = Pushed::Rows != Popped::Rows, by_cols = Pushed::Cols != Popped::Cols;
    static_assert(in_global || by_rows + by_cols == (Ratio == VecCubeRatio::V2C1_VECS),
                  "two vector cores share an entry by rows or by columns, and one takes it whole");
    if (prod.waits) prod.allocate(site);
    if constexpr (in_global) {
      pto_impl::for_each_strip<rows, strip>(tile, entry(prod), [&](auto &part, auto &place) {
        if constexpr (from_cube && UnitFlag) TSTORE<STPhase::Final>(place, part, PTO_FROM(site));
        else TSTORE(place, part, PTO_FROM(site));
      });
    } else {
      Popped slot;
      TASSIGN(slot, fifo.local + popped_bytes * (prod.slot % Slots) + from_cube * prod.offset);
      constexpr AccToVecMode mode = by_rows   ? AccToVecMode::DualModeSplitM
                                    : by_cols ? AccToVecMode::DualModeSplitN
                                              : AccToVecMode::SingleModeVec0;
      if constexpr (from_cube) TMOV<Popped, Pushed, mode>(slot, tile, PTO_FROM(site));
      else
        TINSERT(slot, tile, by_rows * Popped::Rows / 2 * get_subblockid(),
                by_cols * Pushed::Cols * get_subblockid(), PTO_FROM(site));
    }
    if (prod.signals) prod.record(site);
  }

  // A slot at the consumer is read in place, and stays taken until TFREE.
  void pop(Popped &tile, PtoSite site) {
    if (cons.waits) cons.wait(site);
    if constexpr (in_global) {
      if constexpr (LocalSlots > 0)
        TASSIGN(tile, fifo.local + popped_bytes * (cons.slot % LocalSlots));
      pto_impl::for_each_strip<rows, strip>(
          tile, entry(cons), [&](auto &part, auto &place) { TLOAD(part, place, PTO_FROM(site)); });
      if (cons.signals) cons.free(site);
    }
  }
};

template <class Tile, class Pipe, class = typename Pipe::DataFiFo>
RecordEvent TPUSH(Tile &tile, Pipe &pipe, PTO_SITE) {
  return pipe.push(tile, site), RecordEvent{};
}
template <class Tile, class Pipe, class = typename Pipe::DataFiFo>
RecordEvent TPOP(Tile &tile, Pipe &pipe, PTO_SITE) {
  return pipe.pop(tile, site), RecordEvent{};
}
template <class Pipe, class = typename Pipe::DataFiFo> RecordEvent TFREE(Pipe &pipe, PTO_SITE) {
  if (pipe.cons.signals) pipe.cons.free(site);
  return {};
}

} // namespace pto

#undef PTO_FROM
#endif
