#include "pto_orchestration_api.h"
#include "tiling.h"

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {4}; }

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs &entry) {
  uint32_t shape[] = {entry.tensor(Q).ref().shapes[0] / ROWS, RING_BYTES};
  TensorCreateInfo rings(shape, 2, DataType::UINT8);
  CoreTaskArgs args;
  for (int i = Q; i <= V; i++) args.add_input(entry.tensor(i).ref());
  args.add_inout(entry.tensor(OUT).ref());
  args.add_output(rings);
  args.launch_spec.set_block_num(shape[0]);
  rt_submit_task({0, 1, 1}, args);
}
