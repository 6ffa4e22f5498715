// Element types and 64-bit scalar slots, under the orchestration interface's names.
#ifndef PTOC_DATA_TYPE_H
#define PTOC_DATA_TYPE_H

#include "ptoc/task.h"

constexpr int MAX_TENSOR_DIMS = PTO_MAX_RANK;

enum class AddressSpace : uint8_t { HOST, DEVICE };

enum class DataType : uint8_t {
#define PTO_DTYPE(id, code, name, bits, kind, exponent, mantissa, cpp, member, ...) member = (code),
#include "ptoc/elements.def"
  DATA_TYPE_NUM = PTO_DTYPE_COUNT
};

inline uint64_t get_element_size(DataType dtype) { return pto_abi_dtype_size(uint8_t(dtype)); }
inline const char *get_dtype_name(DataType dtype) { return pto_abi_dtype_name(uint8_t(dtype)); }

// A value's bits in the low bytes of a slot, and zeros above.
template <typename T> inline uint64_t to_u64(T value) {
  static_assert(sizeof value <= sizeof(uint64_t), "a scalar has at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <typename T> inline T from_u64(uint64_t bits) {
  static_assert(sizeof(T) <= sizeof bits, "a scalar has at most 8 bytes");
  T value;
  __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}

#endif
