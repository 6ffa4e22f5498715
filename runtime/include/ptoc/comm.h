// What kernels that communicate and the runtime agree on.
#ifndef PTOC_COMM_H
#define PTOC_COMM_H

#include <stdint.h>

enum { PTO_MAX_RANKS = 64 };

// How a kernel finds the other ranks, in the layout of simpler's CommContext. Every rank has a
// window of `winSize` bytes, and this one reaches rank r's at the address `windowsIn[r]`.
typedef struct PtoCommContext {
  uint64_t workSpace, workSpaceSize; // of the chip's copy engine; the host needs none
  uint32_t rankId, rankNum;
  uint64_t winSize;
  uint64_t windowsIn[PTO_MAX_RANKS], windowsOut[PTO_MAX_RANKS];
} PtoCommContext;

// The numbers of these enumerators are the ISA's; only a host's collectives take the product.
typedef enum { PTO_REDUCE_SUM, PTO_REDUCE_MAX, PTO_REDUCE_MIN, PTO_REDUCE_PRODUCT } PtoReduction;
typedef enum { PTO_NOTIFY_ADD, PTO_NOTIFY_SET } PtoNotification;
typedef enum {
  PTO_UNTIL_EQ,
  PTO_UNTIL_NE,
  PTO_UNTIL_GT,
  PTO_UNTIL_GE,
  PTO_UNTIL_LT,
  PTO_UNTIL_LE
} PtoUntil;

#endif
