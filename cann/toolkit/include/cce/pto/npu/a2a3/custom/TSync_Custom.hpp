// The two flags of a hand-made FIFO between a cube core and its vector cores, on either chip:
// `flag_id` says that an entry is ready, and the next that a slot is free.
#ifndef CCE_TSYNC_CUSTOM_HPP
#define CCE_TSYNC_CUSTOM_HPP

#include "pto/npu/a2a3/custom/TSyncCVID.hpp"

namespace pto {

enum class SyncOpType : uint8_t { TSTORE_C2GM, TSTORE_V2GM, TMOV_C2UB, TINSERT_V2L1, TLOAD };

template <SyncOpType Producer, SyncOpType Consumer> struct TSync_Custom {
  static_assert(Producer != SyncOpType::TLOAD && Consumer == SyncOpType::TLOAD,
                "TSync_Custom takes the producer's move, and then TLOAD");
  uint16_t flag_id;

  void record(PTO_SITE) const { send(from_cube, writer, flag_id, site); }
  void wait(PTO_SITE) const { await(!from_cube, reader, flag_id, site); }
  void free(PTO_SITE) const { send(!from_cube, releaser, flag_id + 1, site); }
  void allocate(PTO_SITE) const { await(from_cube, writer, flag_id + 1, site); }

private:
  static constexpr bool on_a5 = pto_impl::chip == PTO_CHIP_A5,
                        from_cube = Producer == SyncOpType::TSTORE_C2GM ||
                                    Producer == SyncOpType::TMOV_C2UB;
  static constexpr pipe_t writer = from_cube ? PIPE_FIX : PIPE_MTE3,
                          reader = Producer == SyncOpType::TMOV_C2UB      ? PIPE_V
                                   : Producer == SyncOpType::TINSERT_V2L1 ? PIPE_MTE1
                                                                          : PIPE_MTE2,
                          releaser = on_a5 && !from_cube ? PIPE_MTE1 : reader;

  // An a5's cube has a flag for each vector core, the second's 16 higher.
  static void send(bool on_cube, pipe_t pipe, int flag, PtoSite site) {
    if (!on_a5) return ffts_cross_core_sync(pipe, getFFTSMsg(CV_CORE_SYNC, flag), site);
    for (int core = 0; core <= on_cube; core++) set_intra_block(pipe, flag + 16 * core, site);
  }
  static void await(bool on_cube, pipe_t pipe, int flag, PtoSite site) {
    if (!on_a5) return wait_flag_dev(flag, site);
    for (int core = 0; core <= on_cube; core++) wait_intra_block(pipe, flag + 16 * core, site);
  }
};

} // namespace pto

#endif
