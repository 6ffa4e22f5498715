// Typed events, which stand for a set_flag and its wait_flag, and barriers.
#ifndef PTO_COMMON_EVENT_HPP
#define PTO_COMMON_EVENT_HPP

#include "pto/common/cpu_stub.hpp"

namespace pto {

// An instruction as an event names it. The high byte is its pipe.
// clang-format off
enum class Op : uint16_t {
  SCALAR = PIPE_S << 8, TRESHAPE, TCI, SETFMATRIX, SET_IMG2COL_RPT, SET_IMG2COL_PADDING,
  VECTOR = PIPE_V << 8, TADD, TADDS, TAXPY, TSUB, TSUBS, TMUL, TMULS, TDIV, TDIVS, TMIN, TMINS,
  TMAX, TMAXS, TREM, TREMS, TFMOD, TFMODS, TPOW, TPOWS, TAND, TANDS, TOR, TORS, TXOR, TXORS, TSHL,
  TSHLS, TSHR, TSHRS, TABS, TNEG, TNOT, TRELU, TLRELU, TPRELU, TEXP, TLOG, TSQRT, TRSQRT, TRECIP,
  TCVT, TCMP, TCMPS, TSEL, TSELS, TEXPANDS, TMULADDDST, TFUSEDMULADD, TFUSEDMULADDRELU, TSUBRELU,
  TADDRELUCONV, TSUBRELUCONV, TADDDEQRELU, TPAIRREDUCESUM, TROWSUM, TROWPROD, TROWMAX, TROWMIN,
  TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDSUB, TROWEXPANDMUL, TROWEXPANDDIV,
  TROWEXPANDMAX, TROWEXPANDMIN, TROWEXPANDEXPDIF, TCOLSUM, TCOLPROD, TCOLMAX, TCOLMIN, TCOLARGMAX,
  TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDSUB, TCOLEXPANDMUL, TCOLEXPANDDIV, TCOLEXPANDMAX,
  TCOLEXPANDMIN, TCOLEXPANDEXPDIF, TPARTADD, TPARTMUL, TPARTMAX, TPARTMIN, TPARTARGMAX, TPARTARGMIN,
  TSORT32, TMRGSORT, THISTOGRAM, TTRI, TRANDOM, TGATHER, TGATHERB, TSCATTER, TMOV_V2V, TTRANS,
  TCONCAT, TINTERLEAVE, TDEINTERLEAVE, TFILLPAD_VEC, TQUANT, TDEQUANT,
  TMOV_M2B = PIPE_MTE1 << 8, TMOV_M2L, TMOV_M2R, TEXTRACT_M2LR, TIMG2COL,
  TLOAD = PIPE_MTE2 << 8, TPREFETCH, TEXPANDS_MAT, TFILLPAD_MAT, MGATHER_VEC, MGATHER_MAT,
  TSTORE_VEC = PIPE_MTE3 << 8, TSTORE_MAT, TMOV_V2M, TEXTRACT_V2M, MSCATTER,
  TMATMUL = PIPE_M << 8, TGEMV,
  TSTORE_ACC = PIPE_FIX << 8, TMOV_M2S, TMOV_A2V, TMOV_A2M, TEXTRACT_A2M, TINSERT_A2M,
};
// clang-format on

// Assigning an instruction's result records the event. Passing it to an instruction waits for it.
template <Op Src, Op Dst, bool AutoToken = true, event_t Id = EVENT_ID0> struct Event {
  static constexpr pipe_t srcPipe = int(Src) >> 8, dstPipe = int(Dst) >> 8;
  const event_t token = AutoToken ? pto_event_next(PtoPipe(srcPipe), PtoPipe(dstPipe)) : Id;

  Event() = default;
  Event(RecordEvent done) { Record(done.site); }
  Event &operator=(RecordEvent done) { return Record(done.site); }

  Event &Init(PTO_SITE) { return Record(site); }
  Event &Record(PTO_SITE) {
    if (!pto_impl::automatic && srcPipe != dstPipe) set_flag(srcPipe, dstPipe, token, site);
    return *this;
  }
  Event &Wait(PTO_SITE) {
    if (pto_impl::automatic) return *this;
    if (srcPipe == dstPipe) pipe_barrier(dstPipe, site);
    else wait_flag(srcPipe, dstPipe, token, site);
    return *this;
  }
};

template <pipe_t From, pipe_t To>
void PtoSetWaitFlag(event_t set = EVENT_ID0, event_t wait = EVENT_ID0, PTO_SITE) {
  if (pto_impl::automatic) return;
  set_flag(From, To, set, site);
  wait_flag(From, To, wait, site);
}

template <Op Instruction> void TSYNC(PTO_SITE) {
  pto_impl::issue(PTO_OP_TSYNC, site, {}, {int(Instruction) >> 8});
}
template <class... Events> void TSYNC(Events &...events) { (pto_impl::After(events), ...); }

template <SyncCoreType Cores = SyncCoreType::AIVOnly> void SYNCALL(PTO_SITE) {
  pto_impl::issue(PTO_OP_SYNCALL, site, {}, {int(Cores)});
}

// The runtime counts the arrivals, so the workspace is left as it is.
template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::AIVOnly, class...>
void SYNCALL(const PtoGlobal &, int32_t used_cores = 0, PTO_SITE) {
  pto_impl::issue(PTO_OP_SYNCALL, site, {},
                  {int(Cores), Mode == SyncAllMode::Soft ? used_cores : 0});
}

} // namespace pto

// How many cube and vector cores each block of a kernel has, where pto-cc finds it.
#define PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, cubes, vectors)                                    \
  static const uint16_t pto_cores_of_##kernel[]                                                    \
      __attribute__((used, section(".ascend.meta." #kernel))) = {cubes, vectors}
#define PTO_SYNCALL_AIV_KERNEL_META(kernel) PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, 0, 1)
#define PTO_SYNCALL_AIC_KERNEL_META(kernel) PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, 1, 0)

#endif
