#include <stdint.h>
#include "pto/pto-inst.hpp"
using namespace pto;

#ifndef PTO_DEFINED_both_0_cube
#define PTO_DEFINED_both_0_cube
static AICORE void both_0_cube(__gm__ float *x, __gm__ float *w, __gm__ float *given, __gm__ float *from_cube, int64_t from_cube_size0, __gm__ float *given_2, __gm__ float *out, int64_t block, int64_t blocks) {
#line 137 "/work/wt/langs/test/python/test_language_cores.py"
  wait_flag_dev(2);
#line 137
  ffts_cross_core_sync(PIPE_S, getFFTSMsg(2, 4));
#line 139
  wait_flag_dev(3);
#line 139
  ffts_cross_core_sync(PIPE_S, getFFTSMsg(2, 4));
#line 141
  wait_flag_dev(2);
#line 141
  ffts_cross_core_sync(PIPE_S, getFFTSMsg(2, 4));
#line 139
  wait_flag_dev(1);
#line 139
  ffts_cross_core_sync(PIPE_S, getFFTSMsg(2, 4));
#line 139
  wait_flag_dev(3);
#line 139
  ffts_cross_core_sync(PIPE_S, getFFTSMsg(2, 4));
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
