// Element types and the enumerations that instructions take.
#ifndef PTO_COMMON_TYPE_HPP
#define PTO_COMMON_TYPE_HPP

#include "ptoc/tile.h"

// Address spaces and kernel attributes mean nothing on the host.
#define AICORE
#define __aicore__
#define __global__
#define __gm__
#define __in__
#define __out__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __tf__
#define PTO_INLINE inline
#define PTO_INST inline
#define PTO_INTERNAL inline

namespace pto {
namespace detail {

#if defined(PTO_TARGET_CPU)
constexpr PtoChip chip = PTO_CHIP_CPU;
#elif defined(PTO_NPU_ARCH_A5)
constexpr PtoChip chip = PTO_CHIP_A5;
#else
constexpr PtoChip chip = PTO_CHIP_A2A3;
#endif

// A floating-point format that the compiler lacks. Arithmetic on it is done in float.
template <PtoElement Element, class Bits> struct Narrow {
  Bits bits;

  Narrow() = default;
  template <class T, class = decltype(static_cast<double>(T()))>
  Narrow(T value) : bits(Bits(pto_element_encode(Element, static_cast<double>(value)))) {}
  operator float() const { return float(pto_element_decode(Element, bits)); }
  Narrow &operator+=(float other) { return *this = *this + other; }
  Narrow &operator-=(float other) { return *this = *this - other; }
  Narrow &operator*=(float other) { return *this = *this * other; }
  Narrow &operator/=(float other) { return *this = *this / other; }
};

} // namespace detail
} // namespace pto

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;
using bfloat16_t = pto::detail::Narrow<PTO_AS_BF16, uint16_t>;

namespace pto {

constexpr int DYNAMIC = -1;

enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class PadValue : uint64_t { Null, Zero, Max, Min, CustomBase = uint64_t(1) << 32 };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class Layout {
#define PTO_LAYOUT_NAME(id) id,
  PTO_LAYOUTS(PTO_LAYOUT_NAME)
#undef PTO_LAYOUT_NAME
      MAX
};

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_ROUND,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_TRUNC,
  CAST_ODD
};
enum class SaturationMode : uint8_t { ON, OFF };

namespace detail {

template <class T> struct ElementOf {
  static_assert(T(1) / T(2) == T(0), "this type cannot be an element of a tile");
  static constexpr PtoElement value =
      PtoElement((T(-1) < T(0) ? PTO_AS_I8 : PTO_AS_U8) + __builtin_ctz(sizeof(T)));
};
template <PtoElement Element> struct Is {
  static constexpr PtoElement value = Element;
};
template <class T> struct ElementOf<const T> : ElementOf<T> {};
template <> struct ElementOf<float> : Is<PTO_AS_F32> {};
template <> struct ElementOf<half> : Is<PTO_AS_F16> {};
template <PtoElement Element, class Bits> struct ElementOf<Narrow<Element, Bits>> : Is<Element> {};

} // namespace detail
} // namespace pto

#endif
