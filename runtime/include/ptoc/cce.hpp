// The intrinsics of a2a3, or with PTO_NPU_ARCH_A5 those of a5, under the device compiler's names
// and signatures. This header needs no pto/pto-inst.hpp, and goes with ours or with pto-isa's.
//
// A block is 32 bytes and a repeat is eight blocks. Strides and gaps count blocks, unless the
// handler in runtime/cce says otherwise. A number too large for its field stops the kernel.
#ifndef PTOC_CCE_HPP
#define PTOC_CCE_HPP

#include "ptoc/builtins.hpp"
#include "ptoc/cce.h"

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
enum pad_t { PAD_NONE };
enum atomic_type_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8 };
enum atomic_op_t { ATOMIC_SUM };
namespace __cce_scalar {
enum addr_cal_mode_t { inc, dec };
}
using __cce_scalar::addr_cal_mode_t;

#ifdef PTO_NPU_ARCH_A5
#define PTO_CCE_CHIP PTO_CHIP_A5
#define PTO_OWN_INTRINSICS PTO_A5_INTRINSICS
#else
#define PTO_CCE_CHIP PTO_CHIP_A2A3
#define PTO_OWN_INTRINSICS PTO_A2A3_INTRINSICS
#endif

namespace ptoc {

// Other types, void among them, are only moved.
template <class T> constexpr PtoElement element_of = PTO_U8;
template <template <PtoElement, class> class Narrow, PtoElement Element, class Bits>
inline constexpr PtoElement element_of<Narrow<Element, Bits>> = Element;
#define PTO_CCE_ELEMENT(T, id) template <> inline constexpr PtoElement element_of<T> = PTO_##id;
// clang-format off
PTO_CCE_ELEMENT(float, F32) PTO_CCE_ELEMENT(_Float16, F16) PTO_CCE_ELEMENT(int8_t, I8)
PTO_CCE_ELEMENT(int16_t, I16) PTO_CCE_ELEMENT(int32_t, I32) PTO_CCE_ELEMENT(int64_t, I64)
PTO_CCE_ELEMENT(uint16_t, U16) PTO_CCE_ELEMENT(uint32_t, U32) PTO_CCE_ELEMENT(uint64_t, U64)
#if __clang_major__ >= 17
PTO_CCE_ELEMENT(__bf16, BF16)
#endif
#undef PTO_CCE_ELEMENT

template <class T> struct Exactly { using type = T; }; // keeps a scalar out of deduction
template <class T> using As = typename Exactly<T>::type;
// clang-format on

// Packed nibbles come as bytes.
constexpr bool is_among(int types, PtoElement element) {
  return types >> element & 1 || (types == PTO_CCE_ONLY(I4) && element == PTO_U8);
}

template <class T> uint64_t bits_of(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

// A number that callers also give as a scoped enumerator.
struct Mode {
  int64_t value;
  template <class T> constexpr Mode(T given) : value(int64_t(given)) {}
};

struct Pointers {
  const volatile void *at[PTO_CCE_MAX_POINTERS];
};
struct Fields {
  int64_t at[PTO_CCE_MAX_FIELDS];
};

__attribute__((noinline, visibility("hidden"), no_sanitize("address"))) inline void
issue(PtoIntrinsic intrinsic, PtoSite site, PtoElement to, PtoElement from,
      const Pointers &pointers, const Fields &fields, uint64_t scalar = 0) {
  PtoCceCall call = {intrinsic, site, to, from, {}, {}, scalar, PTO_CCE_CHIP};
  __builtin_memcpy(call.pointers, pointers.at, sizeof call.pointers);
  __builtin_memcpy(call.fields, fields.at, sizeof call.fields);
  pto_cce_issue(&call);
}

} // namespace ptoc

// PTO_CCE_DEFINE(name, sources' types, result's types, (parameters), pointers, fields, scalar). In
// the parameters, D is the result's element type, S the sources', and B that of a right factor.
#define PTO_CCE_LIST(...) __VA_ARGS__
#define PTO_CCE_DEFINE(name, sources, results, parameters, ...)                                    \
  template <class D = void, class S = D, class B = S>                                              \
  __attribute__((no_sanitize("address"))) void name(PTO_CCE_LIST parameters, PTO_SITE) {           \
    constexpr PtoElement to = ptoc::element_of<D>, from = ptoc::element_of<S>;                     \
    static_assert(ptoc::is_among(sources, from) &&                                                 \
                      ((results) == PTO_CCE_SAME ? to == from : ptoc::is_among(results, to)),      \
                  #name " does not take these element types");                                     \
    ptoc::issue(PTO_CCE_##name, site, to, from, __VA_ARGS__);                                      \
  }

// clang-format off
#define PTO_CCE_unary(...) PTO_CCE_DEFINE(__VA_ARGS__,                                             \
  (D *dst, const S *src, int64_t repeat, int64_t dst_block, int64_t src_block, int64_t dst_repeat, \
   int64_t src_repeat),                                                                            \
  {dst, src}, {repeat, dst_block, src_block, dst_repeat, src_repeat})
#define PTO_CCE_convert PTO_CCE_unary
#define PTO_CCE_copy_lanes PTO_CCE_unary
#define PTO_CCE_with_scalar(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (D *dst, const S *src, ptoc::As<S> scalar, int64_t repeat, int64_t dst_block, int64_t src_block, \
   int64_t dst_repeat, int64_t src_repeat, bool rounds = false),                                   \
  {dst, src}, {repeat, dst_block, src_block, dst_repeat, src_repeat, rounds},                      \
   ptoc::bits_of(scalar))
