// Subgraphs. A chip records a function's tasks once and replays them; here it runs at each submit.
// pto_orchestration_api.h includes this.
#ifndef PTOC_TASK_GRAPHS_H
#define PTOC_TASK_GRAPHS_H

#include "task_args.h"

constexpr uint32_t GRAPH_MAX_TENSOR_ARGS = 128, GRAPH_MAX_SCALAR_ARGS = 64;

namespace ptoc {
inline PTO2TaskId submit_empty(const CoreTaskArgs &args) {
  return TaskOutputTensors({{PTO_NO_KERNEL, PTO_NO_KERNEL, PTO_NO_KERNEL}, 1, false, {}}, args.raw)
      .task_id();
}

inline PTO2TaskId submit_join(const PTO2TaskId *tasks, uint32_t count) {
  CoreTaskArgs args;
  args.set_dependencies(tasks, count);
  return submit_empty(args);
}
} // namespace ptoc

// Tensors are borrowed until the submit. Their uses order the whole graph, as if it were one task.
class GraphTaskArgs {
public:
  void reset() { tensors = scalars = 0; }
  void clear() { reset(); }

  int32_t tensor_count() const { return tensors; }
  int32_t scalar_count() const { return scalars; }
  TensorRef tensor(int32_t index) const {
    ptoc::check_index("graph tensor", index, tensors);
    return {pointers[index]};
  }
  const uint64_t &scalar(int32_t index) const {
    ptoc::check_index("graph scalar", index, scalars);
    return words[index];
  }

  template <typename... T> void add_input(T &&...given) {
    (add(PTO_USE_READ, static_cast<T &&>(given)), ...);
  }
  template <typename... T> void add_output(T &&...given) {
    (add(PTO_USE_WRITE, static_cast<T &&>(given)), ...);
  }
  template <typename... T> void add_inout(T &&...given) {
    (add(PTO_USE_UPDATE, static_cast<T &&>(given)), ...);
  }
  template <typename... T> void add_no_dep(T &&...given) {
    (add(PTO_USE_UNTRACKED, static_cast<T &&>(given)), ...);
  }
  template <typename... T> void add_scalar(T... values) { (add_bits(to_u64(values)), ...); }

  // Submits empty tasks that use the tensors, after `task`. Gives the last.
  PTO2TaskId touch(PTO2TaskId task) const {
    int32_t next = 0;
    do {
      CoreTaskArgs args;
      args.set_dependencies(&task, 1);
      for (int32_t &n = args.raw.tensor_count; n < PTO_MAX_TASK_TENSORS && next < tensors;
           n++, next++)
        args.raw.tensors[n] = pointers[next], args.raw.uses[n] = uses[next];
      task = ptoc::submit_empty(args);
    } while (next < tensors);
    return task;
  }

private:
  void add(PtoUse, const ChipTensor &&) = delete;
  void add(PtoUse use, const ChipTensor &tensor) {
    if (tensors == GRAPH_MAX_TENSOR_ARGS) pto_run_abort("a graph takes only %d tensors", tensors);
    uses[tensors] = use;
    pointers[tensors++] = &tensor;
  }
  void add_bits(uint64_t bits) {
    if (scalars == GRAPH_MAX_SCALAR_ARGS) pto_run_abort("a graph takes only %d scalars", scalars);
    words[scalars++] = bits;
  }

  int32_t tensors = 0, scalars = 0;
  const ChipTensor *pointers[GRAPH_MAX_TENSOR_ARGS];
  PtoUse uses[GRAPH_MAX_TENSOR_ARGS];
  uint64_t words[GRAPH_MAX_SCALAR_ARGS];
};

struct GraphSubmitResult {
  PTO2TaskId task_id; // ends when all the graph's tasks have
};

// Ids count up, so two empty tasks tell which lie between them.
template <typename... Config>
inline GraphSubmitResult rt_submit_graph(void (*body)(const GraphTaskArgs &, Config...),
                                         const GraphTaskArgs &args, Config... config) {
  constexpr uint32_t AT_ONCE = 64;
  PtoTaskId start = args.touch(PTO2TaskId::invalid()).raw, outer = pto_task_lead(start);
  uint64_t next = start + 1;
  body(args, config...);
  PTO2TaskId end = ptoc::submit_join(nullptr, 0), tasks[AT_ONCE] = {end};
  pto_task_lead(outer);
  while (next < end.raw && !pto_run_failed()) {
    uint32_t count = 1;
    while (count < AT_ONCE && next < end.raw) tasks[count++] = {next++};
    tasks[0] = ptoc::submit_join(tasks, count);
  }
  return {args.touch(tasks[0])};
}

template <typename... Config>
inline GraphSubmitResult rt_submit_graph(uint64_t, void (*body)(const GraphTaskArgs &, Config...),
                                         const GraphTaskArgs &args, Config... config) {
  return rt_submit_graph(body, args, config...);
}

#endif
