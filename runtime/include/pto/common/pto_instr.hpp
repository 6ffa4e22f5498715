// The instructions that compute. tile/handlers.h in the runtime gives the order of what they pass.
#ifndef PTO_COMMON_PTO_INSTR_HPP
#define PTO_COMMON_PTO_INSTR_HPP

#include "pto/common/global_tensor.hpp"
#include "pto/common/pto_tile.hpp"

// What may be spelled out before the types: nothing, or a precision selector.
#define PTO_TYPES (class...)
#define PTO_TUNED (auto = 0, class...)

// The second option of the forms below. A template parameter of this name hides it.
constexpr int PtoPrecision = 0;
#define PTO_PRECISION {0, int(PtoPrecision)}

// An instruction of two, three or four tiles, or with a scalar after the first two.
#define PTO_TILES2(head, name) PTO_TEMPLATE(head, name, (TileRef a, TileRef b), {&a, &b})
#define PTO_TILES3(head, name)                                                                     \
  PTO_TEMPLATE(head, name, (TileRef a, TileRef b, TileRef c), {&a, &b, &c}, PTO_PRECISION)
#define PTO_TILES4(head, name)                                                                     \
  PTO_TEMPLATE(head, name, (TileRef a, TileRef b, TileRef c, TileRef d), {&a, &b, &c, &d},         \
               PTO_PRECISION)
#define PTO_SCALAR2(head, name)                                                                    \
  PTO_TEMPLATE(head, name, (TileRef a, TileRef b, pto_impl::Scalar s), {&a, &b}, PTO_PRECISION, s)
#define PTO_SCALAR3(head, name)                                                                    \
  PTO_TEMPLATE(head, name, (TileRef a, TileRef b, pto_impl::Scalar s, TileRef c), {&a, &b, &c},    \
               PTO_PRECISION, s)

// The regular instructions, by their form in ptoc/instructions.def.
#define PTO_UNARY(head, name) PTO_TILES2(head, name)
#define PTO_TUNED_UNARY PTO_UNARY
#define PTO_BINARY(head, name) PTO_TILES3(head, name)
#define PTO_TUNED_BINARY PTO_BINARY
#define PTO_BINARY_TMP(head, name) PTO_TILES4(head, name)
#define PTO_SCALAR(head, name) PTO_SCALAR2(head, name)
#define PTO_SCALAR_TMP(head, name) PTO_SCALAR3(head, name)
#define PTO_ROW_FOLD PTO_BINARY
#define PTO_COL_FOLD PTO_UNARY
#define PTO_ROW_SEARCH(head, name)                                                                 \
  PTO_TILES3(head, name)                                                                           \
  PTO_TEMPLATE(head, name, (TileRef value, TileRef index, TileRef src, TileRef tmp),               \
               {&index, &src, &tmp, &value})
#define PTO_COL_SEARCH PTO_ROW_SEARCH
#define PTO_BY_ROW(head, name) PTO_TILES3(head, name) PTO_TILES4(head, name)
#define PTO_BY_COL PTO_BINARY
#define PTO_PARTIAL PTO_BINARY