#define PTO_CCE_compare_scalar PTO_CCE_with_scalar
#define PTO_CCE_fill(...) PTO_CCE_DEFINE(__VA_ARGS__,                                              \
  (D *dst, ptoc::As<D> scalar, int64_t repeat, int64_t dst_block, int64_t, int64_t dst_repeat,     \
   int64_t),                                                                                       \
  {dst}, {repeat, dst_block, 0, dst_repeat}, ptoc::bits_of(scalar))
#define PTO_CCE_STRIDES int64_t dst_block, int64_t a_block, int64_t b_block, int64_t dst_repeat,   \
  int64_t a_repeat, int64_t b_repeat
#define PTO_CCE_GIVEN_STRIDES dst_block, a_block, b_block, dst_repeat, a_repeat, b_repeat
#define PTO_CCE_binary(...) PTO_CCE_DEFINE(__VA_ARGS__,                                            \
  (D *dst, const S *a, const S *b, int64_t repeat, PTO_CCE_STRIDES, bool high_half = false),       \
  {dst, a, b}, {repeat, PTO_CCE_GIVEN_STRIDES, high_half})
#define PTO_CCE_compare PTO_CCE_binary
#define PTO_CCE_compare_to_register(...) PTO_CCE_DEFINE(__VA_ARGS__,                               \
  (const D *a, const S *b, int64_t repeat, PTO_CCE_STRIDES),                                       \
  {nullptr, a, b}, {repeat, PTO_CCE_GIVEN_STRIDES})
#define PTO_CCE_select(...) PTO_CCE_DEFINE(__VA_ARGS__,                                            \
  (D *dst, const S *a, const void *b, int64_t repeat, PTO_CCE_STRIDES, ptoc::Mode mode = 0),       \
  {dst, a, b}, {repeat, PTO_CCE_GIVEN_STRIDES, mode.value})
#define PTO_CCE_load_comparison(...) PTO_CCE_DEFINE(__VA_ARGS__, (const void *src), {src}, {})
#define PTO_CCE_reduce(...) PTO_CCE_DEFINE(__VA_ARGS__,                                            \
  (D *dst, const S *src, int64_t repeat, int64_t dst_repeat, int64_t src_block,                    \
   int64_t src_repeat, int64_t mode),                                                              \
  {dst, src}, {repeat, dst_repeat, src_block, src_repeat, mode})
#define PTO_CCE_reduce_blocks(...) PTO_CCE_DEFINE(__VA_ARGS__,                                     \
  (D *dst, const S *src, int64_t repeat, int64_t dst_repeat, int64_t src_block,                    \
   int64_t src_repeat),                                                                            \
  {dst, src}, {repeat, dst_repeat, src_block, src_repeat})
#define PTO_CCE_reduce_pairs PTO_CCE_reduce_blocks
#define PTO_CCE_broadcast(...) PTO_CCE_DEFINE(__VA_ARGS__,                                         \
  (D *dst, const S *src, int64_t dst_block, int64_t dst_repeat, int64_t repeat),                   \
  {dst, src}, {dst_block, dst_repeat, repeat})
