#include <stdint.h>
#include "pto/pto-inst.hpp"
using namespace pto;

#ifndef PTO_DEFINED_both_0_vector
#define PTO_DEFINED_both_0_vector
static AICORE void both_0_vector(__gm__ float *x, __gm__ float *w, __gm__ float *given, __gm__ float *from_cube, int64_t from_cube_size0, __gm__ float *given_2, __gm__ float *out, int64_t block, int64_t blocks) {
#if defined(__DAV_VEC__)
  set_mask_norm();
  set_vector_mask(-1, -1);
  using Global_16x32_f32 = GlobalTensor<float, pto::Shape<1, 1, 1, 16, 32>, pto::Stride<512, 512, 512, 32, 1>>;
  using Vec_16x32_f32 = Tile<TileType::Vec, float, 16, 32>;
  using Vec_16x32_f32_2 = Tile<TileType::Vec, float, 16, 32, BLayout::RowMajor, 16, 32, SLayout::NoneBox, 512, PadValue::Zero>;

  __gm__ float *v = x + 0;
  Global_16x32_f32 view(v);
  Vec_16x32_f32 load;
  TASSIGN(load, 0);
#line 137 "/work/wt/langs/test/python/test_language_cores.py"
  TLOAD(load, view);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  Vec_16x32_f32_2 fillpad;
  TASSIGN(fillpad, 2048);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
#line 137
  TFILLPAD(fillpad, load);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  const int64_t v_2 = block * 1024;
  __gm__ float *v_3 = given + v_2;
  Global_16x32_f32 view_2(v_3);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
#line 137
  TSTORE(view_2, fillpad);
#line 137
  ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 2));
#line 139
  wait_flag_dev(7);
  __gm__ float *v_4 = from_cube + v_2;
  Global_16x32_f32 view_3(v_4);
  Vec_16x32_f32 half_;
  TASSIGN(half_, 4096);
#line 139
  TLOAD(half_, view_3);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  Vec_16x32_f32 add;
  TASSIGN(add, 6144);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
#line 141
  TADDS(add, half_, 0.0f);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  __gm__ float *v_5 = given_2 + v_2;
  Global_16x32_f32 view_4(v_5);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
#line 141
  TSTORE(view_4, add);
#line 141
  ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 2));
#line 139
  ffts_cross_core_sync(PIPE_MTE2, getFFTSMsg(2, 1));
#line 139
  wait_flag_dev(7);
  Vec_16x32_f32 half__2;
  TASSIGN(half__2, 8192);
#line 139
  TLOAD(half__2, view_3);
  set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
  __gm__ float *v_6 = out + 0;
  Global_16x32_f32 view_5(v_6);
  wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
#line 142
  TSTORE(view_5, half__2);
  pipe_barrier(PIPE_ALL);
#endif
}
#endif

#include "intrinsic.h"
#include "tensor.h"

extern "C" AICORE void kernel_entry(__gm__ int64_t *args) {
  __gm__ ChipTensor *__gm__ *tensors = reinterpret_cast<__gm__ ChipTensor *__gm__ *>(args);
  ::both_0_vector(
      reinterpret_cast<__gm__ float *>(tensors[0]->buffer.addr) + tensors[0]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[1]->buffer.addr) + tensors[1]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[2]->buffer.addr) + tensors[2]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[3]->buffer.addr) + tensors[3]->start_offset,
      tensors[3]->shapes[0],
      reinterpret_cast<__gm__ float *>(tensors[4]->buffer.addr) + tensors[4]->start_offset,
      reinterpret_cast<__gm__ float *>(tensors[5]->buffer.addr) + tensors[5]->start_offset,
      get_block_idx(args), get_block_num(args));
}
