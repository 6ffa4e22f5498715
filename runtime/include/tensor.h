// ChipTensor: what orchestration code makes views of, and what a kernel's arguments point to.
#ifndef PTOC_TENSOR_H
#define PTOC_TENSOR_H

#include "data_type.h"

#define always_assert(condition)                                                                   \
  ((condition) ? (void)0                                                                           \
               : pto_run_abort("%s:%d: assertion failed: %s", __FILE__, __LINE__, #condition))
#define debug_assert(condition) always_assert(condition)

struct PTO2TaskId {
  uint64_t raw;

  static constexpr PTO2TaskId invalid() { return {PTO_NO_TASK}; }
  static constexpr PTO2TaskId make(uint8_t ring, uint32_t local) {
    return {uint64_t(ring) << 32 | local};
  }
  constexpr uint8_t ring() const { return uint8_t(raw >> 32); }
  constexpr uint32_t local() const { return uint32_t(raw); }
  constexpr bool is_valid() const { return raw != PTO_NO_TASK; }
  constexpr bool is_invalid() const { return !is_valid(); }
  constexpr bool operator==(const PTO2TaskId &other) const { return raw == other.raw; }
  constexpr bool operator!=(const PTO2TaskId &other) const { return raw != other.raw; }
};

struct PTOBufferHandle {
  uint64_t addr, size;
};

// The same bytes as a PtoTensor, through which the runtime does the work.
struct alignas(64) ChipTensor {
  PTOBufferHandle buffer;
  PTO2TaskId owner_task_id;
  uint64_t start_offset;
  int32_t version;
  uint32_t ndims;
  DataType dtype;
  bool manual_dep;
  bool is_contiguous;
  AddressSpace address_space;
  uint32_t shapes[MAX_TENSOR_DIMS];
  uint64_t extent_elem_cache;
  uint32_t strides[MAX_TENSOR_DIMS];
  uint8_t reserved[36];

  PtoTensor *raw() { return reinterpret_cast<PtoTensor *>(this); }
  const PtoTensor *raw() const { return reinterpret_cast<const PtoTensor *>(this); }

  uint64_t numel() const {
    uint64_t count = ndims > 0;
    for (uint32_t axis = 0; axis < ndims; axis++) count *= shapes[axis];
    return count;
  }
  uint64_t nbytes() const { return numel() * get_element_size(dtype); }
  uint64_t extent_elem() const { return extent_elem_cache; }
  uint64_t compute_flat_offset(const uint32_t indices[], uint32_t rank) const {
    return pto_tensor_offset(raw(), rank, indices);
  }

  // The start of the buffer, which a view's first element follows by start_offset.
  template <typename T> T *data_as() const { return reinterpret_cast<T *>(buffer.addr); }

  void copy(const ChipTensor &other) { *this = other; }
  void init_from(const ChipTensor &other) { *this = other; }

  ChipTensor view(const uint32_t shape[], const uint32_t offsets[], bool manual = false) const {
    return derive(manual, pto_tensor_view, shape, offsets);
  }
  ChipTensor slice(uint32_t axis, uint32_t start, uint32_t end, uint32_t step = 1,
                   bool manual = false) const {
    return derive(manual, pto_tensor_slice, axis, start, end, step);
  }
  ChipTensor transpose(uint32_t first, uint32_t second, bool manual = false) const {
    return derive(manual, pto_tensor_transpose, first, second);
  }
  ChipTensor permute(const uint32_t order[], bool manual = false) const {
    return derive(manual, pto_tensor_permute, order);
  }
  ChipTensor reshape(const uint32_t shape[], uint32_t rank, bool manual = false) const {
    return derive(manual, pto_tensor_reshape, rank, shape);
  }

private:
  template <typename Change, typename... Arguments>
  ChipTensor derive(bool manual, Change change, Arguments... arguments) const {
    ChipTensor result = *this;
    result.manual_dep = manual;
    change(result.raw(), arguments...);
    return result;
  }
};

static_assert(sizeof(ChipTensor) == 128 && sizeof(PtoTensor) == 128);
static_assert(offsetof(ChipTensor, shapes) == 44 && offsetof(PtoTensor, shape) == 44);
static_assert(offsetof(ChipTensor, strides) == 72 && offsetof(PtoTensor, strides) == 72);

inline ChipTensor make_tensor_strided(void *data, const uint32_t shape[], const uint32_t strides[],
                                      uint32_t rank, DataType dtype = DataType::FLOAT32,
                                      bool manual = false, int32_t version = 0,
                                      AddressSpace space = AddressSpace::HOST) {
  ChipTensor tensor;
  pto_tensor_wrap(tensor.raw(), data, uint8_t(dtype), rank, shape, strides);
  tensor.manual_dep = manual;
  tensor.version = version;
  tensor.address_space = space;
  return tensor;
}

inline ChipTensor make_tensor_external(void *data, const uint32_t shape[], uint32_t rank,
                                       DataType dtype = DataType::FLOAT32, bool manual = false,
                                       int32_t version = 0,
                                       AddressSpace space = AddressSpace::HOST) {
  return make_tensor_strided(data, shape, nullptr, rank, dtype, manual, version, space);
}

#endif
