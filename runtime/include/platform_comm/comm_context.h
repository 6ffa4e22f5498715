// simpler's names for ptoc/comm.h.
#ifndef PTO_PLATFORM_COMM_COMM_CONTEXT_H
#define PTO_PLATFORM_COMM_COMM_CONTEXT_H

#include "ptoc/comm.h"

using CommContext = PtoCommContext;
constexpr uint32_t COMM_MAX_RANK_NUM = PTO_MAX_RANKS;

#endif
