// The arguments of the entry function and of a task, and what a submit gives back.
#ifndef PTOC_TASK_ARGS_H
#define PTOC_TASK_ARGS_H

#include "std_min_max.h"
#include "tensor.h"

constexpr int MAX_TENSOR_ARGS = PTO_MAX_TASK_TENSORS;
constexpr int MAX_SCALAR_ARGS = PTO_MAX_TASK_SCALARS;
constexpr int32_t INVALID_KERNEL_ID = PTO_NO_KERNEL;

namespace ptoc {
inline void check_index(const char *what, int64_t index, int64_t count) {
  if (index < 0 || index >= count)
    pto_run_abort("%s %lld was asked for, but there are %lld", what, (long long)index,
                  (long long)count);
}
} // namespace ptoc

struct TensorRef {
  const ChipTensor *tensor;
  const ChipTensor &ref() const { return *tensor; }
};

struct ChipTaskArgs {
  PtoEntryArguments raw;

  int32_t tensor_count() const { return raw.tensor_count; }
  int32_t scalar_count() const { return raw.scalar_count; }
  TensorRef tensor(int32_t index) const {
    ptoc::check_index("entry tensor", index, raw.tensor_count);
    return {reinterpret_cast<const ChipTensor *>(raw.tensors + index)};
  }
  uint64_t scalar(int32_t index) const {
    ptoc::check_index("entry scalar", index, raw.scalar_count);
    return raw.scalars[index];
  }
};

struct TensorCreateInfo {
  union {
    PtoNewTensor raw{};
    struct { // its first members, by simpler's names
      uint32_t ndims, shapes[MAX_TENSOR_DIMS];
      DataType dtype;
      bool manual_dep;
    };
  };

  TensorCreateInfo() = default;
  TensorCreateInfo(const uint32_t shape[], uint32_t rank, DataType dtype = DataType::FLOAT32,
                   bool manual = false) {
    raw.rank = rank;
    raw.dtype = uint8_t(dtype);
    raw.manual = manual;
    for (uint32_t axis = 0; axis < rank && axis < PTO_MAX_RANK; axis++)
      raw.shape[axis] = shape[axis];
  }

  uint64_t buffer_size_bytes() const {
    uint64_t bytes = get_element_size(dtype);
    for (uint32_t axis = 0; axis < ndims && axis < PTO_MAX_RANK; axis++) bytes *= shapes[axis];
    return bytes;
  }

  // Every element starts as the low bytes of `value`, which is not converted.
  template <typename T = uint64_t> void set_initial_value(T value) {
    raw.filled = true;
    raw.fill = to_u64(value);
  }
};

// Lays such a tensor at the start of a buffer that already exists.
inline void init_tensor_from_create_info(ChipTensor &tensor, const TensorCreateInfo &info,
                                         void *address, uint64_t bytes) {
  tensor = make_tensor_external(address, info.shapes, info.ndims, info.dtype, info.manual_dep);
  tensor.buffer.size = bytes;
}

struct MixedKernels {
  int32_t aic_kernel_id = INVALID_KERNEL_ID;
  int32_t aiv0_kernel_id = INVALID_KERNEL_ID;
  int32_t aiv1_kernel_id = INVALID_KERNEL_ID;
};

// a2a3 counts blocks and a5 cores; they are the same thing.
class PTO2LaunchSpec {
public:
  int64_t block_num() const { return blocks; }
  int64_t core_num() const { return blocks; }
  bool require_sync_start() const { return sync_start; }
  void set_block_num(int64_t count) { blocks = count; }
  void set_core_num(int64_t count) { blocks = count; }
  void set_require_sync_start(bool required) { sync_start = required; }

private:
  int64_t blocks = 1;
  bool sync_start = false;
};

enum class PredicateOp : uint8_t { NONE, EQ, NE, GT, LT, GE, LE }; // as PtoTest

struct CorePredicateOperand {
  const ChipTensor *tensor = nullptr;
  uint32_t ndims = 0;
  uint32_t indices[MAX_TENSOR_DIMS] = {};
};

struct CoreTaskPredicate {
  CorePredicateOperand operand;
  PredicateOp op = PredicateOp::NONE;
  int64_t target = 0;
};

// Tensors are borrowed until the submit, so temporaries do not compile. An argument too many is
// counted but not stored, and the submit reports it.
struct CoreTaskArgs {
  PtoTaskArguments raw;
  PTO2LaunchSpec launch_spec;

  CoreTaskArgs() { reset(); }

  void reset() {
    raw.tensor_count = raw.scalar_count = 0;
    set_dependencies(nullptr, 0);
    raw.predicate.test = PTO_ALWAYS;
  }
  void clear() { reset(); }

  int32_t tensor_count() const { return raw.tensor_count; }
  int32_t scalar_count() const { return raw.scalar_count; }
  TensorRef tensor(int32_t index) const {
    ptoc::check_index("tensor", index, std::min(raw.tensor_count, MAX_TENSOR_ARGS));
    if (raw.uses[index] == PTO_USE_CREATE) pto_run_abort("tensor %d is yet to be allocated", index);
    return {static_cast<const ChipTensor *>(raw.tensors[index])};
  }
  uint64_t scalar(int32_t index) const {
    ptoc::check_index("scalar", index, std::min(raw.scalar_count, MAX_SCALAR_ARGS));
    return raw.scalars[index];
  }

