// For a whole program that calls its kernels as plain functions: the host library's memory and
// stream calls, a thread's identity, and the standard headers that such programs take for granted.
#ifndef PTO_CPU_HOST_HPP
#define PTO_CPU_HOST_HPP

#include "pto/common/type.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

using aclFloat16 = half;
using aclError = int;
using aclrtStream = void *;
enum { ACL_SUCCESS, ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_BAD_ALLOC = 200000 };
enum { ACL_MEM_MALLOC_HUGE_FIRST };
enum { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE };

#define aclFloat16ToFloat(x) float(x)

// Kernels run as they are called, so there is no device to set up or wait for.
inline aclError aclInit(const char *) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream *stream) { return *stream = nullptr, ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return pto_host_end_kernel(), ACL_SUCCESS; }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }

inline aclError aclrtMallocHost(void **data, size_t size) {
  *data = std::calloc(size ? size : 1, 1);
  return *data ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}
inline aclError aclrtMalloc(void **data, size_t size, int) { return aclrtMallocHost(data, size); }
inline aclError aclrtFreeHost(void *data) { return std::free(data), ACL_SUCCESS; }
inline aclError aclrtFree(void *data) { return aclrtFreeHost(data); }
inline aclError aclrtMemcpy(void *dst, size_t capacity, const void *src, size_t size, int) {
  if (size > capacity) return ACL_ERROR_INVALID_PARAM;
  return std::memcpy(dst, src, size), ACL_SUCCESS;
}
inline aclError aclrtMemset(void *dst, size_t capacity, int value, size_t size) {
  if (size > capacity) return ACL_ERROR_INVALID_PARAM;
  return std::memset(dst, value, size), ACL_SUCCESS;
}

namespace pto {

enum class NPUArch { A2A3, A5 };
inline void NPU_MEMORY_INIT(NPUArch = NPUArch::A2A3) {} // a thread's memories are made on first use
inline void NPU_MEMORY_CLEAR() { pto_host_clear_memory(); }
struct NPUMemoryModel {
  static NPUMemoryModel Instance() { return {}; }
  void Initialize(NPUArch arch) { NPU_MEMORY_INIT(arch); }
};

namespace cpu_sim {

inline void set_execution_context(uint32_t block, uint32_t subblock, uint32_t subblocks = 1) {
  pto_host_identify(int32_t(block), int32_t(subblock), int32_t(subblocks));
}
inline void reset_execution_context() { set_execution_context(0, 0); }

class ScopedExecutionContext {
public:
  ScopedExecutionContext(uint32_t block, uint32_t subblock, uint32_t subblocks = 1) {
    set_execution_context(block, subblock, subblocks);
  }
  ScopedExecutionContext(const ScopedExecutionContext &) = delete;
  ~ScopedExecutionContext() { pto_host_identify(old_block, old_subblock, old_subblocks); }

private:
  int32_t old_block = pto_block_index(), old_subblock = pto_subblock_index();
  int32_t old_subblocks = pto_subblock_count();
};

} // namespace cpu_sim
} // namespace pto

#endif
