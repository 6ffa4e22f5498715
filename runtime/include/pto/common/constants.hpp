// Sizes of the chip's units, and custom pad values.
#ifndef PTO_COMMON_CONSTANTS_HPP
#define PTO_COMMON_CONSTANTS_HPP

#include "pto/common/type.hpp"

#ifndef PTO_UBUF_SIZE_BYTES
#define PTO_UBUF_SIZE_BYTES ((::pto::pto_impl::chip == PTO_CHIP_A5 ? 256U : 192U) << 10)
#endif

namespace pto {

constexpr int REPEAT_BYTE = 256, REPEAT_MAX = 255, REPEAT_STRIDE_MAX = 255;
constexpr int BLOCK_BYTE_SIZE = 32, BLOCK_LEN = 16, BLOCK_MAX_PER_REPEAT = 8;
constexpr int CUBE_BLOCK_SIZE = 512, C0_SIZE_BYTE = 32, ACC_C0_SIZE = 16;
constexpr int FRACTAL_NZ_ROW = 16, FRACTAL_ZZ_ROW = 16;
constexpr int MX_COL_LEN = 2, MX_ROW_LEN = 16, MX_BLOCK_SIZE = 32;
constexpr uint32_t TMP_UB_SIZE = 8 << 10, TMP_UB_OFFSET = 184 << 10;
constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9;
constexpr uint64_t MASK_LEN = 64;
constexpr uint32_t SHIFT_MX_ADDR = 4;
constexpr int FIXP_BURST_UNIT_LEN = 64, MAD_MODE_BIT = 46, MAD_ROUND_MODE_BIT = 47;
constexpr int PTO_RANDOM_KEY_SIZE = 2, PTO_RANDOM_COUNTER_SIZE = 4;
constexpr int32_t SYNCALL_SOFT_WORKSPACE_INT32 = 16;

constexpr int NUM_1 = 1, NUM_4 = 4, NUM_8 = 8, NUM_12 = 12, NUM_16 = 16, NUM_32 = 32, NUM_64 = 64,
              NUM_77 = 77, NUM_96 = 96, NUM_128 = 128, NUM_256 = 256, NUM_512 = 512;

template <class T> constexpr PadValue PadValueCustom(T value) {
  uint64_t bits = 0;
  if constexpr (sizeof(T) == 4) bits = __builtin_bit_cast(uint32_t, value);
  else if constexpr (sizeof(T) == 2) bits = __builtin_bit_cast(uint16_t, value);
  else bits = __builtin_bit_cast(uint8_t, value);
  return PadValue(uint64_t(PadValue::CustomBase) | bits);
}
constexpr PadValue PadValueCustom(double value) { return PadValueCustom(float(value)); }
constexpr PadValue PadValueCustom16(uint16_t bits) { return PadValueCustom(bits); }
template <auto Value> constexpr PadValue PadCustom = PadValueCustom(Value);

constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue pad) { return uint32_t(pad); }

} // namespace pto

#endif
