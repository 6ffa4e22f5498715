// The instructions that reach other chips. An address in another rank's window comes from the
// context of ptoc/comm.h.
#ifndef PTO_COMM_PTO_COMM_INST_HPP
#define PTO_COMM_PTO_COMM_INST_HPP

#include "pto/comm/comm_types.hpp"

namespace pto::comm {

// Copies

template <AtomicType Atomic = AtomicType::AtomicNone, class...>
RecordEvent TPUT(GlobalRef dst, GlobalRef src, TileRef staging, PTO_EVENTS) {
  return pto_impl::issue(PTO_OP_TPUT, site, {&dst, &src, &staging}, {int64_t(Atomic)});
}
template <AtomicType Atomic = AtomicType::AtomicNone, class...>
RecordEvent TPUT(GlobalRef dst, GlobalRef src, TileRef ping, TileRef pong, PTO_EVENTS) {
  return pto_impl::issue(PTO_OP_TPUT, site, {&dst, &src, &ping, &pong}, {int64_t(Atomic)});
}
PTO_DEFINE(TPUT, (GlobalRef dst, GlobalRef src, TileRef staging, AtomicType atomic),
           {&dst, &src, &staging}, {int64_t(atomic)})
PTO_DEFINE(TGET, (GlobalRef dst, GlobalRef src, TileRef staging), {&dst, &src, &staging})
PTO_DEFINE(TGET, (GlobalRef dst, GlobalRef src, TileRef ping, TileRef pong),
           {&dst, &src, &ping, &pong})

template <DmaEngine = DmaEngine::SDMA, class...>
bool BuildAsyncSession(TileRef, const volatile void *, AsyncSession &session, uint32_t = 0,
                       const sdma::SdmaBaseConfig &config = {}, uint32_t = 0) {
  session = {true, config.comm_block_offset};
  return true;
}

#define PTO_ASYNC_COPY(name)                                                                       \
  template <DmaEngine = DmaEngine::SDMA, class...>                                                 \
  AsyncEvent name(GlobalRef dst, GlobalRef src, const AsyncSession &session, PTO_EVENTS) {         \
    pto_impl::issue(PTO_OP_##name, site, {&dst, &src},                                             \
                    {session.valid, int64_t(session.commBlockOffset)});                            \
    return {1};                                                                                    \
  }
PTO_ASYNC_COPY(TPUT_ASYNC)
PTO_ASYNC_COPY(TGET_ASYNC)
#undef PTO_ASYNC_COPY

// Signals

template <class...> void TNOTIFY(GlobalRef signal, int32_t value, NotifyOp op, PTO_EVENTS) {
  pto_impl::issue(PTO_OP_TNOTIFY, site, {&signal}, {value, int64_t(op)});
}
template <class...> void TWAIT(GlobalRef signal, int32_t value, WaitCmp cmp, PTO_EVENTS) {
  pto_impl::issue(PTO_OP_TWAIT, site, {&signal}, {value, int64_t(cmp)});
}
template <class...> bool TTEST(GlobalRef signal, int32_t value, WaitCmp cmp, PTO_EVENTS) {
  bool holds = true;
  pto_impl::issue(PTO_OP_TTEST, site, {&signal, &holds}, {value, int64_t(cmp)});
  return holds;
}

// Collectives, which only the root runs

#define PTO_COLLECTIVE(name, opcode, parameters, op, ...)                                          \
  template <CollEngine = CollEngine::AIV, class Global>                                            \
  RecordEvent name(const ParallelGroup<Global> &group, GlobalRef own, PTO_UNWRAP parameters,       \
                   PTO_EVENTS) {                                                                   \
    return pto_impl::issue(PTO_OP_##opcode, site,                                                  \
                           {&own, static_cast<const PtoGlobal *>(group.tensors), __VA_ARGS__},     \
                           {group.nranks, sizeof(Global), group.rootIdx, int64_t(op)});            \
  }
#define PTO_STAGED_COLLECTIVE(name, opcode)                                                        \
  PTO_COLLECTIVE(name, opcode, (TileRef staging), 0, &staging)                                     \
  PTO_COLLECTIVE(name, opcode, (TileRef ping, TileRef pong), 0, &ping, &pong)
PTO_STAGED_COLLECTIVE(TGATHER, TGATHER_GROUP)
PTO_STAGED_COLLECTIVE(TSCATTER, TSCATTER_GROUP)
PTO_STAGED_COLLECTIVE(TBROADCAST, TBROADCAST)
PTO_COLLECTIVE(TREDUCE, TREDUCE, (TileRef total, TileRef staging, ReduceOp op), op, &total,
               &staging)
PTO_COLLECTIVE(TREDUCE, TREDUCE, (TileRef total, TileRef ping, TileRef pong, ReduceOp op), op,
               &total, &ping, &pong)
#undef PTO_STAGED_COLLECTIVE
#undef PTO_COLLECTIVE

} // namespace pto::comm

#endif
