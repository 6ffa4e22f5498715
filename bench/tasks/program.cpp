// Task i adds one to cell order[i] of a 100-column matrix, through a view of that cell alone.
#include "pto_orchestration_api.h"

extern "C" {

void increment(int64_t *args) {
  const auto *cell = reinterpret_cast<const ChipTensor *>(args[0]);
  cell->data_as<int32_t>()[cell->start_offset]++;
}

PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {2}; }

void aicpu_orchestration_entry(const ChipTaskArgs &entry) {
  const ChipTensor &cells = entry.tensor(0).ref(), &order = entry.tensor(1).ref();
  const uint32_t shape[] = {1, 1}, columns = cells.shapes[1];
  for (uint32_t i = 0; i < order.shapes[0]; i++) {
    const uint32_t position = order.data_as<uint32_t>()[i];
    const uint32_t offsets[] = {position / columns, position % columns};
    ChipTensor cell = cells.view(shape, offsets);
    CoreTaskArgs args;
    args.add_inout(cell);
    rt_submit_aiv_task(0, args);
  }
}
}
