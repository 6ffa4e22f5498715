// The build supplies ScaledAddTiling and GET_TPL_TILING_KEY, from op_kernel/scaled_add.py.
#include "scaled_add.h"

#include <algorithm>

Launch plan_scaled_add(int64_t length, float alpha, bool relu) {
  constexpr int64_t most_blocks = 8;
  int64_t width = length < 4096 ? 64 : 2048;
  int64_t tiles = (length + width - 1) / width;
  int64_t blocks = std::clamp<int64_t>(tiles, 1, most_blocks);

  ScaledAddTiling tiling{};
  tiling.length = length;
  tiling.alpha = alpha;
  tiling.share = (tiles + blocks - 1) / blocks * width;
  const auto *bytes = reinterpret_cast<const uint8_t *>(&tiling);
  return {GET_TPL_TILING_KEY(relu, width), int(blocks), {bytes, bytes + sizeof tiling}};
}
