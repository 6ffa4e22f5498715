// pto-isa's names for an a5's registers, over the intrinsics of ptoc/vf.hpp.
#ifndef PTO_COMMON_REGISTERS_HPP
#define PTO_COMMON_REGISTERS_HPP

#include "pto/common/type.hpp"
#include "ptoc/simt.hpp"
#include "ptoc/vf.hpp"

namespace pto {

using MaskReg = vector_bool;
using UnalignReg = vector_align;

constexpr uint32_t VECTOR_REG_WIDTH = CCE_VL;

template <class T> struct RegTensor {
  using RegType = ptoc::vf::Vector<pto_impl::is_int4<T> ? PTO_I4 : pto_impl::ElementOf<T>::value>;
  RegType reg;
  operator RegType &() { return reg; }
};

// A mask of the first `count` lanes, which are then taken from it.
template <class T> MaskReg CreatePredicate(uint32_t &count, PTO_VF_AT) {
  if constexpr (sizeof(T) == 1) return plt_b8(count, POST_UPDATE, file, line);
  else if constexpr (sizeof(T) == 2) return plt_b16(count, POST_UPDATE, file, line);
  else return plt_b32(count, POST_UPDATE, file, line);
}

template <class T> MaskReg PSetWithType(int pattern, PTO_VF_AT) {
  if constexpr (sizeof(T) == 1) return pset_b8(pattern, file, line);
  else if constexpr (sizeof(T) == 2) return pset_b16(pattern, file, line);
  else return pset_b32(pattern, file, line);
}

enum class DistVST { DIST_NORM = ::DIST_NORM_B8, DIST_ONEPT = ::DIST_ONEPT_B8 };

// The distribution of that kind for elements of this size.
template <class T, DistVST Kind> constexpr ::DistVST GetDistVst() {
  return ::DistVST(int(Kind) + sizeof(T) / 2);
}

} // namespace pto

// A thread's conversion of a scalar. It is here for want of the element types in ptoc/simt.hpp.
template <class To, class From> To __convert(From value, int rounding, int saturation) {
  using pto::pto_impl::ElementOf;
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits =
      pto_simt_convert(ElementOf<To>::value, ElementOf<From>::value, bits, rounding | saturation);
  To converted;
  __builtin_memcpy(&converted, &bits, sizeof converted);
  return converted;
}

#endif
