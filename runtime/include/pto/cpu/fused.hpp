// The cpu target's own instructions: a run of vector work, done in one visit to memory; and the
// routines of ptoc/routines.h.
#ifndef PTO_CPU_FUSED_HPP
#define PTO_CPU_FUSED_HPP

#include "pto/common/call.hpp"
#include "ptoc/fused.h"

namespace pto {
namespace pto_impl {

struct FusedOperand : PtoFusedOperand {
  FusedOperand(TileRef tile) { kind = PTO_IS_TILE, memory = &tile; }
  FusedOperand(GlobalRef global) { kind = PTO_IS_GLOBAL, memory = &global; }
  FusedOperand(float value) { kind = PTO_IS_REAL, real = value; }
  template <class T, class = decltype(T() % 1)> FusedOperand(T value) {
    kind = PTO_IS_INTEGER, integer = value;
  }
};

} // namespace pto_impl

// The first integer is the number of rows.
template <int Count>
RecordEvent TFUSED(const char *program, const pto_impl::FusedOperand (&operands)[Count], PTO_SITE) {
  return pto_impl::issue(PTO_OP_TFUSED, site, {program, operands}, {Count});
}

// The tensors come first, and then the options.
template <int Count>
RecordEvent TROUTINE(const char *name, const pto_impl::FusedOperand (&operands)[Count], PTO_SITE) {
  return pto_impl::issue(PTO_OP_TROUTINE, site, {name, operands}, {Count});
}

} // namespace pto

#endif
