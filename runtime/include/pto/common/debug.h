// Assertions in kernels, which are checked when _DEBUG is defined.
#ifndef PTO_COMMON_DEBUG_H
#define PTO_COMMON_DEBUG_H

#include "pto/common/call.hpp"

#ifdef _DEBUG
#define PTO_ASSERT(condition, message)                                                             \
  ((condition) ? (void)0                                                                           \
               : (void)::pto::pto_impl::issue(PTO_OP_trap, {__FILE__, __LINE__}, {message}))
#else
#define PTO_ASSERT(condition, message) ((void)0)
#endif

#endif
