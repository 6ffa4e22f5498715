// A kernel's place in its task's launch, read from its `args`.
#ifndef PTOC_INTRINSIC_H
#define PTOC_INTRINSIC_H

#include "ptoc/task.h"

// The chip's address-space and function qualifiers mean nothing on the host.
#ifndef __gm__
#define __gm__
#endif
#ifndef __aicore__
#define __aicore__
#endif

constexpr int32_t SPMD_LOCAL_CONTEXT_INDEX = PTO_ARG_BLOCK;
constexpr int32_t SPMD_GLOBAL_CONTEXT_INDEX = PTO_ARG_SUB_BLOCK;

struct LocalContext {
  int32_t block_idx, block_num;
};

struct GlobalContext {
  int32_t sub_block_id;
};

inline int32_t get_block_idx(const int64_t *args) {
  return reinterpret_cast<const LocalContext *>(args[PTO_ARG_BLOCK])->block_idx;
}

inline int32_t get_block_num(const int64_t *args) {
  return reinterpret_cast<const LocalContext *>(args[PTO_ARG_BLOCK])->block_num;
}

inline int32_t get_sub_block_id(const int64_t *args) {
  return reinterpret_cast<const GlobalContext *>(args[PTO_ARG_SUB_BLOCK])->sub_block_id;
}

#endif
