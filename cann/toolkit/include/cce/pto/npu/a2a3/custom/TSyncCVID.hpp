// Names for the flags between a cube core and its vector cores.
#ifndef CCE_TSYNC_CVID_HPP
#define CCE_TSYNC_CVID_HPP

#include "pto/pto-inst.hpp"

namespace pto {

enum CVCommFftsEvent : uint16_t { CV_COMM_CTRL = 12 };
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC, CV_CORE_SYNC };
constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;

constexpr auto _getFFTSMsg(CVSyncMode mode, uint16_t flag, uint16_t count = 1) {
  return getFFTSMsg(mode, flag, count);
}

// A block's slot in a workspace. A chip gives the number of the core that runs it. The checker
// knows no order between the blocks of one core, so here each block has its own.
template <int = kCvCommSlotBytes, int = kCvMaxCores> int TSYNC_CVID(int block, uint8_t *) {
  return block;
}

} // namespace pto

#endif
