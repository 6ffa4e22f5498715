// Moves straight between the cores of an a5's block, for test_between_cores.py. The cube multiplies
// the first 16 columns of x by its first 32. Vector core i stores what it has in rows 16i on of y.
#include "pto/pto-inst.hpp"
#include "tensor.h"
using namespace pto;

#ifdef __DAV_CUBE__
constexpr bool on_cube = true;
#else
constexpr bool on_cube = false;
#endif

enum Move { MOVE, EXTRACT, INSERT };
enum Flaw { NONE, NO_FLAG_BEFORE, NO_FLAG_AFTER, NO_RECEIVER };
enum { READY = 1, SENT, FILLED, SECOND = 16 };

template <int Rows, int Cols>
using Global = GlobalTensor<float, Shape<1, 1, 1, Rows, Cols>, Stride<0, 0, 0, 64, 1>>;
template <int Rows, int Cols> using Vec = Tile<TileType::Vec, float, Rows, Cols>;
template <TileType Space, int Rows, int Cols>
using Boxed = Tile<Space, float, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;
using Acc = TileAcc<float, 16, 32>;

template <class T> static T at(int address) {
  T tile;
  TASSIGN(tile, address);
  return tile;
}

static void order(pipe_t from, pipe_t to) {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

static void await_both(pipe_t pipe, int flag) {
  wait_intra_block(pipe, flag);
  wait_intra_block(pipe, flag + SECOND);
}

template <AccToVecMode Mode> static void drain(Move move, Acc &acc) {
  auto whole = at<Vec<16, 64>>(1024);
  auto window = at<Tile<TileType::Vec, float, 16, 64, BLayout::RowMajor, 10, 32>>(1024);
  if (move == MOVE) TMOV<decltype(whole), Acc, Mode>(whole, acc);
  if (move == EXTRACT) TEXTRACT<decltype(window), Acc, Mode>(window, acc, 4, 0);
  if (move == INSERT) TINSERT<decltype(whole), Acc, Mode>(whole, acc, 0, 8);
}

// The left operand comes from the vector cores, eight rows from each.
static void cube(float *x, int mode, Move move, Flaw flaw) {
  auto a = at<Boxed<TileType::Mat, 16, 16>>(0);
  auto b = at<Boxed<TileType::Mat, 16, 32>>(1024);
  auto left = at<TileLeft<float, 16, 16>>(0);
  auto right = at<TileRight<float, 16, 32>>(0);
  auto acc = at<Acc>(0);
  TLOAD(b, Global<16, 32>(x));
  if (flaw == NO_RECEIVER) TLOAD(a, Global<16, 16>(x));
  else await_both(PIPE_MTE1, FILLED);
  order(PIPE_MTE2, PIPE_MTE1);
  TMOV(left, a), TMOV(right, b);
  order(PIPE_MTE1, PIPE_M);
  TMATMUL(acc, left, right);
  order(PIPE_M, PIPE_FIX);
  if (flaw == NONE || flaw == NO_FLAG_AFTER) await_both(PIPE_FIX, READY);
  if (mode == 0) drain<AccToVecMode::SingleModeVec0>(move, acc);
  if (mode == 1) drain<AccToVecMode::SingleModeVec1>(move, acc);
  if (mode == 2) drain<AccToVecMode::DualModeSplitM>(move, acc);
  if (mode == 3) drain<AccToVecMode::DualModeSplitN>(move, acc);
  set_intra_block(PIPE_FIX, SENT);
  set_intra_block(PIPE_FIX, SENT + SECOND);
}

static void vector(float *x, float *y, Flaw flaw) {
  const int64_t lane = get_subblockid();
  auto rows = at<Tile<TileType::Vec, float, 16, 16, BLayout::RowMajor, 8, 16>>(0);
  auto boxes =
      at<Tile<TileType::Vec, float, 16, 16, BLayout::ColMajor, 8, 16, SLayout::RowMajor>>(8192);
  auto result = at<Vec<16, 64>>(1024);
  TLOAD(rows, Global<8, 16>(x + lane * 8 * 64));
  order(PIPE_MTE2, PIPE_V);
  TMOV(boxes, rows);
  order(PIPE_V, PIPE_MTE3);
  TINSERT(at<Boxed<TileType::Mat, 16, 16>>(0), boxes, lane * 8, 0);
  set_intra_block(PIPE_MTE3, FILLED);
  TEXPANDS(result, -1.0F);
  set_intra_block(PIPE_V, READY);
  order(PIPE_V, PIPE_MTE3);
  if (flaw != NO_FLAG_AFTER) wait_intra_block(PIPE_MTE3, SENT);
  if (get_block_idx() == get_block_num() - 1) TSTORE(Global<16, 64>(y + lane * 16 * 64), result);
}

extern "C" void kernel_entry(int64_t *args) {
  float *x = reinterpret_cast<ChipTensor *>(args[0])->data_as<float>();
  float *y = reinterpret_cast<ChipTensor *>(args[1])->data_as<float>();
  const auto flaw = Flaw(args[2] / 100);
  if (on_cube) cube(x, int(args[2] % 10), Move(args[2] / 10 % 10), flaw);
  else if (flaw != NO_RECEIVER) vector(x, y, flaw);
}
