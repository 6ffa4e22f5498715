// An a5's SIMT functions: scalar code that up to 2,048 threads run, in warps of 32. The launch, the
// threads' numbers, the barrier, the atomics and the __builtin_cce functions have the device
// compiler's names. No public source spells the rest, which are named as in CUDA.
#ifndef PTOC_SIMT_HPP
#define PTOC_SIMT_HPP

#include "ptoc/vf.hpp"

#define __simt_vf__
#define __simt_callee__
#define LAUNCH_BOUND(threads)

namespace cce {

struct dim3 {
  uint32_t x, y, z;
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

} // namespace cce

namespace ptoc::simt {

// Takes the place of the call, which cannot follow a pack of arguments.
struct Launch {
  uint32_t extent[3];
  PtoSite site;
  Launch(cce::dim3 of, PTO_SITE) : extent{of.x, of.y, of.z}, site(site) {}
};

template <int Axis, bool IsExtent> struct Coordinate {
  operator uint32_t() const {
    PtoThread thread = pto_simt_thread({"?", 0});
    return (IsExtent ? thread.extent : thread.index)[Axis];
  }
};
template <bool IsExtent> struct Coordinates {
  Coordinate<0, IsExtent> x;
  Coordinate<1, IsExtent> y;
  Coordinate<2, IsExtent> z;
};

// The values that the threads of a warp have at one place.
template <class T> struct Warp {
  uint64_t words[PTO_WARP];
  uint32_t present, lane;

  PTO_VF_FUNCTION Warp(T value, PtoSite site) : lane(pto_simt_thread(site).lane) {
    uint64_t word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    present = pto_simt_exchange(word, words, site);
  }
  PTO_VF_FUNCTION T operator[](uint32_t index) const {
    T value;
    __builtin_memcpy(&value, &words[present >> index & 1 ? index : lane], sizeof value);
    return value;
  }
  // A thread keeps its own value if `index` is outside its group of `width` lanes.
  T in_group(int64_t index, uint32_t width) const {
    return (*this)[uint64_t(index) / width == lane / width ? uint32_t(index) : lane];
  }
  template <class Combine> T fold(Combine combine) const {
    T all = (*this)[__builtin_ctz(present)];
    for (uint32_t rest = present & (present - 1); rest; rest &= rest - 1)
      all = combine(all, (*this)[__builtin_ctz(rest)]);
    return all;
  }
};

// Replaces `*address` by `change` of it, and gives what it was.
template <class T, class Change> PTO_VF_FUNCTION T update(T *address, PtoSite site, Change change) {
  address = seen(PTO_OP_load_scalar, address, true, site);
  T before, after;
  __atomic_load(address, &before, __ATOMIC_RELAXED);
  do after = change(before);
  while (!__atomic_compare_exchange(address, &before, &after, true, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED));
  return before;
}

} // namespace ptoc::simt

namespace cce {

template <auto Function, class... Arguments>
PTO_VF_FUNCTION void async_invoke(ptoc::simt::Launch launch, Arguments... arguments) {
  auto call = [=]() __attribute__((no_sanitize("address"))) { Function(arguments...); };
  pto_simt_launch(
      launch.extent, [](void *it) { (*static_cast<decltype(call) *>(it))(); }, &call, launch.site);
}

} // namespace cce

constexpr ptoc::simt::Coordinates<false> threadIdx{};
constexpr ptoc::simt::Coordinates<true> blockDim{};

#define PTO_SIMT_QUERY(name, field)                                                                \
  inline uint32_t __cce_simt_get_##name(PTO_SITE) { return pto_simt_thread(site).field; }
PTO_SIMT_QUERY(TID_X, index[0])
PTO_SIMT_QUERY(TID_Y, index[1])
PTO_SIMT_QUERY(TID_Z, index[2])
PTO_SIMT_QUERY(BLOCK_DIM_X, extent[0])
PTO_SIMT_QUERY(BLOCK_DIM_Y, extent[1])
PTO_SIMT_QUERY(BLOCK_DIM_Z, extent[2])
PTO_SIMT_QUERY(laneID, lane)
#undef PTO_SIMT_QUERY

inline void __sync_workitems(PTO_SITE) { pto_simt_sync(site); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// clang-format off
#define PTO_SIMT_SHUFFLE(name, index)                                                              \
  template <class T> T name(T value, int32_t n, uint32_t width = PTO_WARP, PTO_SITE) {             \
    ptoc::simt::Warp<T> warp(value, site);                                                         \
    int64_t lane = warp.lane;                                                                      \
    return warp.in_group(index, width);                                                            \
  }
PTO_SIMT_SHUFFLE(__shfl, lane - lane % width + uint32_t(n) % width)
PTO_SIMT_SHUFFLE(__shfl_up, lane - n)
PTO_SIMT_SHUFFLE(__shfl_down, lane + n)
PTO_SIMT_SHUFFLE(__shfl_xor, lane ^ n)
#undef PTO_SIMT_SHUFFLE

#define PTO_SIMT_REDUCE(name, result)                                                              \
  template <class T> T __reduce_##name(T value, PTO_SITE) {                                        \
    return ptoc::simt::Warp<T>(value, site).fold([](T a, T b) { return T(result); });              \
  }                                                                                                \
  template <class = void> float __builtin_cce_redux_##name##_f32(float value, PTO_SITE) {          \
    return __reduce_##name(value, site);                                                           \
  }
