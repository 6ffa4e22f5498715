// Brings a tensor into L2, from the host.
#ifndef CCE_PTO_PREFETCH_HPP
#define CCE_PTO_PREFETCH_HPP

#include "acl/acl.h"
#include "pto/pto-inst.hpp"

namespace pto {

// The arguments of the template choose a chip's copy engine or its vector cores. Either is free in
// the model.
template <bool = true, int = -1> void PTO_PREFETCH(void *data, uint64_t size, aclrtStream stream) {
  if (size) aclrtCmoAsync(data, size, ACL_RT_CMO_TYPE_PREFETCH, stream);
}

} // namespace pto

#endif
