// A hand-written orchestration and its kernel, which test_tasks.py builds from this one file.
#include "pto_orchestration_api.h"

// Sets y[to + i] to x[from + i] + 1, for `count` elements.
extern "C" void kernel_entry(int64_t *args) {
  int *x = reinterpret_cast<ChipTensor *>(args[0])->data_as<int>();
  int *y = reinterpret_cast<ChipTensor *>(args[1])->data_as<int>();
  for (int64_t i = 0; i < args[4]; i++) y[args[3] + i] = x[args[2] + i] + 1;
}

static PTO2TaskId increment(const ChipTensor &x, const ChipTensor &y, int from, int to, int count,
                            PTO2TaskId after = PTO2TaskId::invalid()) {
  CoreTaskArgs task;
  task.add_input(x);
  task.add_inout(y);
  task.add_scalar(from), task.add_scalar(to), task.add_scalar(count);
  task.set_dependencies(&after, after.is_valid());
  return rt_submit_aiv_task(0, task).task_id();
}

static ChipTensor temporary() {
  const uint32_t shape[] = {64};
  return alloc_tensors(TensorCreateInfo(shape, 1, DataType::INT32)).get_ref(0);
}

extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {4}; }

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs &arguments) {
  const ChipTensor &x = arguments.tensor(0).ref(), &y = arguments.tensor(1).ref();
  const ChipTensor t = temporary();
  const int n = int(arguments.scalar(1));
  const uint32_t index[] = {uint32_t(n)};
  PTO2TaskId first;
  switch (arguments.scalar(0)) {
  case 0: // two halves, the second from n
    PTO2_SCOPE(PTO2ScopeMode::MANUAL) { increment(x, y, 0, 0, 32), increment(x, y, 0, n, 32); }
    break;
  case 1: // a write after a read, which follows it if n
    increment(x, t, 0, 0, 64);
    first = increment(t, y, 0, 0, 64);
    increment(x, t, 1, 0, 32, n ? first : PTO2TaskId::invalid());
    break;
  case 2: // n elements of a temporary that has 32
    increment(x, t, 0, 0, 32), increment(t, y, 0, 0, n);
    break;
  case 3: // the orchestration reads through a pointer, after waiting if n
    increment(x, t, 0, 0, 64);
    if (n) get_tensor_data<int>(t, 1, index);
    increment(x, y, 0, 0, t.data_as<int>()[0] & 1);
    break;
  case 4: // it fills 32 elements through a pointer, and reads element n
    for (int i = 0; i < 32; i++) t.data_as<int>()[i] = -1;
    increment(t, y, 0, 0, 33 + get_tensor_data<int>(t, 1, index));
    break;
  case 5: // n tasks in a scope
    PTO2_SCOPE() {
      for (int i = 0; i < n; i++) increment(y, y, 0, 0, 1);
    }
    break;
  case 6: // many readers, and a writer that follows all but reader n
    PTO2_SCOPE(PTO2ScopeMode::MANUAL) {
      first = PTO2TaskId::invalid();
      for (int i = 0; i < 20; i++) {
        PTO2TaskId both[] = {increment(y, y, 0, 16, 1), first};
        CoreTaskArgs join;
        join.set_dependencies(both, 1 + first.is_valid());
        if (i != n) first = rt_submit_dummy_task(join).task_id();
      }
      increment(x, y, 0, 0, 1, first);
    }
    break;
  default: // a predicate on element n of a temporary that has 32
    increment(x, t, 0, 0, 32);
    get_tensor_data<int>(t, 1, (const uint32_t[]){0});
    CoreTaskArgs task;
    task.add_input(x), task.add_inout(y);
    task.add_scalar(0), task.add_scalar(0), task.add_scalar(1);
    task.set_predicate({{&t, 1, {uint32_t(n)}}, PredicateOp::GT, 0});
    rt_submit_aiv_task(0, task);
  }
}