PTO_SIMT_REDUCE(add, a + b)
PTO_SIMT_REDUCE(max, a < b ? b : a)
PTO_SIMT_REDUCE(min, b < a ? b : a)
#undef PTO_SIMT_REDUCE

template <class = void> uint32_t __ballot(bool holds, PTO_SITE) {
  return __reduce_add(uint32_t(holds) << __cce_simt_get_laneID(site), site);
}
template <class = void> bool __any(bool holds, PTO_SITE) { return __reduce_max(holds, site); }
template <class = void> bool __all(bool holds, PTO_SITE) { return __reduce_min(holds, site); }

#define PTO_SIMT_ATOMIC(name, result)                                                              \
  template <class T, class V> T atomic##name(T *address, V given, PTO_SITE) {                      \
    return ptoc::simt::update(address, site, [b = T(given)](T a) { return (void)a, T(result); });  \
  }
PTO_SIMT_ATOMIC(Add, a + b)
PTO_SIMT_ATOMIC(Sub, a - b)
PTO_SIMT_ATOMIC(Max, a < b ? b : a)
PTO_SIMT_ATOMIC(Min, b < a ? b : a)
PTO_SIMT_ATOMIC(And, a & b)
PTO_SIMT_ATOMIC(Or, a | b)
PTO_SIMT_ATOMIC(Xor, a ^ b)
PTO_SIMT_ATOMIC(Exch, b)
#undef PTO_SIMT_ATOMIC
// clang-format on

template <class T, class V> T atomicCAS(T *address, V expected, V value, PTO_SITE) {
  return ptoc::simt::update(address, site, [from = T(expected), to = T(value)](T now) {
    return __builtin_memcmp(&now, &from, sizeof now) ? now : to;
  });
}

template <class T> T __mulhi(T a, T b) {
  return T((unsigned __int128)a * (unsigned __int128)b >> 8 * sizeof(T));
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t word = 0;
  for (int i = 0; i < 4; i++)
    word |= uint32_t(uint8_t((uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * i & 7))) << 8 * i;
  return word;
}

inline float __builtin_cce_expf(float x) { return __builtin_expf(x); }
inline float __builtin_cce_logf(float x) { return __builtin_logf(x); }
inline float __builtin_cce_sqrtf(float x) { return __builtin_sqrtf(x); }

#endif
