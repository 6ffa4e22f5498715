#include <stdint.h>
#include "pto/pto-inst.hpp"
using namespace pto;

#ifndef PTO_DEFINED_both_0_cube
#define PTO_DEFINED_both_0_cube
static AICORE void both_0_cube(__gm__ float *x, __gm__ float *w, __gm__ float *given, __gm__ float *from_cube, int64_t from_cube_size0, __gm__ float *given_2, __gm__ float *out, int64_t block, int64_t blocks) {
#if defined(__DAV_CUBE__)
  using Global_32x32_f32 = GlobalTensor<float, pto::Shape<1, 1, 1, 32, 32>, pto::Stride<1024, 1024, 1024, 32, 1>>;
  using Mat_32x32_f32 = Tile<TileType::Mat, float, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor, 512>;
  using Acc_32x32_f32 = Tile<TileType::Acc, float, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor, 1024, PadValue::Null, CompactMode::Normal>;
  using Left_32x32_f32 = Tile<TileType::Left, float, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor, 512, PadValue::Null, CompactMode::Normal>;
  using Right_32x32_f32 = Tile<TileType::Right, float, 32, 32, BLayout::RowMajor, 32, 32, SLayout::ColMajor, 512, PadValue::Null, CompactMode::Normal>;

  const int64_t v = block * 1024;
#line 137 "/work/wt/langs/test/python/test_language_cores.py"
  wait_intra_block(PIPE_S, 2);
#line 137
  wait_intra_block(PIPE_S, 18);
  __gm__ float *v_2 = given + v;
  Global_32x32_f32 view(v_2);
  Mat_32x32_f32 given_3;
  TASSIGN(given_3, 0);
#line 137
  TLOAD(given_3, view);
  set_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
  __gm__ float *v_3 = w + 0;
  Global_32x32_f32 view_2(v_3);
  Mat_32x32_f32 load;
  TASSIGN(load, 4096);
#line 131
  TLOAD(load, view_2);
  set_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID1);
  Acc_32x32_f32 empty;
  TASSIGN(empty, 0);
  Left_32x32_f32 left;
  TASSIGN(left, 0);
  wait_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
#line 131
  TMOV(left, given_3);
  Right_32x32_f32 right;
  TASSIGN(right, 0);
  wait_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID1);
#line 131
  TMOV(right, load);
  set_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
  wait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
#line 131
  TMATMUL(empty, left, right);
  set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
  __gm__ float *v_4 = from_cube + v;
  Global_32x32_f32 view_3(v_4);
  wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
#line 139
  TSTORE(view_3, empty);
#line 139
  set_intra_block(PIPE_FIX, 7);
#line 139
  set_intra_block(PIPE_FIX, 23);
#line 141
  wait_intra_block(PIPE_S, 2);
#line 141
  wait_intra_block(PIPE_S, 18);
  __gm__ float *v_5 = given_2 + v;
  Global_32x32_f32 view_4(v_5);
  Mat_32x32_f32 given_4;
  TASSIGN(given_4, 8192);
#line 141
  TLOAD(given_4, view_4);
  set_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
  Mat_32x32_f32 load_2;
  TASSIGN(load_2, 12288);
#line 131
  TLOAD(load_2, view_2);
  set_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID1);
  Acc_32x32_f32 empty_2;
  TASSIGN(empty_2, 4096);
  Left_32x32_f32 left_2;
  TASSIGN(left_2, 4096);
  wait_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
#line 131
  TMOV(left_2, given_4);
  Right_32x32_f32 right_2;
  TASSIGN(right_2, 4096);
  wait_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID1);
#line 131
  TMOV(right_2, load_2);
  set_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
  wait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
#line 131
  TMATMUL(empty_2, left_2, right_2);
  set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
#line 139
  wait_intra_block(PIPE_S, 1);
#line 139
  wait_intra_block(PIPE_S, 17);
  wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
  pipe_barrier(PIPE_FIX);
#line 139
  TSTORE(view_3, empty_2);
#line 139
  set_intra_block(PIPE_FIX, 7);
#line 139
  set_intra_block(PIPE_FIX, 23);
  pipe_barrier(PIPE_ALL);
#endif
}
#endif

#include "intrinsic.h"
#include "tensor.h"

extern "C" AICORE void kernel_entry(__gm__ int64_t *args) {
  __gm__ ChipTensor *__gm__ *tensors = reinterpret_cast<__gm__ ChipTensor *__gm__ *>(args);
  ::both_0_cube(
      reinterpret_cast<__gm__ float *>(tensors[0]->buffer.addr) + tensors[0]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[1]->buffer.addr) + tensors[1]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[2]->buffer.addr) + tensors[2]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[3]->buffer.addr) + tensors[3]->start_offset,
      tensors[3]->shapes[0],
      reinterpret_cast<__gm__ float *>(tensors[4]->buffer.addr) + tensors[4]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[5]->buffer.addr) + tensors[5]->start_offset,
      get_block_idx(args), get_block_num(args));
}
