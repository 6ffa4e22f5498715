// The tasks of "both", for a2a3.
#include "pto_orchestration_api.h"

extern "C" __attribute__((visibility("default"))) PTO2OrchestrationConfig
aicpu_orchestration_config(const ChipTaskArgs &) {
  return PTO2OrchestrationConfig{3};
}

extern "C" __attribute__((visibility("default"))) void
aicpu_orchestration_entry(const ChipTaskArgs &arguments) {
  const ChipTensor &x = arguments.tensor(0).ref();
  const ChipTensor &w = arguments.tensor(1).ref();
  const ChipTensor &out = arguments.tensor(2).ref();
  const uint32_t temporary_shape[] = {32, 32};
  TensorCreateInfo temporary_info(temporary_shape, 2, DataType::FLOAT32);
  const uint32_t temporary_2_shape[] = {32, 32};
  TensorCreateInfo temporary_2_info(temporary_2_shape, 2, DataType::FLOAT32);
  const uint32_t from_cube_shape[] = {1024};
  TensorCreateInfo from_cube_info(from_cube_shape, 1, DataType::FLOAT32);
  TaskOutputTensors temporary_owner = alloc_tensors(temporary_info, temporary_2_info, from_cube_info);
  const ChipTensor &temporary = temporary_owner.get_ref(0);
  const ChipTensor &temporary_2 = temporary_owner.get_ref(1);
  const ChipTensor &from_cube = temporary_owner.get_ref(2);
  {
    CoreTaskArgs task; // for "both_0_cube"
    task.add_input(x);
    task.add_input(w);
    task.add_inout(temporary);
    task.add_inout(from_cube);
    task.add_inout(temporary_2);
    task.add_inout(out);
    task.launch_spec.set_block_num(1);
    rt_submit_task(MixedKernels{0, 1, 2}, task);
  }
}
