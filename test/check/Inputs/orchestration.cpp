// Submits one case of faults.cpp.
#include "pto_orchestration_api.h"

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {5}; }

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs &arguments) {
  CoreTaskArgs task;
  task.add_input(arguments.tensor(0).ref());
  task.add_inout(arguments.tensor(1).ref());
  task.add_scalar(arguments.scalar(0));
  task.launch_spec.set_block_num(int16_t(arguments.scalar(1)));
  if (arguments.scalar(2)) rt_submit_task({0, 1, 1}, task);
  else rt_submit_aiv_task(1, task);
}
