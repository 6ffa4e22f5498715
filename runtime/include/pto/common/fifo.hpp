// FIFOs between a cube core and its vector cores.
#ifndef PTO_COMMON_FIFO_HPP
#define PTO_COMMON_FIFO_HPP

#include "pto/common/fixpipe.hpp"

namespace pto {

enum TileSplitAxis : uint8_t {
  TILE_NO_SPLIT,
  TILE_UP_DOWN,
  TILE_LEFT_RIGHT,
  TILE_UP_DOWN_ODD,
  TILE_LEFT_RIGHT_ODD
};
enum Direction : uint8_t {
  DIR_C2V = 1,
  DIR_V2C,
  DIR_BOTH,
  DIR_V2C_CTRL,
  DIR_C2V_GM,
  DIR_V2C_GM,
  DIR_BOTH_GM
};

namespace pto_impl {
struct Fifo : PtoFifo {
  struct End {
    int count = 0, offset = 0;

    int getTileId() const { return count; }
    void setEntryOffset(int bytes) { offset = bytes; }
    int next() { return count++, offset; }
  } prod, cons;
  using Producer = End;
  using Consumer = End;
};
} // namespace pto_impl

template <uint8_t FlagId, uint8_t Dir, uint32_t SlotSize, uint32_t SlotNum,
          uint32_t LocalSlotNum = 2, bool NoSplit = false, bool UnitFlag = false>
struct TPipe : pto_impl::Fifo {
  static_assert(SlotSize > 0 && SlotNum > 0 && LocalSlotNum > 0, "a FIFO needs at least one slot");
  static_assert(Dir >= DIR_C2V && Dir <= DIR_BOTH_GM, "a FIFO needs a Direction");
  struct RingFiFo {
    static constexpr uint32_t SLOT_SIZE = SlotSize, SLOT_NUM = SlotNum,
                              LOCAL_SLOT_NUM = LocalSlotNum;
  };

  TPipe(void *slots_in_global, uint32_t vector_buffer, uint32_t cube_buffer)
      : Fifo{{pto_impl::chip, FlagId, Dir == DIR_V2C_CTRL ? PTO_TO_CUBE : PtoDirection(Dir & 3),
              pto_impl::chip != PTO_CHIP_A5 || Dir > DIR_V2C_CTRL, SlotSize, SlotNum, LocalSlotNum,
              slots_in_global, vector_buffer, cube_buffer, PtoDirection(0), UnitFlag},
             {},
             {}} {}

  static void reset_for_cpu_sim() { pto_host_reset_fifos(); }
};

#define PTO_SPLIT (class = void, class = void, TileSplitAxis Split = TILE_NO_SPLIT)

// `core` is a vector core's number, or -1 for the one that is running.
PTO_TEMPLATE(PTO_SPLIT, TPUSH, (pto_impl::Fifo & fifo, TileRef tile, int32_t core = -1),
             {&fifo, &tile}, {Split, core, fifo.prod.next()})
PTO_TEMPLATE(PTO_SPLIT, TPOP, (pto_impl::Fifo & fifo, PtoTile &tile, int32_t core = -1),
             {&fifo, &tile}, {Split, core, fifo.cons.next()})
PTO_DEFINE(TPUSH, (TileRef tile, pto_impl::Fifo &fifo), {&fifo, &tile},
           {TILE_NO_SPLIT, -1, fifo.prod.next()})
PTO_DEFINE(TPOP, (PtoTile & tile, pto_impl::Fifo &fifo), {&fifo, &tile},
           {TILE_NO_SPLIT, -1, fifo.cons.next()})
PTO_TEMPLATE((class = void, TileSplitAxis Split = TILE_NO_SPLIT), TFREE, (pto_impl::Fifo & fifo),
             {&fifo}, {Split, -1})

// The same with a slot in global memory, which the kernel fills or reads itself.
PTO_TEMPLATE(PTO_SPLIT, TALLOC, (pto_impl::Fifo & fifo, PtoGlobal &slot), {&fifo, nullptr, &slot},
             {Split, -1, fifo.prod.offset})
PTO_TEMPLATE(PTO_SPLIT, TPUSH, (pto_impl::Fifo & fifo, GlobalRef slot), {&fifo, nullptr, &slot},
             {Split, -1, fifo.prod.next()})
PTO_TEMPLATE(PTO_SPLIT, TPOP, (pto_impl::Fifo & fifo, PtoGlobal &slot), {&fifo, nullptr, &slot},
             {Split, -1, fifo.cons.next()})
PTO_TEMPLATE(PTO_SPLIT, TFREE, (pto_impl::Fifo & fifo, GlobalRef slot), {&fifo, nullptr, &slot},
             {Split, -1})

template <class, class Source, class Config>
RecordEvent TPUSH(pto_impl::Fifo &fifo, TileRef tile, PTO_EVENTS) {
  static_assert(Config::SubBlockId == 0 && Config::AtomicT == AtomicType::AtomicNone &&
                    Config::ClipReluMode == NOCLIP_RELU && !Config::IsChannelSplit,
                "TPUSH does not support SubBlockId, AtomicT, ClipReluMode or IsChannelSplit");
  using Result = FixpipeConsDType<Config::QuantPre, typename Source::DType>;
  constexpr int relu = Config::ReluMode == ReluPreMode::NoRelu ? 0 : PTO_MOVE_RELU;
  return pto_impl::issue(PTO_OP_TPUSH, site, {&fifo, &tile},
                         {TILE_NO_SPLIT, -1, fifo.prod.next(), Result::scaling | relu, true,
                          pto_impl::ElementOf<typename Result::type>::value});
}

} // namespace pto

#endif
