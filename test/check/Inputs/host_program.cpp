// Calls a kernel twice as a plain function. The argument chooses its fault: 0 for none.
#include "pto/pto-inst.hpp"
#include <stdlib.h>
using namespace pto;

static void copy(float *to, float *from, int fault) {
  using Global = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
  Tile<TileType::Vec, float, 1, 8> tile;
  TASSIGN(tile, 0);
  TLOAD(tile, Global(from));
  set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
  if (fault != 1) wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
  TSTORE(Global(to), tile);
  if (fault == 2) set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
}

int main(int, char **argv) {
  float x[8] = {7}, y[8], z[8];
  copy(y, x, 0);
  pto_host_end_kernel();
  copy(z, y, atoi(argv[1]));
  return z[0] != 7;
}
