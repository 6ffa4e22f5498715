// c = relu(a @ b), for a batch of square matrices. A cube core multiplies one pair, and each of its
// vector cores then rectifies half of the matmul.
#include <pto/pto-inst.hpp>
#include <runtime/rt_ffts.h>
using namespace pto;

constexpr int PRODUCT_IS_READY = 0;

template <class T, int Rows, int Cols>
using Matrix = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, Cols, 1>>;

template <pipe_t From, pipe_t To> AICORE void then() {
  set_flag(From, To, EVENT_ID0);
  wait_flag(From, To, EVENT_ID0);
}

#if defined(__DAV_C220_CUBE__)
template <int N> AICORE void work(__gm__ half *a, __gm__ half *b, __gm__ float *c) {
  Matrix<half, N, N> from_a(a), from_b(b);
  Matrix<float, N, N> to(c);
  Tile<TileType::Mat, half, N, N, BLayout::ColMajor, N, N, SLayout::RowMajor> staged_a, staged_b;
  TileLeft<half, N, N> left;
  TileRight<half, N, N> right;
  TileAcc<float, N, N> product;
  TASSIGN(staged_a, 0), TASSIGN(staged_b, N * N * sizeof(half));
  TASSIGN(left, 0), TASSIGN(right, 0), TASSIGN(product, 0);
  TLOAD(staged_a, from_a), TLOAD(staged_b, from_b);
  then<PIPE_MTE2, PIPE_MTE1>();
  TMOV(left, staged_a), TMOV(right, staged_b);
  then<PIPE_MTE1, PIPE_M>();
  TMATMUL(product, left, right);
  then<PIPE_M, PIPE_FIX>();
  TSTORE(to, product);
  ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(FFTS_MODE_VAL, PRODUCT_IS_READY));
}
#elif defined(__DAV_C220_VEC__)
template <int N> AICORE void work(__gm__ half *, __gm__ half *, __gm__ float *c) {
  Matrix<float, N / 2, N> rows(c + get_subblockid() * N * N / 2);
  Tile<TileType::Vec, float, N / 2, N> tile;
  TASSIGN(tile, 0);
  wait_flag_dev(PRODUCT_IS_READY);
  TLOAD(tile, rows);
  then<PIPE_MTE2, PIPE_V>();
  vrelu(tile.data(), tile.data(), N * N / 2 * sizeof(float) / REPEAT_BYTE, 1, 1, 8, 8);
  then<PIPE_V, PIPE_MTE3>();
  TSTORE(rows, tile);
}
#endif

template <int N>
__global__ AICORE void matmul_relu(__gm__ half *a, __gm__ half *b, __gm__ float *c,
                                   uint64_t flags) {
  set_ffts_base_addr(flags);
  uint32_t offset = get_block_idx() * N * N;
  work<N>(a + offset, b + offset, c + offset);
}

extern "C" void call_matmul_relu(uint32_t batch, void *stream, half *a, half *b, float *c) {
  uint64_t flags;
  uint32_t size;
  rtGetC2cCtrlAddr(&flags, &size);
  matmul_relu<64><<<batch, nullptr, stream>>>(a, b, c, flags);
}