#define PTO_CCE_gather(...) PTO_CCE_DEFINE(__VA_ARGS__,                                            \
  (D *dst, const S *offsets, uint32_t base, int64_t dst_repeat, int64_t repeat),                   \
  {dst, offsets}, {base, dst_repeat, repeat})
#define PTO_CCE_gather_blocks(...) PTO_CCE_DEFINE(__VA_ARGS__,                                     \
  (D *dst, const S *offsets, uint32_t base, int64_t dst_repeat, int64_t dst_block,                 \
   int64_t repeat),                                                                                \
  {dst, offsets}, {base, dst_repeat, dst_block, repeat})
#define PTO_CCE_compact(...) PTO_CCE_DEFINE(__VA_ARGS__,                                           \
  (D *dst, const S *src, const void *bits, int64_t repeat, int64_t src_block, ptoc::Mode pattern,  \
   int64_t src_repeat, int64_t bits_repeat),                                                       \
  {dst, src, bits}, {repeat, src_block, pattern.value, src_repeat, bits_repeat})
#define PTO_CCE_sort(...) PTO_CCE_DEFINE(__VA_ARGS__,                                              \
  (D *dst, const S *src, const uint32_t *indices, int64_t repeat), {dst, src, indices}, {repeat})
#define PTO_CCE_LIST_AT(i) config >> (8 + (i)) & 1 ? lists[i] : nullptr
#define PTO_CCE_merge(...) PTO_CCE_DEFINE(__VA_ARGS__,                                             \
  (D *dst, S *const *lists, int64_t lengths, int64_t config),                                      \
  {dst, PTO_CCE_LIST_AT(0), PTO_CCE_LIST_AT(1), PTO_CCE_LIST_AT(2), PTO_CCE_LIST_AT(3)}, {lengths, \
   config})
#define PTO_CCE_transpose(...) PTO_CCE_DEFINE(__VA_ARGS__,                                         \
  (ub_addr8_t dst, ub_addr8_t src, int64_t repeat, int64_t dst_repeat, int64_t src_repeat,         \
   bool dst_high_half = false, bool src_high_half = false),                                        \
  {}, {dst, src, repeat, dst_repeat, src_repeat, dst_high_half, src_high_half})
#define PTO_CCE_load_padded(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (void *dst, const void *src, int64_t, int64_t bursts, int64_t bytes, int64_t left,               \
   int64_t right, uint32_t src_gap, uint32_t dst_gap),                                             \
  {dst, src}, {bursts, bytes, left, right, src_gap, dst_gap})
#define PTO_CCE_store_bytes PTO_CCE_load_padded
#define PTO_CCE_load_boxes(...) PTO_CCE_DEFINE(__VA_ARGS__,                                        \
  (void *dst, const void *src, int64_t, int64_t matrices, int64_t rows, int64_t cols,              \
   int64_t src_matrix, int64_t src_row, int64_t dst_column, int64_t dst_row, int64_t dst_matrix),  \
  {dst, src}, {matrices, rows, cols, src_matrix, src_row, dst_column, dst_row, dst_matrix})
#define PTO_CCE_copy_blocks(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (void *dst, const void *src, int64_t, int64_t bursts, int64_t blocks, int64_t src_gap,           \
   int64_t dst_gap, pad_t pad = PAD_NONE),                                                         \
  {dst, src}, {bursts, blocks, src_gap, dst_gap, pad})
#define PTO_CCE_copy_bias(...) PTO_CCE_DEFINE(__VA_ARGS__,                                         \
  (ptoc::Mode dst, const void *src, bool widens, int64_t bursts, int64_t length, int64_t src_gap,  \
   int64_t dst_gap),                                                                               \
  {(void *)dst.value, src}, {bursts, length, src_gap, dst_gap, widens})
#define PTO_CCE_copy_scales(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (void *dst, const void *src, int64_t bursts, int64_t length, int64_t src_gap, int64_t dst_gap),  \
  {dst, src}, {bursts, length, src_gap, dst_gap})
