// Of Ascend C, only what PTO kernels take from it. Its tensors, queues and operators are absent.
#ifndef KERNEL_OPERATOR_H
#define KERNEL_OPERATOR_H

#include "ptoc/builtins.hpp"

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t *
#endif

namespace AscendC {
using cce::printf;
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }
inline int64_t GetBlockIdx() { return get_block_idx() * GetTaskRation() + get_subblockid(); }
template <pipe_t Pipe> void PipeBarrier(PTO_SITE) { pipe_barrier(Pipe, site); }
} // namespace AscendC

#endif
