// What the device compiler builds in, and the message of a flag between cores.
#ifndef PTO_COMMON_CPU_STUB_HPP
#define PTO_COMMON_CPU_STUB_HPP

#include "pto/common/call.hpp"

namespace pto {
constexpr uint16_t FFTS_MODE_VAL = 2;
constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t id, uint16_t count = 1) {
  return uint16_t((count & 15) | (mode & 3) << 4 | (id & 15) << 8);
}
} // namespace pto

#endif
