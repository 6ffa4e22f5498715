// Stands in for the device compiler, so that clang can compile a kernel against the device headers
// of pto-isa. It comes before the kernel's own text, with pto-isa first on the include path and
// __NPU_ARCH__ naming the chip. Unless NDEBUG is defined, assertions hold and TPRINT works.
#ifndef PTOC_DEVICE_PRELUDE_HPP
#define PTOC_DEVICE_PRELUDE_HPP

#if __clang_major__ < 17
#error "pto-isa's device headers need clang 17 or later; set CXX"
#endif

#include "ptoc/builtins.hpp"
#include "ptoc/cce.h"
#include "ptoc/device/scalars.hpp"
#include "ptoc/qualifiers.h"

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif
#if !defined(_DEBUG) && !defined(NDEBUG)
#define _DEBUG
#endif

// The headers' scalar loops also load padding, so to the checker a load is no use of a value yet.
#define PTO_POINTER_LOADS PTO_POINTER_COPIES

using half = _Float16;
using bfloat16_t = __bf16;

// clang calls these to round to bfloat16_t, and libgcc has them only from release 13.
extern "C" __attribute__((weak, visibility("hidden"))) bfloat16_t __truncdfbf2(double value) {
  return __builtin_bit_cast(bfloat16_t, uint16_t(pto_element_encode(PTO_BF16, value)));
}
extern "C" __attribute__((weak, visibility("hidden"))) bfloat16_t __truncsfbf2(float value) {
  return __truncdfbf2(value);
}

#if __NPU_ARCH__ == 2201
#ifdef __DAV_CUBE__
#define __DAV_C220_CUBE__
#endif
#ifdef __DAV_VEC__
#define __DAV_C220_VEC__
#endif
#include "ptoc/cce.hpp"
#else
#include "ptoc/device/a5.hpp"
#endif

// Only its cost model spells AICORE in standard C++. That also names two types, wrongly for us.
#define __COSTMODEL
#define bfloat16_t pto_unused_bfloat16_t
#define aclFloat16 pto_unused_float16_t
#include <pto/common/type.hpp>
#undef aclFloat16
#undef bfloat16_t
#undef __COSTMODEL
#undef PTO_CPU_ASSERT
#define PTO_CPU_ASSERT(...) ((void)0)

#include <pto/common/debug.h>
#ifdef _DEBUG
#include "ptoc/device/errata.hpp"
#undef PTO_ASSERT
#define PTO_ASSERT(condition, message)                                                             \
  do {                                                                                             \
    if constexpr (!pto_is_erratum(#condition))                                                     \
      if (!(condition)) pto_cce_fail({__FILE__, __LINE__}, #condition, message);                   \
  } while (0)
#endif

// The tile types specialise a template on __gm__, which is empty here.
#pragma push_macro("__CCE_AICORE__")
#undef __CCE_AICORE__
#if defined(__CCE__) && defined(PTO_WATCH_POINTERS)
// For a core, pto-cc's clang defines only the marked ones of the constants that need a constructor.
#pragma clang attribute push(__attribute__((device)), apply_to = variable(is_global))
#include <pto/common/pto_tile.hpp>
#pragma clang attribute pop
#else
#include <pto/common/pto_tile.hpp>
#endif
#pragma pop_macro("__CCE_AICORE__")

#include <pto/pto-inst.hpp>

// Device code follows pointers into tiles, so a tile gets the host's pointer for its address. These
// overloads are more specialised than pto-isa's, to which they hand on.
namespace pto {
#define PTO_ASSIGN_BY(Address)                                                                     \
  template <class Tile, int Space = int(Tile::Loc)>                                                \
  void TASSIGN_IMPL(Tile &tile, Address address, PTO_SITE) {                                       \
    void *data = pto_cce_place(Space, uint64_t(address), site);                                    \
    TASSIGN_IMPL<Tile, uintptr_t>(tile, uintptr_t(data));                                          \
  }
PTO_ASSIGN_BY(signed char)
PTO_ASSIGN_BY(unsigned char)
PTO_ASSIGN_BY(short)
PTO_ASSIGN_BY(unsigned short)
PTO_ASSIGN_BY(int)
PTO_ASSIGN_BY(unsigned)
PTO_ASSIGN_BY(long)
PTO_ASSIGN_BY(unsigned long)
PTO_ASSIGN_BY(long long)
PTO_ASSIGN_BY(unsigned long long)
#undef PTO_ASSIGN_BY
} // namespace pto

#endif
