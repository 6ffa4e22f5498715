// TMATMUL on the chip's layouts, and a loop that does nothing but multiply-adds.
#include "pto/pto-inst.hpp"
#include "ptoc/core.h"

using namespace pto;

namespace {

constexpr int SIDE = 128;

template <class T>
using Square = GlobalTensor<T, TileShape2D<T, SIDE, SIDE>, BaseShape2D<T, SIDE, SIDE>>;

template <class T> const char *multiply(float *c, T *a, T *b, int repeats) {
  static const size_t a2a3[PTO_SPACE_COUNT] = {0, 512 << 10, 64 << 10, 64 << 10, 128 << 10};
  static PtoCore *core = nullptr;
  if (!core) core = pto_core_create(a2a3);
  pto_core_enter(core, 0, 1);
  Tile<TileType::Mat, T, SIDE, SIDE, BLayout::ColMajor, SIDE, SIDE, SLayout::RowMajor> staged;
  TileLeft<T, SIDE, SIDE> left;
  TileRight<T, SIDE, SIDE> right;
  TileAcc<float, SIDE, SIDE> acc;
  TASSIGN(staged, 0);
  TASSIGN(left, 0);
  TASSIGN(right, 0);
  TASSIGN(acc, 0);
  TLOAD(staged, Square<T>(a));
  TMOV(left, staged);
  TLOAD(staged, Square<T>(b));
  TMOV(right, staged);
  for (int i = 0; i < repeats; i++) TMATMUL(acc, left, right);
  TSTORE(Square<float>(c), acc);
  return pto_core_leave(core);
}

#if defined(__AVX512F__)
constexpr int LANES = 16, CHAINS = 24;
#elif defined(__AVX__)
constexpr int LANES = 8, CHAINS = 12;
#else
constexpr int LANES = 4, CHAINS = 24;
#endif

} // namespace

extern "C" {

const char *multiply_f32(float *c, float *a, float *b, int repeats) {
  return multiply(c, a, b, repeats);
}
const char *multiply_f16(float *c, half *a, half *b, int repeats) {
  return multiply(c, a, b, repeats);
}
const char *multiply_bf16(float *c, bfloat16_t *a, bfloat16_t *b, int repeats) {
  return multiply(c, a, b, repeats);
}

// As many multiply-adds as `repeats` products have, all in registers.
void multiply_adds(float *data, int repeats) {
  using Floats = float __attribute__((vector_size(4 * LANES)));
  Floats sums[CHAINS], factor = data[0] - Floats{}, term = data[1] - Floats{};
  __builtin_memcpy(sums, data, sizeof sums);
  for (long i = 0; i < long(repeats) * SIDE * SIDE * SIDE / LANES / CHAINS; i++) {
#pragma GCC unroll 24
    for (Floats &sum : sums) sum = sum * factor + term;
  }
  __builtin_memcpy(data, sums, sizeof sums);
}
}
