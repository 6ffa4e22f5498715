// Element types and the enumerations that instructions take.
#ifndef PTO_COMMON_TYPE_HPP
#define PTO_COMMON_TYPE_HPP

#include "ptoc/qualifiers.h"
#include "ptoc/tile.h"

#define AICORE
#define PTO_INLINE inline
#define PTO_INST inline
#define PTO_INTERNAL inline
#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)

namespace pto {
namespace pto_impl {

#if defined(PTO_TARGET_CPU)
constexpr PtoChip chip = PTO_CHIP_CPU;
#elif defined(PTO_NPU_ARCH_A5)
constexpr PtoChip chip = PTO_CHIP_A5;
#else
constexpr PtoChip chip = PTO_CHIP_A2A3;
#endif

// A program for the ISA's simulator that names no chip is held to the rules of none.
#if defined(__CPU_SIM) && !defined(PTO_NPU_ARCH_A2A3) && !defined(PTO_NPU_ARCH_A5) &&              \
    !defined(PTO_NO_DEVICE_RULES)
#define PTO_NO_DEVICE_RULES
#endif
#ifdef PTO_NO_DEVICE_RULES
constexpr bool has_rules = false;
#else
constexpr bool has_rules = chip != PTO_CHIP_CPU;
#endif

#ifdef __PTO_AUTO__
constexpr bool automatic = true;
#else
constexpr bool automatic = false;
#endif

template <bool> struct Require {};
template <> struct Require<true> {
  using type = int;
};

// A floating-point format that the compiler lacks. Arithmetic on it is done in float.
template <PtoElement Element, class Bits> struct Narrow {
  Bits bits;

  Narrow() = default;
  template <class T, class = decltype(static_cast<double>(T()))>
  constexpr Narrow(T value) : bits(encode(static_cast<float>(value))) {}
  constexpr operator float() const {
    if (Element == PTO_BF16) return __builtin_bit_cast(float, uint32_t(bits) << 16);
    return float(pto_element_decode(Element, bits));
  }
  Narrow &operator+=(float other) { return *this = *this + other; }
  Narrow &operator-=(float other) { return *this = *this - other; }
  Narrow &operator*=(float other) { return *this = *this * other; }
  Narrow &operator/=(float other) { return *this = *this / other; }

private:
  static constexpr Bits encode(float value) {
    if (Element != PTO_BF16) return Bits(pto_element_encode(Element, value));
    uint32_t wide = __builtin_bit_cast(uint32_t, value);
    return Bits(__builtin_isnan(value) ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
};

} // namespace pto_impl
} // namespace pto

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;
using bfloat16_t = pto::pto_impl::Narrow<PTO_BF16, uint16_t>;
using float8_e4m3_t = pto::pto_impl::Narrow<PTO_F8E4M3, uint8_t>;
using float8_e5m2_t = pto::pto_impl::Narrow<PTO_F8E5M2, uint8_t>;
using float8_e8m0_t = pto::pto_impl::Narrow<PTO_F8E8M0, uint8_t>;
using hifloat8_t = pto::pto_impl::Narrow<PTO_HIF8, uint8_t>;

// Two values share a byte, but shapes and strides count the values.
using float4_e2m1x2_t = pto::pto_impl::Narrow<PTO_F4E2M1, uint8_t>;
using float4_e1m2x2_t = pto::pto_impl::Narrow<PTO_F4E1M2, uint8_t>;

namespace pto {

// Two values share a byte, and shapes count the bytes.
struct int4b_t {
  uint8_t storage;