#define PTO_CCE_fill_blocks(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (D *dst, int64_t config, S value), {dst}, {config}, ptoc::bits_of(value))
#define PTO_CCE_stage(...) PTO_CCE_DEFINE(__VA_ARGS__,                                             \
  (D *dst, const S *src, int64_t first, int64_t repeat, int64_t src_stride, int64_t dst_gap,       \
   int64_t, bool transposes, int64_t descends),                                                    \
  {dst, src}, {first, repeat, src_stride, dst_gap, descends, transposes})
#define PTO_CCE_stage_transposed(...) PTO_CCE_DEFINE(__VA_ARGS__,                                  \
  (D *dst, const S *src, int64_t first, int64_t repeat, int64_t src_stride, int64_t dst_gap,       \
   int64_t descends, int64_t box_gap),                                                             \
  {dst, src}, {first, repeat, src_stride, dst_gap, descends, box_gap})
#define PTO_CCE_stage_image(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (D *dst, const S *src, int64_t k, int64_t m, int64_t first_k, int64_t first_m, int64_t stride_w, \
   int64_t stride_h, uint8_t filter_w, uint8_t filter_h, int64_t dilation_w, int64_t dilation_h,   \
   bool wide, bool tall, bool transposes, bool second_image, int64_t channels),                    \
  {dst, src}, {k, m, first_k, first_m, stride_w, stride_h, filter_w + 256 * wide,                  \
   filter_h + 256 * tall, dilation_w, dilation_h, transposes, second_image, channels})
#define PTO_CCE_multiply(...) PTO_CCE_DEFINE(__VA_ARGS__,                                          \
  (D *c, const S *a, const S *b, int64_t m, int64_t k, int64_t n, int64_t unit_flag,               \
   bool aligns_k, bool from_bias, bool from_zero),                                                 \
  {c, a, b}, {m, k, n, unit_flag, aligns_k, from_bias, from_zero})
#define PTO_CCE_multiply_scaled(...) PTO_CCE_DEFINE(__VA_ARGS__,                                   \
  (D *c, const S *a, const B *b, int64_t m, int64_t k, int64_t n, int64_t unit_flag,               \
   bool never_flat, bool from_bias, bool from_zero),                                               \
  {c, a, b}, {m, k, n, unit_flag, never_flat, from_bias, from_zero, ptoc::element_of<B>})
#define PTO_CCE_stage_scales(...) PTO_CCE_DEFINE(__VA_ARGS__,                                      \
  (uint64_t dst, const void *src, int64_t first_line, int64_t first_block, int64_t lines,          \
   int64_t blocks, int64_t src_stride, int64_t dst_stride),                                        \
  {(void *)(dst % (1 << 16)), src}, {first_line, first_block, lines, blocks, src_stride, dst_stride})
#define PTO_CCE_load_looped(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (D *dst, const void *src, int64_t, int64_t bursts, int64_t bytes, int64_t left, int64_t right,   \
   bool pads, ptoc::Mode, int64_t src_stride, int64_t dst_stride),                                 \
  {dst, src}, {bursts, bytes, src_stride, dst_stride, left, right, pads})
#define PTO_CCE_store_looped(...) PTO_CCE_DEFINE(__VA_ARGS__,                                      \
  (void *dst, const void *src, int64_t, int64_t bursts, int64_t bytes, ptoc::Mode,                 \
   int64_t dst_stride, int64_t src_stride),                                                        \
  {dst, src}, {bursts, bytes, src_stride, dst_stride})
#define PTO_CCE_copy_across(...) PTO_CCE_DEFINE(__VA_ARGS__,                                       \
  (void *dst, const void *src, int64_t core, int64_t bursts, int64_t blocks, int64_t src_gap,      \
   int64_t dst_gap),                                                                               \
  {dst, src}, {bursts, blocks, src_gap, dst_gap, core})
#define PTO_CCE_DRAIN(...) PTO_CCE_DEFINE(__VA_ARGS__,                                             \
  (D *dst, const S *src, int64_t, int64_t n, int64_t m, int64_t dst_stride, int64_t src_stride,    \
   int64_t unit_flag, int64_t quant, int64_t relu, bool splits, bool to_rows),                     \
  {dst, src}, {n, m, dst_stride, src_stride, unit_flag, quant, relu, splits, to_rows})
