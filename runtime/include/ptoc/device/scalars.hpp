// The scalar functions that the device compiler builds in. A kernel may declare its own instead.
#ifndef PTOC_DEVICE_SCALARS_HPP
#define PTOC_DEVICE_SCALARS_HPP

#include "ptoc/builtins.hpp"

template <class A, class B> constexpr auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> constexpr auto max(A a, B b) { return a < b ? b : a; }

// The instruction cache is always warm.
inline void preload(const void *, int64_t) {}
inline int64_t get_icache_prl_st() { return 0; }

#define __cce_get_tile_ptr(pointer) (pointer)

#endif
