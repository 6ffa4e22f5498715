// What an orchestration function calls: simpler's interface, over ptoc/task.h.
#ifndef PTOC_ORCHESTRATION_API_H
#define PTOC_ORCHESTRATION_API_H

#include "ptoc/record.h"
#include "task_args.h"
#include "task_graphs.h"

struct PTO2OrchestrationConfig {
  int expected_arg_count;
};

// As a default argument, this is the caller's line.
#define PTO_CALLER {__builtin_FILE(), __builtin_LINE()}

// Tasks.

inline TaskOutputTensors rt_submit_task(const MixedKernels &kernels, const CoreTaskArgs &args,
                                        PtoTaskSite site = PTO_CALLER) {
  PtoLaunch launch = {{kernels.aic_kernel_id, kernels.aiv0_kernel_id, kernels.aiv1_kernel_id},
                      args.launch_spec.block_num(),
                      args.launch_spec.require_sync_start(),
                      site};
  return {launch, args.raw};
}

inline TaskOutputTensors rt_submit_aic_task(int32_t kernel, const CoreTaskArgs &args,
                                            PtoTaskSite site = PTO_CALLER) {
  return rt_submit_task({kernel, INVALID_KERNEL_ID, INVALID_KERNEL_ID}, args, site);
}

inline TaskOutputTensors rt_submit_aiv_task(int32_t kernel, const CoreTaskArgs &args,
                                            PtoTaskSite site = PTO_CALLER) {
  return rt_submit_task({INVALID_KERNEL_ID, kernel, INVALID_KERNEL_ID}, args, site);
}

inline TaskOutputTensors rt_submit_dummy_task(const CoreTaskArgs &args,
                                              PtoTaskSite site = PTO_CALLER) {
  return rt_submit_task({}, args, site);
}

inline int32_t rt_available_cluster_count() { return pto_run_cluster_count(); }
inline int32_t rt_available_aiv_count() { return 2 * pto_run_cluster_count(); }

// Tensors.

inline TaskOutputTensors alloc_tensors(const CoreTaskArgs &args, PtoTaskSite site = PTO_CALLER) {
  return rt_submit_dummy_task(args, site);
}

inline TaskOutputTensors alloc_tensors(const TensorCreateInfo infos[], uint32_t count,
                                       PtoTaskSite site = PTO_CALLER) {
  CoreTaskArgs args;
  for (uint32_t i = 0; i < count; i++) args.add_output(infos[i]);
  return alloc_tensors(args, site);
}

template <typename... Infos>
inline TaskOutputTensors alloc_tensors(const TensorCreateInfo &first, const Infos &...rest) {
  CoreTaskArgs args;
  args.add_output(first, rest...);
  return alloc_tensors(args, PtoTaskSite{}); // a pack leaves no room for the caller's line
}

template <typename T = uint64_t>
inline T get_tensor_data(const ChipTensor &tensor, uint32_t rank, const uint32_t indices[],
                         PtoTaskSite site = PTO_CALLER) {
  return from_u64<T>(pto_tensor_get(tensor.raw(), rank, indices, site));
}

template <typename T = uint64_t>
inline void set_tensor_data(const ChipTensor &tensor, uint32_t rank, const uint32_t indices[],
                            T value, PtoTaskSite site = PTO_CALLER) {
  pto_tensor_set(tensor.raw(), rank, indices, to_u64(value), site);
}

// Scopes.

enum class PTO2ScopeMode : uint8_t { AUTO, MANUAL };

inline void rt_scope_begin(PTO2ScopeMode mode = PTO2ScopeMode::AUTO) {
  pto_scope_begin(mode == PTO2ScopeMode::MANUAL);
}
inline void rt_scope_end() { pto_scope_end(); }

// The runtime knows that orchestration is over when the entry function returns.
inline void rt_orchestration_done() {}

struct PTO2ScopeGuard {
  explicit PTO2ScopeGuard(PTO2ScopeMode mode = PTO2ScopeMode::AUTO) { rt_scope_begin(mode); }
  ~PTO2ScopeGuard() { rt_scope_end(); }
  PTO2ScopeGuard(const PTO2ScopeGuard &) = delete;
  PTO2ScopeGuard &operator=(const PTO2ScopeGuard &) = delete;
};

#define PTO_PASTE(first, second) first##second
#define PTO_SCOPE_NAME(number) PTO_PASTE(pto_scope_, number)
#define PTO2_SCOPE_GUARD(...)                                                                      \
  PTO2ScopeGuard PTO_SCOPE_NAME(__COUNTER__) { __VA_ARGS__ }
#define PTO2_SCOPE(...) if (PTO2_SCOPE_GUARD(__VA_ARGS__); true)

// Errors and logs.

constexpr int32_t PTO2_ERROR_NONE = 0;
constexpr int32_t PTO2_ERROR_INVALID_ARGS = 5;
constexpr int32_t PTO2_ERROR_EXPLICIT_ORCH_FATAL = 9;

// The format may be any string, so its arguments are not checked.
template <typename... Arguments>
inline void rt_report_fatal(int32_t, const char *format, Arguments... arguments) {
  void (*fail)(const char *, ...) = pto_run_fail;
  fail(format, arguments...);
}

inline bool rt_is_fatal() { return pto_run_failed(); }

#define LOG_ERROR(...) pto_run_log(PTO_LOG_ERROR, __func__, __VA_ARGS__)
#define LOG_WARN(...) pto_run_log(PTO_LOG_WARN, __func__, __VA_ARGS__)
#define LOG_TIMING(...) pto_run_log(PTO_LOG_TIMING, __func__, __VA_ARGS__)
#define LOG_INFO(...) pto_run_log(PTO_LOG_INFO, __func__, __VA_ARGS__)
#define LOG_DEBUG(...) pto_run_log(PTO_LOG_DEBUG, __func__, __VA_ARGS__)

#endif
