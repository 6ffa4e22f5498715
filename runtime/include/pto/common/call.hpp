// How an instruction's arguments reach the runtime.
#ifndef PTO_COMMON_CALL_HPP
#define PTO_COMMON_CALL_HPP

#include "pto/common/type.hpp"
#include "ptoc/builtins.hpp"

namespace pto {
namespace pto_impl {

using ptoc::here;

struct Scalar : PtoScalar {
  constexpr Scalar() : PtoScalar{false, 0, 0} {}
  template <class T, class = decltype(static_cast<double>(T()))> Scalar(T value) : Scalar() {
    is_real = static_cast<double>(T(0.5)) != 0;
    if (is_real) real = static_cast<double>(value);
    else integer = static_cast<int64_t>(value);
  }
};

struct Operands {
  const void *at[PTO_MAX_OPERANDS];
};
struct Options {
  int64_t at[PTO_MAX_OPTIONS];
};

} // namespace pto_impl

// What an instruction returns. Assigning it to an Event sets that event's flag.
struct RecordEvent {
  PtoSite site = pto_impl::here();
};

namespace pto_impl {

// Not inlined: one copy of it compiles faster than one for each instruction.
__attribute__((noinline, visibility("hidden"))) inline RecordEvent
issue(PtoOpcode opcode, PtoSite site, const Operands &operands, const Options &options = {},
      const PtoScalar &scalar = {}) {
  PtoCall call;
  call.opcode = opcode;
  call.site = site;
  __builtin_memcpy(call.operands, operands.at, sizeof call.operands);
  __builtin_memcpy(call.options, options.at, sizeof call.options);
  call.scalar = scalar;
  pto_issue(&call);
  return {site};
}

// An event passed after an instruction's operands: it is waited for first.
struct After {
  After() = default;
  After(RecordEvent) {}
  template <class E, class = decltype(E::dstPipe)> After(E &event, PtoSite site = here()) {
    event.Wait(site);
  }
};

} // namespace pto_impl

// Instructions take their operands by these bases. They are templates only to accept the template
// arguments that callers spell out, so each is compiled once however many tile types there are.
using TileRef = const PtoTile &;
using GlobalRef = const PtoGlobal &;

} // namespace pto

// Ends the parameters of every instruction.
#define PTO_EVENTS                                                                                 \
  pto_impl::After = {}, pto_impl::After = {}, pto_impl::After = {}, pto_impl::After = {}, PTO_SITE

// PTO_TEMPLATE((template parameters), name, (parameters), operands, options, scalar)
#define PTO_UNWRAP(...) __VA_ARGS__
#define PTO_OVERLOAD(head, name, opcode, parameters, ...)                                          \
  template <PTO_UNWRAP head> RecordEvent name(PTO_UNWRAP parameters, PTO_EVENTS) {                 \
    return pto_impl::issue(opcode, site, __VA_ARGS__);                                             \
  }
#define PTO_TEMPLATE(head, name, ...) PTO_OVERLOAD(head, name, PTO_OP_##name, __VA_ARGS__)
#define PTO_DEFINE(...) PTO_TEMPLATE((class...), __VA_ARGS__)

#endif
