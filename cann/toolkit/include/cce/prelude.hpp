// What the vendor's compiler knows before a source's first line. pto-cc includes this for the host
// and for each kind of core.
#ifndef CCE_PRELUDE_HPP
#define CCE_PRELUDE_HPP
#pragma clang system_header

// Clang is in its HIP mode only to read launches. No library may take this for a GPU.
#undef __HIP__
#undef __HIPCC__
#undef __HIPSTDPAR__
#undef __HIP_DEVICE_COMPILE__
#undef __CUDA_ARCH__
#undef __AMDGCN__
#undef __AMDGPU__
#define __CCE__ 1

#ifdef PTO_DEVICE_HEADERS
#include "ptoc/device/prelude.hpp"
#else
#include "pto/common/call.hpp"
#include "ptoc/cce.hpp"
#include "ptoc/device/scalars.hpp"

// An instruction's inner name, which some kernels call.
#define TCOLEXPAND_IMPL TCOLEXPAND
#define TCONCAT_IMPL TCONCAT
#define TROWEXPANDSUB_IMPL TROWEXPANDSUB
// And those of a tile's valid extents.
#define RowMaskInternal valid_rows
#define ColMaskInternal valid_cols
#ifdef PTO_NPU_ARCH_A5
namespace pto {
constexpr uint32_t BLOCK_SIZE = 32, B4_C0_SIZE = 64;
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13,
                   SYNC_AIV_ONLY_ALL = 14, SYNC_FLAG_ID_MAX = 16;
template <class T, class Dst, class Src>
void TMovToVecNd2Nz(T *to, T *from, uint32_t rows, uint32_t cols, uint32_t) {
  Dst dst;
  Src src;
  TASSIGN(dst, uint64_t(to)), TASSIGN(src, uint64_t(from));
  dst.valid_rows = src.valid_rows = rows, dst.valid_cols = src.valid_cols = cols;
  TMOV(dst, src);
}
} // namespace pto
#endif
#endif
#include "ptoc/pointers.h"

// Blocks do not take turns on a core here, so each counts as having cores of its own.
inline uint32_t get_coreid() { return get_block_idx() * get_subblockdim() + get_subblockid(); }

// pto-isa's headers bring these with them, and kernels count on that.
#include <climits>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#undef __global__
#define __global__ __attribute__((global))
#define __fp16 _Float16
#define __host__
#define __kfc_workspace__
#define aicore [gnu::unused] // as in `[aicore]`

// pto-cc reads from a kernel's section how many cube and vector cores each block has.
#define __mix__(cubes, vectors) __attribute__((section(".text.pto_mix_" #cubes "_" #vectors)))
#define __cube__ __mix__(1, 0)
#define __vector__ __mix__(0, 1)

// Clang calls this for `<<<blocks, l2, stream>>>`, and then the stub that pto-cc makes the launch.
extern "C" int pto_launch_configure(uint32_t blocks);
namespace ptoc {
struct Ignored { // the L2's settings, or on a5 a number of bytes
  template <class T> Ignored(T) {}
};
} // namespace ptoc
static inline int hipConfigureCall(uint32_t blocks, ptoc::Ignored = 0, const void * = nullptr) {
  return pto_launch_configure(blocks);
}

#endif
