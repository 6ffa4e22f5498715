// The instructions. They take tiles by their common base, so `class...` merely absorbs the types
// that a caller spells out.
#ifndef PTO_COMMON_PTO_INSTR_HPP
#define PTO_COMMON_PTO_INSTR_HPP

#include "pto/common/global_tensor.hpp"
#include "pto/common/pto_tile.hpp"

#define PTO_DEFINE(name, parameters, ...)                                                          \
  template <class...> RecordEvent name(PTO_UNWRAP parameters, PTO_EVENTS) {                        \
    return detail::issue(PTO_OP_##name, site, __VA_ARGS__);                                        \
  }
#define PTO_UNWRAP(...) __VA_ARGS__

namespace pto {

using TileRef = const PtoTile &;
using GlobalRef = const PtoGlobal &;

// `address` is a byte offset in the tile's space, or the data() of a tile.
template <class..., class Address> void TASSIGN(PtoTile &tile, Address address, PTO_SITE) {
  detail::issue(PTO_OP_TASSIGN, site, {&tile}, {(int64_t)address});
}
template <class..., class T> void TASSIGN(PtoGlobal &tensor, T *data) {
  tensor.address = const_cast<void *>(static_cast<const void *>(data));
}

#define PTO_UNARY(name) PTO_DEFINE(name, (TileRef dst, TileRef src), {&dst, &src})
#define PTO_BINARY(name) PTO_DEFINE(name, (TileRef dst, TileRef a, TileRef b), {&dst, &a, &b})
#define PTO_FAMILY(F)                                                                              \
  PTO_BINARY(T##F)                                                                                 \
  PTO_BINARY(TROWEXPAND##F)                                                                        \
  PTO_BINARY(TCOLEXPAND##F)                                                                        \
  PTO_DEFINE(TROWEXPAND##F, (TileRef dst, TileRef a, TileRef b, TileRef tmp),                      \
             {&dst, &a, &b, &tmp})                                                                 \
  PTO_DEFINE(T##F##S, (TileRef dst, TileRef src, detail::Scalar scalar), {&dst, &src}, {}, scalar)

PTO_FAMILY(ADD)
PTO_FAMILY(SUB)
PTO_FAMILY(MUL)
PTO_FAMILY(DIV)
PTO_FAMILY(MAX)
PTO_FAMILY(MIN)
PTO_DEFINE(TDIVS, (TileRef dst, detail::Scalar scalar, TileRef src), {&dst, &src}, {true}, scalar)
PTO_UNARY(TNEG)
PTO_UNARY(TABS)
PTO_UNARY(TEXP)
PTO_UNARY(TSQRT)
PTO_UNARY(TRSQRT)
PTO_BINARY(TRSQRT)
PTO_DEFINE(TEXPANDS, (TileRef dst, detail::Scalar scalar), {&dst}, {}, scalar)
PTO_DEFINE(TCVT, (TileRef dst, TileRef src, RoundMode mode), {&dst, &src},
           {int(mode), PTO_SATURATE_DEFAULT})
PTO_DEFINE(TCVT, (TileRef dst, TileRef src, RoundMode mode, SaturationMode saturation),
           {&dst, &src}, {int(mode), int(saturation)})
PTO_UNARY(TROWEXPAND)
PTO_UNARY(TCOLEXPAND)
PTO_BINARY(TROWSUM)
PTO_BINARY(TROWMAX)
PTO_BINARY(TROWMIN)
PTO_UNARY(TCOLSUM)
PTO_DEFINE(TCOLSUM, (TileRef dst, TileRef src, TileRef tmp, bool), {&dst, &src, &tmp})
PTO_UNARY(TCOLMAX)
PTO_UNARY(TCOLMIN)
PTO_BINARY(TMATMUL)
PTO_DEFINE(TMATMUL_ACC, (TileRef c, TileRef previous, TileRef a, TileRef b),
           {&c, &a, &b, &previous})
PTO_DEFINE(TMATMUL_ACC, (TileRef c, TileRef a, TileRef b), {&c, &a, &b, &c})
PTO_DEFINE(TLOAD, (TileRef dst, GlobalRef src), {&dst, &src})
PTO_DEFINE(TSTORE, (GlobalRef dst, TileRef src), {&dst, &src})
PTO_UNARY(TMOV)
PTO_DEFINE(TEXTRACT, (TileRef dst, TileRef src, int64_t row = 0, int64_t col = 0), {&dst, &src},
           {row, col})
PTO_BINARY(TTRANS)

} // namespace pto

#endif
