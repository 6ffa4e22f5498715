// What happens to an accumulator on its way into a FIFO.
#ifndef PTO_COMMON_FIXPIPE_HPP
#define PTO_COMMON_FIXPIPE_HPP

#include "pto/common/call.hpp"

namespace pto {

enum ClipReluMode_t { NOCLIP_RELU, CLIP_RELU };
enum class LayoutMode_t : uint8_t { NZ2NZ, NZ2ND, NZ2DN };

template <QuantMode_t Mode, class Source> struct FixpipeConsDType {
  using type = Source;
  static constexpr int scaling = 0;
};
#define PTO_QUANT_TYPE(name, T, bits)                                                              \
  template <class Source> struct FixpipeConsDType<name, Source> {                                  \
    using type = T;                                                                                \
    static constexpr int scaling = bits;                                                           \
  };
PTO_QUANT_MODES(PTO_QUANT_TYPE)
#undef PTO_QUANT_TYPE
template <QuantMode_t Mode, class Source>
using FixpipeConsDType_t = typename FixpipeConsDType<Mode, Source>::type;

template <LayoutMode_t Layout_ = LayoutMode_t::NZ2ND, QuantMode_t Quant = NoQuant,
          ReluPreMode Relu = ReluPreMode::NoRelu, STPhase Phase_ = STPhase::Unspecified,
          uint8_t SubBlock = 0, AtomicType Atomic = AtomicType::AtomicNone,
          ClipReluMode_t Clip = NOCLIP_RELU, bool ChannelSplit = false>
struct FixpipeParams {
  static constexpr LayoutMode_t LayoutMode = Layout_;
  static constexpr QuantMode_t QuantPre = Quant;
  static constexpr ReluPreMode ReluMode = Relu;
  static constexpr STPhase Phase = Phase_;
  static constexpr uint8_t SubBlockId = SubBlock;
  static constexpr AtomicType AtomicT = Atomic;
  static constexpr ClipReluMode_t ClipReluMode = Clip;
  static constexpr bool IsChannelSplit = ChannelSplit;
};

// These hold until they are set again, for TPUSH with FixpipeParams.
PTO_TEMPLATE((class Out), SET_QUANT_SCALAR, (float scale), {},
             {__builtin_bit_cast(uint32_t, scale) |
              int64_t(pto_impl::ElementOf<Out>::value == PTO_I8) << 46})
PTO_DEFINE(SET_QUANT_VECTOR, (TileRef words), {&words})

} // namespace pto

#endif
