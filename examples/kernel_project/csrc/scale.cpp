// y = gain * x, on the vector cores.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr uint32_t CHUNK = 4096;

template <class T> AICORE void scale(__gm__ T *x, __gm__ T *y, uint32_t size, T gain) {
  using Span = GlobalTensor<T, Shape<1, 1, 1, 1, DYNAMIC>, Stride<1, 1, 1, 1, 1>>;
  uint32_t core = get_block_idx() * get_subblockdim() + get_subblockid();
  uint32_t cores = get_block_num() * get_subblockdim();
  for (uint32_t at = core * CHUNK; at < size; at += cores * CHUNK) {
    uint32_t count = min(CHUNK, size - at);
    Span from(x + at, {count}), to(y + at, {count});
    Tile<TileType::Vec, T, 1, CHUNK, BLayout::RowMajor, 1, DYNAMIC> tile(count);
    TASSIGN(tile, 0);
    TLOAD(tile, from);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TMULS(tile, tile, gain);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(to, tile);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
}

extern "C" __global__ AICORE void scale_f32(__gm__ float *x, __gm__ float *y, uint32_t size,
                                            float gain) {
#ifdef __DAV_VEC__
  scale(x, y, size, gain);
#endif
}

extern "C" void call_scale(uint32_t blocks, void *stream, float *x, float *y, uint32_t size,
                           float gain) {
  scale_f32<<<blocks, nullptr, stream>>>(x, y, size, gain);
}
