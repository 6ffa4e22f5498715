// Fetches the start of rank 1's window again and again.
#include "pto/pto-inst.hpp"
#include "pto_orchestration_api.h"
#include "ptoc/comm.h"

using namespace pto;

extern "C" void fetch(int64_t *args) {
  using Row = GlobalTensor<float, Shape<1, 1, 1, 1, DYNAMIC>, Stride<0, 0, 0, 0, 1>>;
  auto *into = reinterpret_cast<ChipTensor *>(args[0]);
  Row dst(into->data_as<float>(), {into->shapes[0]});
  Row src(reinterpret_cast<float *>(reinterpret_cast<PtoCommContext *>(args[2])->windowsIn[1]),
          {into->shapes[0]});
  Tile<TileType::Vec, float, 1, 4096> staging;
  TASSIGN(staging, 0);
  comm::AsyncSession session;
  comm::BuildAsyncSession(staging, nullptr, session);
  for (int64_t i = 0; i < args[3]; i++) {
    if (args[4]) comm::TGET_ASYNC(dst, src, session).Wait(session);
    else comm::TGET(dst, src, staging);
  }
}

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {5}; }

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs &entry) {
  CoreTaskArgs task;
  task.add_inout(entry.tensor(0).ref());
  task.add_input(entry.tensor(1).ref());
  task.add_scalar(entry.scalar(0), entry.scalar(1), entry.scalar(2));
  rt_submit_aiv_task(0, task);
}
