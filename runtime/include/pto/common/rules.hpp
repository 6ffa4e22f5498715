// Refuses a call that its chip would not compile, or would compute wrongly, as far as its types
// tell. Each instruction gets one more overload, which exists only for such a call.
#ifndef PTO_COMMON_RULES_HPP
#define PTO_COMMON_RULES_HPP
#pragma GCC system_header

#include "pto/common/global_tensor.hpp"
#include "pto/common/pto_tile.hpp"
#include "ptoc/rules.h"

namespace pto {
namespace pto_impl {
namespace rules {

#define PTO_RULE constexpr
#define PTO_RULE_DATA inline constexpr
#include "ptoc/rules/table.h"
#undef PTO_RULE
#undef PTO_RULE_DATA

template <class T> constexpr PtoOperand operand() {
  PtoOperand x = {};
  x.address = x.valid_rows = x.valid_cols = x.layout = x.row_stride = x.col_stride = PTO_UNKNOWN;
  if constexpr (is_tile_data_v<T>) {
    x.space = int(T::Loc), x.rows = T::Rows, x.cols = T::Cols;
    x.element = is_int4<typename T::DType> ? PTO_I4 : ElementOf<typename T::DType>::value;
    x.valid_rows = T::ValidRow, x.valid_cols = T::ValidCol;
    x.fixed_rows = T::ValidRow != DYNAMIC, x.fixed_cols = T::ValidCol != DYNAMIC;
    x.col_major = !T::isRowMajor, x.box = PtoBox(T::SFractal);
    x.compact = T::Compact == CompactMode::Normal, x.pad = uint64_t(T::PadVal);
  } else if constexpr (is_global_data_v<T>) {
    x.space = PTO_GLOBAL, x.element = ElementOf<typename T::DType>::value;
    x.rows = T::Shape::staticShape[3], x.cols = T::Shape::staticShape[4];
    x.row_stride = T::Stride::staticStride[3], x.col_stride = T::Stride::staticStride[4];
    x.layout = int(T::layout);
  }
  x.given = is_tile_data_v<T> || is_global_data_v<T>;
  return x;
}

// The operands take the parts of the overload that has as many.
template <class... Arguments> constexpr PtoBreachKind verdict(PtoOpcode opcode) {
  PtoUsage use = {opcode, chip, {}, {PTO_UNKNOWN, PTO_UNKNOWN, PTO_UNKNOWN, PTO_UNKNOWN}, false};
  PtoOperand given[] = {operand<Arguments>()..., {}};
  int count = 0;
  for (const PtoOperand &x : given)
    if (x.given) given[count++] = x;
  if ((is_conv_tile_v<Arguments> || ...) && opcode != PTO_OP_TIMG2COL) count = 0;
  for (const char *at = instructions[opcode].form->arguments, *end = at; *at; at = end += !!*end) {
    while (*end && *end != '|') end++;
    for (int i = 0; end - at == count && i < count; i++)
      if (at[i] != '-') use.parts[pto_part_named(at[i])] = given[i];
  }
  return check_use(&use).kind;
}

template <PtoOpcode Opcode, class... Arguments>
inline constexpr PtoBreachKind breach_of = verdict<Arguments...>(Opcode);

template <PtoOpcode, PtoBreachKind Kind> RecordEvent refuse() {
  static_assert(Kind != PTO_BREACH_ABSENT, "this chip does not have the instruction");
  static_assert(Kind != PTO_BREACH_ELEMENT,
                "this chip's instruction does not take these element types");
  static_assert(Kind != PTO_BREACH_ROUTE,
                "this chip's instruction does not take tiles in these spaces");
  static_assert(Kind != PTO_BREACH_LAYOUT, "this chip's instruction does not take these layouts");
  static_assert(Kind != PTO_BREACH_EXTENT,
                "this chip's instruction does not take these extents or strides");
  static_assert(Kind != PTO_BREACH_SCRATCH, "this chip's instruction needs more scratch than this");
  static_assert(Kind != PTO_BREACH_MODE, "this chip's instruction does not have this form");
  static_assert(Kind != PTO_BREACH_FIXED,
                "this chip's instruction does not take these static valid extents or pad values; "
                "make them DYNAMIC and Null");
  return {};
}

} // namespace rules
} // namespace pto_impl

// `head` is what a caller may spell out.
#define PTO_REFUSE(head, name, opcode)                                                             \
  template <PTO_UNWRAP head, class... Arguments,                                                   \
            typename pto_impl::Require<pto_impl::rules::breach_of<opcode, Arguments...> !=         \
                                       PTO_BREACH_NONE>::type = 0>                                 \
  RecordEvent name(const Arguments &...) {                                                         \
    return pto_impl::rules::refuse<opcode, pto_impl::rules::breach_of<opcode, Arguments...>>();    \
  }
#define PTO_REFUSE_MOVE(name, opcode)                                                              \
  PTO_REFUSE((class, class, auto, auto...), name, opcode)                                          \
  PTO_REFUSE((class, class, class, auto, auto...), name, opcode)                                   \
  PTO_REFUSE((auto, class, class, auto, auto...), name, opcode)

#define PTO_SPECIAL(form, name, ...)                                                               \
  PTO_REFUSE((class...), name, PTO_OP_##name) PTO_REFUSE((auto, class...), name, PTO_OP_##name)
#define PTO_REGULAR PTO_SPECIAL
#include "ptoc/instructions.def"

PTO_REFUSE_MOVE(TSTORE, PTO_OP_TSTORE)
PTO_REFUSE_MOVE(TMOV, PTO_OP_TMOV)
PTO_REFUSE_MOVE(TEXTRACT, PTO_OP_TEXTRACT)
PTO_REFUSE_MOVE(TINSERT, PTO_OP_TINSERT)
PTO_REFUSE_MOVE(TGATHER, PTO_OP_TGATHER_MASK)
PTO_REFUSE_MOVE(TCI, PTO_OP_TCI)
PTO_REFUSE((class, auto), TTRI, PTO_OP_TTRI)
#undef PTO_REFUSE_MOVE
#undef PTO_REFUSE

} // namespace pto

#endif