#define PTO_CCE_drain_to_mat PTO_CCE_DRAIN
#define PTO_CCE_drain_to_global(...) PTO_CCE_DRAIN(__VA_ARGS__) PTO_CCE_DEFINE(__VA_ARGS__,        \
  (D *dst, const S *src, int64_t xm, int64_t xt),                                                  \
  {dst, src}, {xm >> 4 & 0xfff, xm >> 16 & 0xffff, xm >> 32 & 0xffffffff, xt & 0xffff,             \
   xt >> 32 & 3, xt >> 34 & 31, xt >> 39 & 7, xt >> 42 & 1, xt >> 43 & 1})
// clang-format on

#define PTO_CCE_SIGNATURE(name, form, like, variant, sources, results)                             \
  PTO_CCE_##form(name, sources, results)
PTO_COMMON_INTRINSICS(PTO_CCE_SIGNATURE)
PTO_OWN_INTRINSICS(PTO_CCE_SIGNATURE)

// Registers.

#define PTO_CCE_SETTER(name, field)                                                                \
  inline void name(uint64_t value) { pto_registers()->field = value; }
PTO_CCE_SETTER(set_mov_pad_val, copy_padding)
PTO_CCE_SETTER(set_fmatrix, image[0])
PTO_CCE_SETTER(set_fmatrix_b, image[1])
PTO_CCE_SETTER(set_padding, image_padding)
PTO_CCE_SETTER(set_l3d_rpt, image_repeat)
PTO_CCE_SETTER(set_nd_para, matrices)
PTO_CCE_SETTER(set_quant_pre, quant_word)
PTO_CCE_SETTER(set_fpc, quant_address)
#ifdef PTO_NPU_ARCH_A5
PTO_CCE_SETTER(set_pad_val_outtoub, copy_padding)
PTO_CCE_SETTER(set_pad_val_outtol1, mat_padding)
#define PTO_CCE_LOOPS(route, index)                                                                \
  PTO_CCE_SETTER(set_loop_size_##route, loops[index].counts)                                       \
  PTO_CCE_SETTER(set_loop1_stride_##route, loops[index].strides[0])                                \
  PTO_CCE_SETTER(set_loop2_stride_##route, loops[index].strides[1])
PTO_CCE_LOOPS(outtoub, PTO_LOOPS_TO_VEC)
PTO_CCE_LOOPS(outtol1, PTO_LOOPS_TO_MAT)
PTO_CCE_LOOPS(ubtoout, PTO_LOOPS_TO_GLOBAL)
#undef PTO_CCE_LOOPS
#endif
#undef PTO_CCE_SETTER

inline void set_deqscale(_Float16 scale) { pto_registers()->dequant_scale = ptoc::bits_of(scale); }
inline void set_va_reg_sb(ub_addr8_t name, const uint64_t *addresses) {
  __builtin_memcpy(pto_registers()->lines[name & 7], addresses, 8 * sizeof *addresses);
}
inline int64_t get_rsvd_cnt() { return int64_t(pto_registers()->kept); }
inline int64_t get_vms4_sr() { return int64_t(pto_registers()->merged); }

// Makes a pointer of an address in the vector space.
inline uint64_t get_imm(uint64_t address, PTO_SITE) {
  return uint64_t(pto_cce_place(PTO_VEC, address, site));
}

#define PTO_CCE_ATOMIC(name, element)                                                              \
  inline void set_atomic_##name() {                                                                \
    pto_registers()->is_atomic = true, pto_registers()->atomic_element = PTO_##element;            \
  }
PTO_CCE_ATOMIC(f32, F32)
PTO_CCE_ATOMIC(f16, F16)
PTO_CCE_ATOMIC(bf16, BF16)
PTO_CCE_ATOMIC(s32, I32)
PTO_CCE_ATOMIC(s16, I16)
PTO_CCE_ATOMIC(s8, I8)
#undef PTO_CCE_ATOMIC
inline void set_atomic_none() { pto_registers()->is_atomic = false; }
inline void set_atomic_add() { pto_registers()->atomic = PTO_ATOMIC_ADD; }
inline void set_atomic_max() { pto_registers()->atomic = PTO_ATOMIC_MAX; }
inline void set_atomic_min() { pto_registers()->atomic = PTO_ATOMIC_MIN; }

// The scalar unit's atomic store only adds, and its pointer tells the type.
inline void set_st_atomic_cfg(atomic_type_t, atomic_op_t) {}
template <class T> void st_atomic(ptoc::As<T> value, volatile T *address) {
  __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
}

#endif
