// Submits one case of cases.cpp.
#include "pto_orchestration_api.h"

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {6}; }

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs &arguments) {
  CoreTaskArgs task;
  task.add_input(arguments.tensor(0).ref());
  for (int i = 1; i < 4; i++) task.add_inout(arguments.tensor(i).ref());
  task.add_scalar(arguments.scalar(0), arguments.scalar(1));
  rt_submit_aiv_task(0, task);
}
