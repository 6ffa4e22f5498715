// What a PyTorch extension takes from torch_npu. Under pypto.simulate an `npu` tensor lies on the
// CPU, so after this header the NPU's device type and dispatch key are the CPU's.
#ifndef TORCH_NPU_TORCH_NPU_H
#define TORCH_NPU_TORCH_NPU_H

#include "acl/acl.h"
#include "ptoc/launch.h"

// All of these must be read while PrivateUse1 is still itself.
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>
#if __has_include(<Python.h>) && __has_include(<torch/all.h>)
#include <torch/extension.h>
#elif __has_include(<torch/all.h>)
#include <torch/all.h>
#else
#include <ATen/ATen.h>
#endif

// torch_npu's empty_like does not copy a tensor's strides.
namespace at {
inline Tensor npu_empty_like(const Tensor &like, TensorOptions options = {},
                             std::optional<MemoryFormat> format = {}) {
  return empty_like(like, options, format.value_or(MemoryFormat::Contiguous));
}
} // namespace at

#define empty_like npu_empty_like
#define PrivateUse1 CPU
#define kPrivateUse1 kCPU
#define AutogradPrivateUse1 AutogradCPU
#define is_privateuseone is_cpu
#define pin_memory() contiguous()

namespace c10_npu {

struct NPUStream {
  aclrtStream stream(bool = true) const { return nullptr; }
  operator aclrtStream() const { return nullptr; }
  void synchronize() const {
    const char *fault = pto_launch_fault();
    TORCH_CHECK(!fault, fault);
  }
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex = -1) { return {}; }
inline NPUStream getDefaultNPUStream(c10::DeviceIndex = -1) { return {}; }
inline aclError GetDevice(int32_t *device) { return aclrtGetDevice(device); }
inline c10::DeviceIndex current_device() { return 0; }

// Declares the tensors that C++ makes, so that kernels are held to them.
class Allocator final : public c10::Allocator {
public:
  Allocator() { c10::SetCPUAllocator(this); }

  c10::DataPtr allocate(size_t size) override {
    void *data = c10::GetDefaultCPUAllocator()->raw_allocate(size);
    pto_memory_declare(data, size);
    return {data, data, release, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void *to, const void *from, size_t size) const override {
    default_copy_data(to, from, size);
  }

private:
  static void release(void *data) {
    pto_memory_forget(data);
    c10::GetDefaultCPUAllocator()->raw_deallocate(data);
  }
};

inline Allocator *const allocator = new Allocator; // tensors may outlive any destructor

} // namespace c10_npu

namespace at_npu::native {

class OpCommand {
public:
  template <class Call> static void RunOpApi(const std::string &name, Call &&call, bool = false) {
    int status = call();
    c10_npu::NPUStream().synchronize();
    TORCH_CHECK(status == 0, name, " failed with the status ", status);
  }

  OpCommand &Name(const std::string &given) { return name = given, *this; }
  OpCommand &SetCustomHandler(std::function<int()> given) { return handler = given, *this; }
  void Run() { RunOpApi(name, handler); }

private:
  std::string name;
  std::function<int()> handler;
};

} // namespace at_npu::native

#endif