namespace pto {

#define PTO_REGULAR(form, name, ...)                                                               \
  PTO_##form(PTO_TYPES, name) PTO_##form((auto PtoPrecision, class...), name)
#include "ptoc/instructions.def"

// Elementwise

PTO_SCALAR2(PTO_TUNED, TDIVS)
PTO_TEMPLATE(PTO_TUNED, TDIVS, (TileRef dst, pto_impl::Scalar scalar, TileRef src), {&dst, &src},
             {true}, scalar)
PTO_TILES2(PTO_TYPES, TNEG)
PTO_TILES2(PTO_TUNED, TRSQRT)
PTO_TILES3(PTO_TUNED, TRSQRT)
PTO_TILES4(PTO_TYPES, TADDC)
PTO_TILES4(PTO_TYPES, TSUBC)
PTO_SCALAR3(PTO_TYPES, TADDSC)
PTO_SCALAR3(PTO_TYPES, TSUBSC)
PTO_SCALAR2(PTO_TYPES, TAXPY)
PTO_TILES3(PTO_TYPES, TMULADDDST)
PTO_TILES3(PTO_TYPES, TFUSEDMULADD)
PTO_TILES3(PTO_TYPES, TFUSEDMULADDRELU)
PTO_TILES3(PTO_TYPES, TSUBRELU)
PTO_TILES3(PTO_TYPES, TADDRELUCONV)
PTO_TILES3(PTO_TYPES, TSUBRELUCONV)
PTO_DEFINE(TADDDEQRELU, (TileRef dst, TileRef a, TileRef b, pto_impl::Scalar scale, TileRef tmp),
           {&dst, &a, &b, &tmp}, {}, scale)
PTO_TILES2(PTO_TYPES, TROWEXPAND)
PTO_TILES2(PTO_TYPES, TCOLEXPAND)

PTO_TEMPLATE(PTO_TUNED, TCVT, (TileRef dst, TileRef src, RoundMode mode), {&dst, &src},
             {int(mode), PTO_SATURATE_DEFAULT})
PTO_TEMPLATE(PTO_TUNED, TCVT, (TileRef dst, TileRef src, TileRef tmp, RoundMode mode),
             {&dst, &src, &tmp}, {int(mode), PTO_SATURATE_DEFAULT})
PTO_TEMPLATE(PTO_TUNED, TCVT, (TileRef dst, TileRef src, RoundMode mode, SaturationMode saturation),
             {&dst, &src}, {int(mode), int(saturation)})
PTO_TEMPLATE(PTO_TUNED, TCVT,
             (TileRef dst, TileRef src, TileRef tmp, RoundMode mode, SaturationMode saturation),
             {&dst, &src, &tmp}, {int(mode), int(saturation)})

// PTOAS still emits this, though no chip has it: it keeps the low bytes of each element.
PTO_DEFINE(TPACK, (TileRef dst, TileRef src), {&dst, &src}, {PTO_ROUND_DEFAULT, PTO_SATURATE_OFF})

// Masks

PTO_DEFINE(TCMP, (TileRef mask, TileRef a, TileRef b, CmpMode mode), {&mask, &a, &b}, {int(mode)})
PTO_DEFINE(TCMPS, (TileRef mask, TileRef a, TileRef b, CmpMode mode), {&mask, &a, &b}, {int(mode)})
PTO_DEFINE(TCMPS, (TileRef mask, TileRef a, pto_impl::Scalar b, CmpMode mode), {&mask, &a},
           {int(mode)}, b)
PTO_DEFINE(TSEL, (TileRef dst, TileRef mask, TileRef a, TileRef b, TileRef tmp),
           {&dst, &mask, &a, &b, &tmp})
PTO_DEFINE(TSELS, (TileRef dst, TileRef mask, TileRef a, TileRef tmp, pto_impl::Scalar b),
           {&dst, &mask, &a, nullptr, &tmp}, {}, b)

// Reductions

#define PTO_PARTIAL_SEARCH(name)                                                                   \
  PTO_DEFINE(                                                                                      \
      name,                                                                                        \
      (TileRef dst, TileRef a, TileRef b, TileRef dst_index, TileRef a_index, TileRef b_index),    \
      {&dst, &a, &b, &dst_index, &a_index, &b_index})

PTO_TILES2(PTO_TYPES, TCOLSUM)
PTO_DEFINE(TCOLSUM, (TileRef dst, TileRef src, TileRef tmp, bool in_pairs), {&dst, &src, &tmp},
           {in_pairs})
PTO_TILES2(PTO_TYPES, TPAIRREDUCESUM)
PTO_PARTIAL_SEARCH(TPARTARGMAX)
PTO_PARTIAL_SEARCH(TPARTARGMIN)

// Matmuls

#define PTO_PHASED(name, parameters, operands, has_bias)                                           \
  PTO_DEFINE(name, parameters, {PTO_UNWRAP operands}, {has_bias})                                  \
  PTO_TEMPLATE((AccPhase Phase, class...), name, parameters, {PTO_UNWRAP operands},                \
               {has_bias, int(Phase)})
#define PTO_PRODUCT(name)                                                                          \
  PTO_PHASED(name, (TileRef c, TileRef a, TileRef b), (&c, &a, &b), false)                         \
  PTO_PHASED(name##_ACC, (TileRef c, TileRef a, TileRef b), (&c, &a, &b, &c), false)               \
  PTO_PHASED(name##_ACC, (TileRef c, TileRef old, TileRef a, TileRef b), (&c, &a, &b, &old),       \
             false)                                                                                \
  PTO_PHASED(name##_BIAS, (TileRef c, TileRef a, TileRef b, TileRef bias), (&c, &a, &b, &bias),    \
             true)                                                                                 \
  PTO_PHASED(name##_MX, (TileRef c, TileRef a, TileRef a_scale, TileRef b, TileRef b_scale),       \
             (&c, &a, &b, nullptr, &a_scale, &b_scale), false)                                     \
  template <class...>                                                                              \
  RecordEvent name##_MX(TileRef c, TileRef t1, TileRef t2, TileRef t3, TileRef t4, TileRef t5,     \
                        PTO_EVENTS) {                                                              \
    return pto_impl::scaled_product(PTO_OP_##name##_MX, site, 0, c, t1, t2, t3, t4, t5);           \
  }                                                                                                \
  template <AccPhase Phase, class...>                                                              \
  RecordEvent name##_MX(TileRef c, TileRef t1, TileRef t2, TileRef t3, TileRef t4, TileRef t5,     \
                        PTO_EVENTS) {                                                              \
    return pto_impl::scaled_product(PTO_OP_##name##_MX, site, int(Phase), c, t1, t2, t3, t4, t5);  \
  }

namespace pto_impl {
// Six tiles either begin with the old accumulator or end with a bias.
inline RecordEvent scaled_product(PtoOpcode opcode, PtoSite site, int phase, TileRef c, TileRef t1,
                                  TileRef t2, TileRef t3, TileRef t4, TileRef t5) {
  if (t1.type->space == PTO_ACC)
    return issue(opcode, site, {&c, &t2, &t4, &t1, &t3, &t5}, {false, phase});
  return issue(opcode, site, {&c, &t1, &t3, &t5, &t2, &t4}, {true, phase});
}
} // namespace pto_impl

PTO_PRODUCT(TMATMUL)
PTO_PRODUCT(TGEMV)

#ifdef PTO_TARGET_CPU // no chip multiplies in global memory
PTO_DEFINE(TGEMM, (GlobalRef c, GlobalRef a, GlobalRef b), {&c, &a, &b}, {true})
PTO_DEFINE(TGEMM, (TileRef c, GlobalRef a, GlobalRef b), {&c, &a, &b})
PTO_DEFINE(TGEMM, (TileRef c, TileRef old, GlobalRef a, GlobalRef b), {&c, &a, &b, &old})
#endif

// Sorting and generating

PTO_TILES3(PTO_TYPES, TSORT32)
PTO_TILES4(PTO_TYPES, TSORT32)
PTO_DEFINE(TMRGSORT, (TileRef dst, TileRef src, int64_t run), {&dst, &src}, {run})
PTO_TEMPLATE((class, class, class, class, bool Exhausted), TMRGSORT,
             (TileRef dst, MrgSortExecutedNumList &taken, TileRef tmp, TileRef a, TileRef b),
             {&dst, &a, &b, nullptr, nullptr, &tmp, &taken}, {0, Exhausted})
PTO_TEMPLATE((class, class, class, class, class, bool Exhausted), TMRGSORT,
             (TileRef dst, MrgSortExecutedNumList &taken, TileRef tmp, TileRef a, TileRef b,
              TileRef c),
             {&dst, &a, &b, &c, nullptr, &tmp, &taken}, {0, Exhausted})
PTO_TEMPLATE((class, class, class, class, class, class, bool Exhausted), TMRGSORT,
             (TileRef dst, MrgSortExecutedNumList &taken, TileRef tmp, TileRef a, TileRef b,
              TileRef c, TileRef d),
             {&dst, &a, &b, &c, &d, &tmp, &taken}, {0, Exhausted})
template <class... Tiles> constexpr int GETMRGSORTTMPSIZE() { return (Tiles::Cols + ...); }
PTO_TEMPLATE((HistByte Byte, class...), THISTOGRAM, (TileRef dst, TileRef src, TileRef prefix),
             {&dst, &src, &prefix}, {int(Byte)})

PTO_DEFINE(TEXPANDS, (TileRef dst, pto_impl::Scalar scalar), {&dst}, {}, scalar)
PTO_TEMPLATE((class, class, int Descending), TCI, (TileRef dst, pto_impl::Scalar start), {&dst},
             {Descending}, start)
PTO_TEMPLATE((class, class, class, int Descending), TCI,
             (TileRef dst, pto_impl::Scalar start, TileRef tmp), {&dst, &tmp}, {Descending}, start)
PTO_TEMPLATE((class, int Upper), TTRI, (TileRef dst, int diagonal), {&dst}, {Upper, diagonal})
PTO_TEMPLATE((int Rounds = 10, class...), TRANDOM,
             (TileRef dst, const TRandomKey &key, const TRandomCounter &counter),
             {&dst, key, counter}, {Rounds})

// Quantisation

PTO_TILES4(PTO_TYPES, TDEQUANT)
PTO_TEMPLATE((QuantType, class...), TQUANT,
             (TileRef dst, TileRef src, TileRef scale, const PtoTile *offset = nullptr),
             {&dst, &src, &scale, offset})
PTO_TEMPLATE((QuantType, class...), TQUANT,
             (TileRef dst, TileRef src, TileRef scale, TileRef tmp,
              const PtoTile *offset = nullptr),
             {&dst, &src, &scale, offset, &tmp})

#define PTO_MX_QUANT(head, fp4, rounds_up, ...)                                                    \
  PTO_TEMPLATE(head, TQUANT,                                                                       \
               (TileRef dst, TileRef src, const PtoTile *exponent, const PtoTile *max,             \
                const PtoTile *scaling),                                                           \
               {&dst, &src, exponent, max, scaling}, {(fp4) ? 4 : 8, rounds_up, __VA_ARGS__})
PTO_MX_QUANT((QuantType Type, class = void, class = void, class = void, class = void, class = void,
              QuantScaleAlg Scale = QuantScaleAlg::OCP),
             Type == QuantType::MXFP4_E2M1, Scale == QuantScaleAlg::NV, false)
PTO_MX_QUANT((int Axis, MxQuantAlg Algorithm, class...), int(Algorithm) & 2, int(Algorithm) & 1,
             Axis == 0)
PTO_MX_QUANT((int Axis, MxQuantAlg Algorithm, bool Interleave, class...), int(Algorithm) & 2,
             int(Algorithm) & 1, Axis == 0, Interleave)
PTO_TEMPLATE((QuantType Type, VecStoreMode, class...), TQUANT,
             (TileRef dst, TileRef src, const PtoTile *exponent, const PtoTile *max,
              const PtoTile *scaling, const PtoTile *boxed_exponent),
             {&dst, &src, exponent, max, scaling, boxed_exponent},
             {Type == QuantType::MXFP4_E2M1 ? 4 : 8})

} // namespace pto

#endif