  int4b_t() = default;
  explicit int4b_t(int32_t value) : storage(uint8_t(value & 15)) {}
  operator int8_t() const { return int8_t(((storage & 15) ^ 8) - 8); }
};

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
enum class CmpMode : uint8_t { EQ, NE, LT, LE, GT, GE };
enum class MaskPattern : uint8_t { P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111 };
enum class HistByte : uint8_t { BYTE_0, BYTE_1, BYTE_2, BYTE_3 };
enum class PrintFormat : uint8_t { Width8_Precision4, Width8_Precision2, Width10_Precision6 };
enum class TFillPadMode : uint8_t { Normal, InPlace, Expand };

enum class AtomicType : uint8_t { AtomicNone, AtomicAdd };
enum class ReluPreMode : uint8_t { NoRelu, NormalRelu };
enum class AccToVecMode : uint8_t {
  SingleModeVec0,
  SingleModeVec1,
  DualModeSplitM,
  DualModeSplitN
};

enum class Coalesce : uint8_t { Row, Elem };
enum class GatherExec : uint8_t { Scalar, Simt };
enum class GatherAxis : uint8_t { GATHER_ROW, GATHER_COL };
enum class GatherOOB : uint8_t { Undefined, Clamp, Wrap, Zero };
enum class ScatterAxis : uint8_t { SCATTER_ROW, SCATTER_COL };
enum class ScatterAtomicOp : uint8_t { None, Add, Max, Min };
enum class ScatterOOB : uint8_t { Undefined, Skip, Clamp, Wrap };
enum class ScatterConflict : uint8_t { Last, Default };

enum class QuantType { MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM };
enum class QuantScaleAlg { OCP, NV };
enum class MxQuantAlg { OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1 };
enum class VecStoreMode { ND, NZ };

enum class SyncAllMode : uint8_t { Hard, Soft };
enum class SyncCoreType : uint8_t { AIVOnly, AICOnly, Mix };

// These choose how the chip goes about an instruction. The results here are the same for each.
enum class STPhase : uint8_t { Unspecified, Partial = 2, Final };
enum class AccPhase : uint8_t { Unspecified, Unknown = Unspecified, Partial = 2, Final };
enum class TInsertMode : uint8_t { SPLIT2 = 2, SPLIT4 };
enum class SetFmatrixMode { FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL };
#define PTO_ALGORITHM(name) enum class name##Algorithm : uint8_t{DEFAULT, HIGH_PRECISION};
// clang-format off
PTO_ALGORITHM(Div) PTO_ALGORITHM(Exp) PTO_ALGORITHM(Fmod) PTO_ALGORITHM(FmodS) PTO_ALGORITHM(Log)
PTO_ALGORITHM(Pow) PTO_ALGORITHM(Recip) PTO_ALGORITHM(Rem) PTO_ALGORITHM(RemS)
PTO_ALGORITHM(Rsqrt) PTO_ALGORITHM(Sqrt)
// clang-format on
#undef PTO_ALGORITHM

        using TRandomKey = uint32_t[2];
using TRandomCounter = uint32_t[4];

struct MrgSortExecutedNumList {
  uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};

namespace pto_impl {

constexpr PtoElement integer_type(int bits, PtoKind kind) {
#define PTO_DTYPE(id, code, name, width, sort, ...)                                                \
  if (bits == (width) && kind == PTO_KIND_##sort) return PTO_##id;
#include "ptoc/elements.def"
  return PTO_I64;
}

template <class T> struct ElementOf {
  static_assert(T(1) / T(2) == T(0), "this type cannot be an element of a tile");
  static constexpr PtoElement value =
      integer_type(8 * sizeof(T), T(-1) < T(0) ? PTO_KIND_SIGNED : PTO_KIND_UNSIGNED);
};
template <PtoElement Element> struct Is {
  static constexpr PtoElement value = Element;
};
template <class T> struct ElementOf<const T> : ElementOf<T> {};
template <class T> struct ElementOf<volatile T> : ElementOf<T> {};
template <> struct ElementOf<bool> : Is<PTO_U8> {};
template <> struct ElementOf<int4b_t> : Is<PTO_U8> {};
template <> struct ElementOf<float> : Is<PTO_F32> {};
template <> struct ElementOf<half> : Is<PTO_F16> {};
template <PtoElement Element, class Bits> struct ElementOf<Narrow<Element, Bits>> : Is<Element> {};

template <class T> constexpr bool is_int4 = false;
template <> inline constexpr bool is_int4<int4b_t> = true;

} // namespace pto_impl

} // namespace pto

template <class T> constexpr bool IsTwinType() {
  constexpr PtoElement element = pto::pto_impl::ElementOf<T>::value;
  return element == PTO_F4E2M1 || element == PTO_F4E1M2;
}

#ifdef __CPU_SIM
#include "pto/cpu/host.hpp"
#endif

#endif
