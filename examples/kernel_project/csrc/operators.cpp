// torch.ops.kernel_project.scale
#include "aclrtlaunch_scale_f32.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

static at::Tensor scale(const at::Tensor &x, double gain) {
  TORCH_CHECK(x.device().type() == c10::DeviceType::PrivateUse1 && x.is_contiguous());
  at::Tensor y = at::empty_like(x);
  aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
  at_npu::native::OpCommand::RunOpApi("scale", [=] {
    return ACLRT_LAUNCH_KERNEL(scale_f32)(24, stream, x.data_ptr(), y.data_ptr(), x.numel(), gain);
  });
  return y;
}

TORCH_LIBRARY(kernel_project, library) { library.def("scale(Tensor x, float gain) -> Tensor"); }
TORCH_LIBRARY_IMPL(kernel_project, PrivateUse1, library) { library.impl("scale", scale); }