  template <typename... T> void add_input(T &&...tensors) {
    (add(PTO_USE_READ, static_cast<T &&>(tensors)), ...);
  }
  template <typename... T> void add_inout(T &&...tensors) {
    (add(PTO_USE_UPDATE, static_cast<T &&>(tensors)), ...);
  }
  template <typename... T> void add_no_dep(T &&...tensors) {
    (add(PTO_USE_UNTRACKED, static_cast<T &&>(tensors)), ...);
  }
  template <typename... T> void add_output(T &&...tensors) {
    (output(static_cast<T &&>(tensors)), ...);
  }

  template <typename... T> void add_scalar(T... values) { (add_bits(to_u64(values)), ...); }
  void add_scalars(const uint64_t *values, int count) {
    for (int i = 0; i < count; i++) add_scalar(values[i]);
  }
  void add_scalars_i32(const int32_t *values, int count) {
    for (int i = 0; i < count; i++) add_scalar(values[i]);
  }
  void copy_scalars_from(const CoreTaskArgs &source, int first, int count) {
    for (int i = 0; i < count; i++) add_scalar(source.scalar(first + i));
  }

  void set_dependencies(const PTO2TaskId *tasks, uint32_t count) {
    raw.dependencies = reinterpret_cast<const PtoTaskId *>(tasks);
    raw.dependency_count = count;
  }

  void set_predicate(const CoreTaskPredicate &predicate) {
    const CorePredicateOperand &operand = predicate.operand;
    raw.predicate = {PtoTest(predicate.op),
                     reinterpret_cast<const PtoTensor *>(operand.tensor),
                     operand.ndims,
                     {},
                     predicate.target};
    __builtin_memcpy(raw.predicate.index, operand.indices, sizeof operand.indices);
  }

  // Hints to the chip's dispatcher and marks for its profiler. No result depends on them.
  void set_allow_early_resolve(bool = true) {}
  void set_task_timing_slot(int32_t) {}
  template <typename... T> void dump(T &&...) {}

private:
  void add(PtoUse use, const ChipTensor &tensor) { add_pointer(use, &tensor); }
  void add(PtoUse, const ChipTensor &&) = delete;
  void output(const ChipTensor &tensor) { add_pointer(PTO_USE_WRITE, &tensor); }
  void output(const ChipTensor &&) = delete;
  void output(const TensorCreateInfo &info) { add_pointer(PTO_USE_CREATE, &info.raw); }
  void output(const TensorCreateInfo &&) = delete;

  void add_pointer(PtoUse use, const void *tensor) {
    int32_t slot = raw.tensor_count++;
    if (slot >= MAX_TENSOR_ARGS) return;
    raw.tensors[slot] = tensor;
    raw.uses[slot] = uint8_t(use);
  }
  void add_bits(uint64_t bits) {
    int32_t slot = raw.scalar_count++;
    if (slot < MAX_SCALAR_ARGS) raw.scalars[slot] = bits;
  }
};

// Arguments that keep their own list of dependencies.
template <size_t Capacity = 16> class CoreTaskArgsWithDeps : public CoreTaskArgs {
public:
  CoreTaskArgsWithDeps() = default;
  CoreTaskArgsWithDeps(const CoreTaskArgsWithDeps &) = delete;
  CoreTaskArgsWithDeps &operator=(const CoreTaskArgsWithDeps &) = delete;

  template <typename... Ids> void add_dep(Ids... ids) { (append(ids), ...); }
  template <typename... Ids> void add_dep_wait(Ids... ids) { (append(ids), ...); }

private:
  using CoreTaskArgs::set_dependencies;

  void append(PTO2TaskId id) {
    uint32_t count = raw.dependency_count;
    if (count == Capacity)
      pto_run_abort("CoreTaskArgsWithDeps<%zu> was given a dependency too many", Capacity);
    tasks[count] = id;
    set_dependencies(tasks, count + 1);
  }

  PTO2TaskId tasks[Capacity];
};

// A submitted task and the tensors that the runtime allocated for it.
class TaskOutputTensors {
public:
  TaskOutputTensors() = default;
  TaskOutputTensors(const PtoLaunch &launch, const PtoTaskArguments &arguments) {
    id.raw = pto_task_submit(&launch, &arguments, tensors, &count);
  }

  PTO2TaskId task_id() const { return id; }
  uint32_t size() const { return count; }
  bool empty() const { return count == 0; }
  const ChipTensor &get_ref(uint32_t index) const {
    ptoc::check_index("allocated output", index, count);
    return *reinterpret_cast<const ChipTensor *>(tensors[index]);
  }

private:
  PTO2TaskId id = PTO2TaskId::invalid();
  uint32_t count = 0;
  const PtoTensor *tensors[MAX_TENSOR_ARGS];
};

#endif
