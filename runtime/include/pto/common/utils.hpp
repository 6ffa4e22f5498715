// Helpers of pto-isa's own that kernels also use, mostly around intrinsics.
#ifndef PTO_COMMON_UTILS_HPP
#define PTO_COMMON_UTILS_HPP

#include "pto/common/call.hpp"

namespace pto {

// Selects the first lanes, of 128.
inline void SetContinuousMask(unsigned lanes) {
  uint64_t halves[2];
  for (unsigned i = 0; i < 2; i++)
    halves[i] = lanes <= 64 * i ? 0 : lanes >= 64 * (i + 1) ? ~0UL : (1UL << lanes % 64) - 1;
  set_vector_mask(halves[1], halves[0]);
}
inline void SetVectorCount(uint64_t count) { set_vector_mask(0, count); }
template <class> void SetContMaskByDType(unsigned lanes) { SetContinuousMask(lanes); }
template <class> void SetFullVecMaskByDType() { SetContinuousMask(128); }

constexpr int32_t CeilDivision(int32_t n, int32_t unit) { return unit ? (n + unit - 1) / unit : 0; }
constexpr uint32_t CeilAlignment(uint32_t n, uint32_t unit) {
  return unit ? (n + unit - 1) / unit * unit : 0;
}

enum class TileLayoutCustom : uint8_t { ND, DN, NZ, ZN, ZZ, NONE };

template <class T> constexpr TileLayoutCustom GetTileLayoutCustom() {
  using Name = TileLayoutCustom;
  if (!T::isBoxedLayout) return T::isRowMajor ? Name::ND : Name::DN;
  if (T::SFractalSize != 512) return Name::NONE;
  if (T::isInnerRowMajor) return T::isRowMajor ? Name::ZZ : Name::NZ;
  return T::isRowMajor ? Name::ZN : Name::NONE;
}

// One element in so many is picked.
template <MaskPattern Pattern> constexpr int GetTimesByMask() {
  return Pattern == MaskPattern::P1111 ? 1 : Pattern <= MaskPattern::P1010 ? 2 : 4;
}

} // namespace pto

#define PTO_CEIL(n, unit) (((n) + (unit) - 1) / (unit) * (unit))

#endif
