#pragma once
namespace pto {
template <class T, class Address> void TASSIGN_IMPL(T &tile, Address address) {
  tile.data = decltype(tile.data)(uintptr_t(address));
}
template <class T, class Address> void TASSIGN(T &tile, Address address) {
  TASSIGN_IMPL(tile, address);
}
#if __NPU_ARCH__ == 2201
#include "pto/npu/a2a3/instructions.hpp"
#else
#include "pto/npu/a5/instructions.hpp"
#endif
} // namespace pto
