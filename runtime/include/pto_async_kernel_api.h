// Deferred completion: a kernel returns, but its task ends only when counters have been raised.
#ifndef PTOC_ASYNC_KERNEL_API_H
#define PTOC_ASYNC_KERNEL_API_H

#include "intrinsic.h"
#include "pto/comm/pto_comm_inst.hpp"
#include "ptoc/block.h"

enum : uint32_t {
  COMPLETION_ENGINE_SDMA,
  COMPLETION_ENGINE_ROCE,
  COMPLETION_ENGINE_URMA,
  COMPLETION_ENGINE_CCU
};
constexpr int32_t COMPLETION_TYPE_COUNTER = 0;
constexpr int32_t MAX_COMPLETIONS_PER_TASK = PTO_MAX_DEFERRED;

struct CompletionToken {
  uint64_t addr;
  uint32_t expected_value, engine;
  int32_t completion_type;
  uint64_t backend_cookie;
};

struct AsyncCtx {}; // the runtime keeps a block's conditions

inline AsyncCtx get_async_ctx(const int64_t *) { return {}; }
inline bool async_ctx_is_deferred(const AsyncCtx &) { return pto_block_info(); }

inline bool register_completion_condition(AsyncCtx &, const CompletionToken &token) {
  if (token.completion_type != COMPLETION_TYPE_COUNTER)
    pto_run_abort("a completion of type %d is not supported", token.completion_type);
  auto wait = [](uint64_t address, uint32_t value) {
    pto::comm::Signal counter(reinterpret_cast<int32_t *>(address));
    pto::comm::TWAIT(counter, int32_t(value), pto::comm::WaitCmp::GE);
  };
  return pto_block_defer({wait, token.addr, token.expected_value});
}

inline void save_expected_notification_counter(AsyncCtx &context, volatile void *counter,
                                               uint32_t expected) {
  register_completion_condition(context, {reinterpret_cast<uint64_t>(counter), expected,
                                          COMPLETION_ENGINE_SDMA, COMPLETION_TYPE_COUNTER, 0});
}

inline void send_notification(volatile void *counter, int32_t value, pto::comm::NotifyOp op) {
  pto::comm::Signal signal(static_cast<int32_t *>(const_cast<void *>(counter)));
  pto::comm::TNOTIFY(signal, value, op);
}

#endif
