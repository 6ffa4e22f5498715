// The instructions that place tiles and move data.
#ifndef PTO_COMMON_MOVEMENT_HPP
#define PTO_COMMON_MOVEMENT_HPP

#include "pto/comm/comm_types.hpp"
#include "pto/common/pto_instr.hpp"

namespace pto {

// Placing

// `address` is a byte offset in the tile's space, or the data() of a tile.
template <class..., class Address> void TASSIGN(PtoTile &tile, Address address, PTO_SITE) {
  if (!pto_impl::automatic) pto_impl::issue(PTO_OP_TASSIGN, site, {&tile}, {(int64_t)address});
}
template <size_t Address, class...> void TASSIGN(PtoTile &tile, PTO_SITE) {
  TASSIGN(tile, Address, site);
}
template <class..., class T> void TASSIGN(PtoGlobal &tensor, T *data) {
  tensor.address = (void *)data;
}

PTO_DEFINE(TRESHAPE, (PtoTile & dst, TileRef src), {&dst, &src})
PTO_DEFINE(TSUBVIEW, (PtoTile & dst, TileRef src, int64_t row, int64_t col), {&dst, &src},
           {row, col})
PTO_DEFINE(TGET_SCALE_ADDR, (PtoTile & dst, TileRef src), {&dst, &src})
inline uint64_t GetScaleAddr(const void *operand) { return pto_tile_offset(operand) / 16; }

// Copying

namespace pto_impl {

constexpr int move_bit(ReluPreMode mode) { return mode == ReluPreMode::NoRelu ? 0 : PTO_MOVE_RELU; }
constexpr int move_bit(AtomicType type) {
  return type == AtomicType::AtomicNone ? 0 : PTO_MOVE_ADD;
}
constexpr int move_bit(AccToVecMode mode) {
  constexpr int bits[] = {0, PTO_MOVE_TO_SECOND, PTO_MOVE_SPLIT_ROWS, PTO_MOVE_SPLIT_COLS};
  return bits[int(mode)];
}
constexpr int move_bit(int group_axis) { return group_axis == 0 ? PTO_MOVE_TRANSPOSE : 0; }
constexpr int move_bit(STPhase phase) {
  return phase == STPhase::Unspecified ? 0 : PTO_MOVE_UNIT_FLAG;
}
constexpr int move_bit(TInsertMode) { return 0; }
template <auto... Modes> constexpr int move_bits = (move_bit(Modes) | ... | 0);

} // namespace pto_impl

// A move's template arguments are perhaps a mode, then its operands' types, then more modes.
#define PTO_TWO_TYPES class = void, class = void
#define PTO_MOVE(types, name, parameters, operands, bits, ...)                                     \
  PTO_TEMPLATE((PTO_UNWRAP types, auto... Modes), name, parameters, {PTO_UNWRAP operands},         \
               {(bits) | pto_impl::move_bits<Modes...>, __VA_ARGS__})                              \
  PTO_TEMPLATE((auto First, PTO_UNWRAP types, auto... Modes), name, parameters,                    \
               {PTO_UNWRAP operands},                                                              \
               {(bits) | pto_impl::move_bits<First, Modes...>, __VA_ARGS__})

// The plain form, the form with one quantisation word, and the form with a tile of them.
#define PTO_WHOLE_MOVE(name, Dst)                                                                  \
  PTO_MOVE((PTO_TWO_TYPES), name, (Dst dst, TileRef src), (&dst, &src), 0, 0)                      \
  PTO_MOVE((PTO_TWO_TYPES), name, (Dst dst, TileRef src, uint64_t word), (&dst, &src),             \
           PTO_MOVE_SCALAR, int64_t(word))                                                         \
  PTO_MOVE((PTO_TWO_TYPES, class = void), name##_FP, (Dst dst, TileRef src, TileRef words),        \
           (&dst, &src, &words), PTO_MOVE_VECTOR, 0)
#define PTO_WINDOW_MOVE(name)                                                                      \
  PTO_MOVE((PTO_TWO_TYPES), name, (TileRef dst, TileRef src, int64_t row = 0, int64_t col = 0),    \
           (&dst, &src), 0, 0, row, col)                                                           \
  PTO_MOVE((PTO_TWO_TYPES), name,                                                                  \
           (TileRef dst, TileRef src, uint64_t word, int64_t row, int64_t col), (&dst, &src),      \
           PTO_MOVE_SCALAR, int64_t(word), row, col)                                               \
  PTO_MOVE((PTO_TWO_TYPES, class = void), name##_FP,                                               \
           (TileRef dst, TileRef src, TileRef words, int64_t row, int64_t col),                    \
           (&dst, &src, &words), PTO_MOVE_VECTOR, 0, row, col)                                     \
  PTO_TEMPLATE((class, class, class, AccToVecMode Mode, auto... Modes), name,                      \
               (TileRef dst, TileRef src, TileRef words, int64_t row, int64_t col),                \
               {&dst, &src, &words},                                                               \
               {PTO_MOVE_VECTOR | pto_impl::move_bits<Mode, Modes...>, 0, row, col})

PTO_DEFINE(TLOAD, (TileRef dst, GlobalRef src), {&dst, &src})
PTO_DEFINE(TPREFETCH, (TileRef dst, GlobalRef src), {&dst, &src})
PTO_WHOLE_MOVE(TSTORE, GlobalRef)
PTO_WHOLE_MOVE(TMOV, TileRef)
PTO_WINDOW_MOVE(TEXTRACT)
PTO_WINDOW_MOVE(TINSERT)

// The third tile holds quantisation words if it is in the scaling space, and is scratch otherwise.
PTO_MOVE((PTO_TWO_TYPES, class = void), TMOV, (TileRef dst, TileRef src, TileRef third),
         (&dst, &src, &third), third.type->space == PTO_SCALING ? PTO_MOVE_VECTOR : 0, 0)

template <class...>
RecordEvent TEXTRACT(TileRef first, TileRef second, TileRef src, int64_t row0 = 0, int64_t col0 = 0,
                     int64_t row1 = 0, int64_t col1 = 0, PTO_EVENTS) {
  pto_impl::issue(PTO_OP_TEXTRACT, site, {&first, &src}, {0, 0, row0, col0});
  return pto_impl::issue(PTO_OP_TEXTRACT, site, {&second, &src}, {0, 0, row1, col1});
}

// The host's caches need no warming, so the prefetch is complete at once.
struct PrefetchAsyncContext {
  comm::AsyncSession session;
  PrefetchAsyncContext(const volatile void * = nullptr) {}
};
template <class...>
comm::AsyncEvent TPREFETCH_ASYNC(GlobalRef, PrefetchAsyncContext &, PTO_EVENTS) {
  pto_impl::issue(PTO_OP_TPREFETCH_ASYNC, site, {});
  return {};
}

// Rearranging

PTO_TILES3(PTO_TYPES, TTRANS)
PTO_TILES3(PTO_TYPES, TCONCAT)
PTO_DEFINE(TCONCAT, (TileRef dst, TileRef a, TileRef b, TileRef a_size, TileRef b_size),
           {&dst, &a, &b, &a_size, &b_size})
PTO_DEFINE(TCONCAT,
           (TileRef dst, TileRef a, TileRef b, TileRef dst_size, TileRef a_size, TileRef b_size),
           {&dst, &a, &b, &a_size, &b_size, &dst_size})
PTO_DEFINE(TINTERLEAVE, (TileRef dst1, TileRef dst0, TileRef src1, TileRef src0),
           {&dst0, &dst1, &src0, &src1})
PTO_DEFINE(TDEINTERLEAVE, (TileRef dst1, TileRef dst0, TileRef src1, TileRef src0),
           {&dst0, &dst1, &src0, &src1})
PTO_DEFINE(TDEINTERLEAVE, (TileRef dst1, TileRef dst0, TileRef src), {&dst0, &dst1, &src})
PTO_TILES2((TFillPadMode, class...), TFILLPAD)
PTO_TILES2((class, PadValue), TFILLPAD)
PTO_TILES2(PTO_TYPES, TFILLPAD)
PTO_TILES2(PTO_TYPES, TFILLPAD_INPLACE)
PTO_TILES2(PTO_TYPES, TFILLPAD_EXPAND)

// Gathering and scattering

PTO_TILES4(PTO_TYPES, TGATHER)
PTO_OVERLOAD((PTO_TWO_TYPES, MaskPattern Pattern = MaskPattern::P1111, auto Axis = 0), TGATHER,
             PTO_OP_TGATHER_MASK, (TileRef dst, TileRef src), {&dst, &src},
             {int(Pattern), int(Axis)})
PTO_OVERLOAD((class, class, class, class, class, CmpMode Mode), TGATHER, PTO_OP_TGATHER_CMP,
             (TileRef dst, TileRef src, TileRef limit, TileRef count, TileRef tmp, int64_t first),
             {&dst, &src, &limit, &tmp, &count}, {0, int(Mode), first})
PTO_OVERLOAD((class, class, class, class, class, CmpMode Mode), TGATHER, PTO_OP_TGATHER_CMP,
             (TileRef dst, TileRef src, pto_impl::Scalar limit, TileRef count, TileRef tmp,
              int64_t first),
             {&dst, &src, nullptr, &tmp, &count}, {0, int(Mode), first}, limit)
PTO_TILES3(PTO_TYPES, TGATHERB)
PTO_TILES3(PTO_TYPES, TSCATTER)
PTO_TEMPLATE((MaskPattern Pattern = MaskPattern::P1111, auto Axis = 0, class...), TSCATTER,
             (TileRef dst, TileRef src), {&dst, &src}, {int(Pattern), int(Axis)})

// Without a Coalesce, the shape of the indices says whether they choose rows or elements.
PTO_DEFINE(MGATHER, (TileRef dst, GlobalRef table, TileRef indices), {&dst, &table, &indices}, {-1})
PTO_TEMPLATE((Coalesce Unit, GatherOOB Outside = GatherOOB::Undefined, class...), MGATHER,
             (TileRef dst, GlobalRef table, TileRef indices), {&dst, &table, &indices},
             {int(Unit), int(Outside)})
PTO_TEMPLATE((Coalesce Unit = Coalesce::Row, GatherOOB Outside = GatherOOB::Undefined, class...),
             MGATHER, (TileRef dst, GlobalRef table, GlobalRef indices),
             {&dst, &table, nullptr, &indices}, {int(Unit), int(Outside)})
PTO_TEMPLATE((Coalesce Unit, GatherOOB Outside = GatherOOB::Undefined, class...), MGATHER,
             (TileRef dst, GlobalRef table, GlobalRef indices, GlobalRef),
             {&dst, &table, nullptr, &indices}, {int(Unit), int(Outside)})
PTO_TEMPLATE((Coalesce Unit, GatherOOB Outside, GatherExec, class...), MGATHER,
             (TileRef dst, GlobalRef table, GlobalRef indices, GlobalRef),
             {&dst, &table, nullptr, &indices}, {int(Unit), int(Outside)})
PTO_DEFINE(MSCATTER, (GlobalRef table, TileRef src, TileRef indices), {&src, &table, &indices},
           {-1})
PTO_TEMPLATE((Coalesce Unit, ScatterAtomicOp Atomic = ScatterAtomicOp::None,
              ScatterOOB Outside = ScatterOOB::Undefined, ScatterConflict = ScatterConflict::Last,
              class...),
             MSCATTER, (GlobalRef table, TileRef src, TileRef indices), {&src, &table, &indices},
             {int(Unit), int(Outside), int(Atomic)})

// Convolution. TIMG2COL reads the geometry from its source, so the others have nothing to store.

#define PTO_CONV_SETTING(name)                                                                     \
  PTO_TEMPLATE((class = void, SetFmatrixMode = SetFmatrixMode::FMATRIX_A_MANUAL), name,            \
               (const PtoConvTile &), {})
PTO_CONV_SETTING(SETFMATRIX)
PTO_CONV_SETTING(SET_IMG2COL_RPT)
PTO_CONV_SETTING(SET_IMG2COL_PADDING)
PTO_TEMPLATE((PTO_TWO_TYPES, SetFmatrixMode = SetFmatrixMode::FMATRIX_A_MANUAL), TIMG2COL,
             (TileRef dst, const PtoConvTile &src, int64_t row = 0, int64_t col = 0), {&dst, &src},
             {row, col})

// Printing

template <PrintFormat Format = PrintFormat::Width8_Precision4, class...>
void TPRINT(TileRef tile, PTO_SITE) {
  pto_impl::issue(PTO_OP_TPRINT, site, {&tile}, {int(Format)});
}
template <PrintFormat Format = PrintFormat::Width8_Precision4, class...>
void TPRINT(TileRef tile, GlobalRef, PTO_SITE) {
  TPRINT<Format>(tile, site);
}
template <PrintFormat Format = PrintFormat::Width8_Precision4, class...>
void TPRINT(GlobalRef tensor, PTO_SITE) {
  pto_impl::issue(PTO_OP_TPRINT, site, {nullptr, &tensor}, {int(Format)});
}

inline void PTO_SHOW(const char *label, TileRef tile, PTO_SITE) {
  pto_impl::issue(PTO_OP_show, site, {label, &tile});
}
inline void PTO_SHOW(const char *label, GlobalRef tensor, PTO_SITE) {
  pto_impl::issue(PTO_OP_show, site, {label, nullptr, &tensor});
}

} // namespace pto

#endif
