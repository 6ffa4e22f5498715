// The intrinsics of an a5's vector functions, under the device compiler's names and signatures.
// This header needs no pto/pto-inst.hpp, and goes with ours or with pto-isa's.
//
// Offsets count elements, except those of masks, which count bytes. With POST_UPDATE an instruction
// uses its pointer as it is, and then adds the offset to it.
#ifndef PTOC_VF_HPP
#define PTOC_VF_HPP

#include "ptoc/builtins.hpp"
#include "ptoc/vf.h"

// The checker hears of these functions' accesses from the runtime.
#define PTO_VF_FUNCTION __attribute__((no_sanitize("address"), visibility("hidden"))) inline

namespace ptoc::vf {

#include "ptoc/rules/element_sets.h"

struct Register {
  PtoVfRegister contents;

#ifdef PTO_WATCH_POINTERS // as for hand-written code, which may read one before it is written
  PTO_VF_FUNCTION Register() { pto_vf_issue(PTO_VF_DECLARE, 0, this, 0, 0, 0, 0, 0, 0, "", 0); }
#else
  Register() = default;
#endif
  PTO_VF_FUNCTION Register(const Register &other) { *this = other; }
  PTO_VF_FUNCTION Register &operator=(const Register &other) {
    pto_vf_issue(PTO_VF_ASSIGN, 0, this, &other, 0, 0, 0, 0, 0, "", 0);
    return *this;
  }
};

template <PtoElement Element> struct Vector : Register {
  static constexpr PtoElement element = Element;
  using RegType = Vector; // as in a RegTensor
};

struct Mask : Register {};

struct Alignment : Register {
  PTO_VF_FUNCTION Alignment() { pto_vf_issue(PTO_VF_DECLARE, 0, 0, 0, 0, 0, this, 0, 0, "", 0); }
};

template <class R> constexpr PtoElement lane = R::RegType::element;
template <class R, class T = void, PtoElement = R::RegType::element> using IfVector = T;
template <class S> using IfScalar = decltype(void(static_cast<double>(*(S *)nullptr)));

template <PtoElement Element, class S> PTO_VF_FUNCTION int64_t number(S scalar) {
  if constexpr (PTO_INTEGERS >> Element & 1) return int64_t(scalar);
  else return __builtin_bit_cast(int64_t, double(scalar));
}

// The types that vcvt converts to this one.
constexpr int sources_of(PtoElement result) {
  int all = 0;
#define PTO_VF_CAST(sources, results, takes) all |= (results) >> result & 1 ? (sources) : 0;
#include "ptoc/vf.def"
  return all;
}

template <int Mode> struct Constant {
  static constexpr int value = Mode;
  constexpr operator int() const { return Mode; }
};
struct PostUpdate {};

struct Scope {
  PtoSite site;
  PTO_VF_FUNCTION Scope(PtoSite at = here()) : site(at) { mark(PTO_VF_BEGIN); }
  PTO_VF_FUNCTION ~Scope() { mark(PTO_VF_END); }
  PTO_VF_FUNCTION void mark(PtoVfOp op) {
    pto_vf_issue(op, 0, 0, 0, 0, 0, 0, 0, 0, site.file, site.line);
  }
};

} // namespace ptoc::vf

#define __VEC_SCOPE__ if (::ptoc::vf::Scope pto_vector_scope; true)
#define __simd_vf__
#define __simd_callee__
#define CCE_VL 256

// A pointer into the vector space that the host can follow. This is ptoc's own.
#define PTO_LOCAL(pointer) ((decltype(+(pointer)))pto_vf_place(uint64_t(pointer), ::ptoc::here()))

using vector_bool = ptoc::vf::Mask;
using vector_align = ptoc::vf::Alignment;
struct vector_address; // it follows the chip's loop counters, which the host cannot see
#define PTO_VF_VECTOR(name, id) using vector_##name = ptoc::vf::Vector<PTO_##id>;
// clang-format off
PTO_VF_VECTOR(u8, U8) PTO_VF_VECTOR(u16, U16) PTO_VF_VECTOR(u32, U32) PTO_VF_VECTOR(u64, U64)
PTO_VF_VECTOR(s8, I8) PTO_VF_VECTOR(s16, I16) PTO_VF_VECTOR(s32, I32) PTO_VF_VECTOR(s64, I64)
PTO_VF_VECTOR(f16, F16) PTO_VF_VECTOR(bf16, BF16) PTO_VF_VECTOR(f32, F32) PTO_VF_VECTOR(hif8, HIF8)
PTO_VF_VECTOR(f8e4m3, F8E4M3) PTO_VF_VECTOR(f8e5m2, F8E5M2) PTO_VF_VECTOR(f8e8m0, F8E8M0)
PTO_VF_VECTOR(f4e2m1x2, F4E2M1) PTO_VF_VECTOR(f4e1m2x2, F4E1M2) PTO_VF_VECTOR(s4x2, I4)
#undef PTO_VF_VECTOR

// Modes.

enum { ELE_CNT_B8 = CCE_VL, ELE_CNT_B16 = CCE_VL / 2, ELE_CNT_B32 = CCE_VL / 4 };
enum PtoVfMode : int {
#define PTO_VF_MODE(family, name, word, value) name = (value),
#include "ptoc/vf.def"
  NO_POST_UPDATE = 0
};
constexpr ptoc::vf::PostUpdate POST_UPDATE;
enum Spr : int { SPR_AR };
enum Dist : int { DIST_US = US, DIST_DS = DS, DIST_BLK = BLK, DIST_NORM = NORM,
                  DIST_BRC_B8 = BRC_B8, DIST_BRC_B16, DIST_BRC_B32 };
enum DistVST : int { DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_ONEPT_B8, DIST_ONEPT_B16,
                     DIST_ONEPT_B32, DIST_PK_B16, DIST_PK_B32, DIST_INTLV_B8, DIST_INTLV_B16,
                     DIST_PK_B64, DIST_INTLV_B32, DIST_PK4_B32 };

namespace __cce_simd {
#define PTO_VF_ROUNDING(letter, mode)                                                              \
  using Round##letter##Type = ptoc::vf::Constant<PTO_VF_ROUND(PTO_##mode)>;                        \
  constexpr Round##letter##Type ROUND_##letter;
PTO_VF_ROUNDING(R, ROUND_EVEN) PTO_VF_ROUNDING(A, ROUND_AWAY) PTO_VF_ROUNDING(F, ROUND_FLOOR)
PTO_VF_ROUNDING(C, ROUND_CEIL) PTO_VF_ROUNDING(Z, ROUND_TRUNC) PTO_VF_ROUNDING(O, ROUND_ODD)
PTO_VF_ROUNDING(H, VF_HYBRID)
#undef PTO_VF_ROUNDING
}
using namespace __cce_simd;

// What the signatures are made of. D is the result's register, and A and B the sources'.

#define PTO_VF_AT const char *file = __builtin_FILE(), int line = __builtin_LINE()
#define PTO_VF_MASK const vector_bool &mask
#define PTO_VF_POST ptoc::vf::PostUpdate
#define PTO_VF_LANE ptoc::vf::lane
#define PTO_VF_ISSUE(op, to, from, modes, result, a, b, mask, second, address, number)             \
  pto_vf_issue(PTO_VF_CODE(PTO_VF_##op, to, from), modes, result, a, b, mask, second, address,     \
               number, file, line)
#define PTO_VF_TAKES(op, R, elements)                                                              \
  using namespace ptoc::vf;                                                                        \
  static_assert((elements) >> lane<R> & 1, #op " does not take this element type")
#define PTO_VF_LIST(...) __VA_ARGS__

// An instruction from registers to registers, whose first parameters are `D &dst` and `A &a`.
#define PTO_VF_COMPUTE(name, op, elements, more_types, parameters, modes, b, mask, second, number) \
  template <class D, class A PTO_VF_LIST more_types>                                               \
  PTO_VF_FUNCTION ptoc::vf::IfVector<A> name(PTO_VF_LIST parameters, PTO_VF_AT) {                  \
    PTO_VF_TAKES(op, A, elements);                                                                 \
    PTO_VF_ISSUE(op, lane<D>, lane<A>, modes, &dst, &a, b, mask, second, 0, number);               \
  }
#define PTO_VF_SCALAR(R) ptoc::vf::number<PTO_VF_LANE<R>>(scalar)
#define PTO_VF_WIDTHS(X, op) X(op, 8) X(op, 16) X(op, 32)

// The forms.

#define PTO_VF_FORM_unary(op, elements) PTO_VF_COMPUTE(op, op, elements, (),                       \
  (D &dst, const A &a, PTO_VF_MASK, int mode = 0), mode, 0, &mask, 0, 0)
#define PTO_VF_FORM_reduce PTO_VF_FORM_unary
#define PTO_VF_FORM_squeeze PTO_VF_FORM_unary
#define PTO_VF_FORM_histogram PTO_VF_FORM_unary
#define PTO_VF_FORM_binary(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class B),             \
  (D &dst, const A &a, const B &b, PTO_VF_MASK, int mode = 0), mode, &b, &mask, 0, 0)
#define PTO_VF_FORM_select PTO_VF_FORM_binary
#define PTO_VF_FORM_shift PTO_VF_FORM_binary
#define PTO_VF_FORM_accumulate PTO_VF_FORM_binary
#define PTO_VF_FORM_difference PTO_VF_FORM_binary
#define PTO_VF_FORM_scalar(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class S),             \
  (D &dst, const A &a, S scalar, PTO_VF_MASK, int mode = 0), mode, 0, &mask, 0, PTO_VF_SCALAR(A))
#define PTO_VF_FORM_axpy PTO_VF_FORM_scalar
#define PTO_VF_FORM_scale PTO_VF_FORM_scalar
#define PTO_VF_FORM_round(op, elements) PTO_VF_COMPUTE(op, op, elements, (),                       \
  (D &dst, const A &a, int rounding, PTO_VF_MASK, int mode = 0), rounding | mode, 0, &mask, 0, 0)
#define PTO_VF_CONVERT(name, op, elements) PTO_VF_COMPUTE(name, op, elements, (),                  \
  (D &dst, const A &a, PTO_VF_MASK, int w = 0, int x = 0, int y = 0, int z = 0), w | x | y | z, 0, \
  &mask, 0, 0)
#define PTO_VF_FORM_convert(op, elements) PTO_VF_CONVERT(op, op, sources_of(lane<D>))                       \
  PTO_VF_CONVERT(vcvt_f162s4, op, F16) PTO_VF_CONVERT(vcvt_s42f16, op, I4)                         \
  PTO_VF_CONVERT(vcvt_s42bf16, op, I4) PTO_VF_CONVERT(vcvt_s42s16, op, I4)
#define PTO_VF_FORM_move(op, elements) PTO_VF_COMPUTE(op, op, elements, (),                        \
  (D &dst, const A &a, PTO_VF_MASK, int mode = MODE_MERGING), mode, 0, &mask, 0, 0)                \
  PTO_VF_COMPUTE(op, op, elements, (), (D &dst, const A &a), 0, 0, 0, 0, 0)
#define PTO_VF_FORM_permute(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class B),            \
  (D &dst, const A &a, const B &indices), 0, &indices, 0, 0, 0)
#define PTO_VF_FORM_unpack PTO_VF_FORM_pack
#define PTO_VF_FORM_pack(op, elements) PTO_VF_COMPUTE(op, op, elements, (),                        \
  (D &dst, const A &a, int half, int = 0), half, 0, 0, 0, 0)
#define PTO_VF_FORM_two(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class E, class B),       \
  (D &dst, E &high, const A &a, const B &b), 0, &b, 0, &high, 0)
#define PTO_VF_FORM_long_multiply(op, elements) PTO_VF_COMPUTE(op, op, elements,                   \
  (, class E, class B), (D &dst, E &high, const A &a, const B &b, PTO_VF_MASK), 0, &b, &mask, &high, 0)
#define PTO_VF_FORM_find(op, elements) PTO_VF_COMPUTE(op, op, elements, (),                        \
  (D &dst, vector_bool &equal, const A &a, PTO_VF_MASK), 0, 0, &mask, &equal, 0)
#define PTO_VF_FORM_carry(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class B),              \
  (vector_bool &carry, D &dst, const A &a, const B &b, PTO_VF_MASK), 0, &b, &mask, &carry, 0)
#define PTO_VF_FORM_carry_on(op, elements) PTO_VF_COMPUTE(op, op, elements, (, class B),           \
  (vector_bool &carry, D &dst, const A &a, const B &b, const vector_bool &in, PTO_VF_MASK), 0, &b, \
  &mask, &carry, int64_t(&in))

#define PTO_VF_TESTS(X, op, elements) X(op, elements, eq, 0) X(op, elements, ne, 1)                \
  X(op, elements, lt, 2) X(op, elements, le, 3) X(op, elements, gt, 4) X(op, elements, ge, 5)
#define PTO_VF_COMPARE(op, elements, name, test) template <class A, class B> PTO_VF_FUNCTION void  \
  op##_##name(vector_bool &dst, const A &a, const B &b, PTO_VF_MASK, PTO_VF_AT) {                  \
    PTO_VF_TAKES(op, A, elements);                                                                 \
    PTO_VF_ISSUE(op, lane<A>, lane<A>, test, &dst, &a, &b, &mask, 0, 0, 0);                        \
  }
#define PTO_VF_COMPARE_SCALAR(op, elements, name, test) template <class A, class S>                \
  PTO_VF_FUNCTION void op##_##name(vector_bool &dst, const A &a, S scalar, PTO_VF_MASK, PTO_VF_AT) { \
    PTO_VF_TAKES(op, A, elements);                                                                 \
    PTO_VF_ISSUE(op, lane<A>, lane<A>, test, &dst, &a, 0, &mask, 0, 0, PTO_VF_SCALAR(A));          \
  }
#define PTO_VF_FORM_compare(op, elements) PTO_VF_TESTS(PTO_VF_COMPARE, op, elements)
#define PTO_VF_FORM_compare_scalar(op, elements) PTO_VF_TESTS(PTO_VF_COMPARE_SCALAR, op, elements)

// Instructions without a source register.
#define PTO_VF_MAKE(op, elements, types, parameters, modes, mask, number)                          \
  template <class D PTO_VF_LIST types> PTO_VF_FUNCTION void op(PTO_VF_LIST parameters, PTO_VF_AT) { \
    PTO_VF_TAKES(op, D, elements);                                                                 \
    PTO_VF_ISSUE(op, lane<D>, lane<D>, modes, &dst, 0, 0, mask, 0, 0, number);                     \
  }
#define PTO_VF_FORM_fill(op, elements) PTO_VF_MAKE(op, elements, (, class S),                      \
  (D &dst, S scalar), 0, 0, PTO_VF_SCALAR(D))
#define PTO_VF_FORM_count(op, elements) PTO_VF_MAKE(op, elements, (, class S),                     \
  (D &dst, S scalar, int order = 0), order, 0, PTO_VF_SCALAR(D))
#define PTO_VF_FORM_rank(op, elements) PTO_VF_MAKE(op, elements, (), (D &dst, PTO_VF_MASK), 0, &mask, 0)
#define PTO_VF_FORM_spread(op, elements)                                                           \
  PTO_VF_MAKE(op, elements, (, class S, class = ptoc::vf::IfScalar<S>),                            \
    (D &dst, S scalar, PTO_VF_MASK, int mode = 0), mode, &mask, PTO_VF_SCALAR(D))                  \
  PTO_VF_COMPUTE(op, op, elements, (), (D &dst, const A &a, PTO_VF_MASK, int end, int mode = 0),   \
    end | mode, 0, &mask, 0, 0)

// Masks. They are templates only so that those which a kernel does not use cost it no time.
#define PTO_VF_NEW_MASK(op, bits, parameters, modes, number, then) template <class N = uint32_t>   \
  PTO_VF_FUNCTION vector_bool op##_b##bits(PTO_VF_LIST parameters PTO_VF_AT) {                     \
    vector_bool dst;                                                                               \
    PTO_VF_ISSUE(op, PTO_U##bits, PTO_U##bits, modes, &dst, 0, 0, 0, 0, 0, number);                \
    then;                                                                                          \
    return dst;                                                                                    \
  }
#define PTO_VF_PATTERN(op, bits) PTO_VF_NEW_MASK(op, bits, (int pattern,), pattern, 0, )
#define PTO_VF_TAIL(op, bits) PTO_VF_NEW_MASK(op, bits, (N &count, PTO_VF_POST,), 0,               \
  uint32_t(count), count = uint32_t(count) < 8 * CCE_VL / bits ? 0 : count - 8 * CCE_VL / bits)
#define PTO_VF_TAIL_OF(op, bits) PTO_VF_NEW_MASK(op, bits, (uint16_t i, uint32_t count,), 0,       \
  int64_t(count) - i * (8 * CCE_VL / bits), )
#define PTO_VF_GLOBAL_MASK(op, bits) PTO_VF_NEW_MASK(op, bits, (), 0, 0, )
#define PTO_VF_FORM_pattern(op, elements) PTO_VF_WIDTHS(PTO_VF_PATTERN, op)
#define PTO_VF_FORM_tail(op, elements) PTO_VF_WIDTHS(PTO_VF_TAIL, op)
#define PTO_VF_FORM_tail_of(op, elements) PTO_VF_WIDTHS(PTO_VF_TAIL_OF, op)
#define PTO_VF_FORM_global_mask(op, elements) PTO_VF_GLOBAL_MASK(op, 16) PTO_VF_GLOBAL_MASK(op, 32)

#define PTO_VF_ON_MASKS(name, op, element, parameters, modes, b, mask, second) template <class = void> \
  PTO_VF_FUNCTION void name(vector_bool &dst, PTO_VF_LIST parameters, PTO_VF_AT) {                 \
    PTO_VF_ISSUE(op, element, element, modes, &dst, &a, b, mask, second, 0, 0);                    \
  }
#define PTO_VF_FORM_logic(op, elements) PTO_VF_ON_MASKS(op, op, PTO_U8,                            \
  (const vector_bool &a, const vector_bool &b, PTO_VF_MASK), 0, &b, &mask, 0)
#define PTO_VF_FORM_negate(op, elements)                                                           \
  PTO_VF_ON_MASKS(op, op, PTO_U8, (const vector_bool &a, PTO_VF_MASK), 0, &a, &mask, 0)            \
  PTO_VF_ON_MASKS(op, op, PTO_U8, (const vector_bool &a), 0, &a, 0, 0)
#define PTO_VF_FORM_mask_half(op, elements) PTO_VF_ON_MASKS(op, op, PTO_U8,                        \
  (const vector_bool &a, int half), half, 0, 0, 0)
#define PTO_VF_TWO_MASKS(op, bits) PTO_VF_ON_MASKS(op##_b##bits, op, PTO_U##bits,                  \
  (vector_bool &high, const vector_bool &a, const vector_bool &b), 0, &b, 0, &high)
#define PTO_VF_FORM_two_masks(op, elements) PTO_VF_WIDTHS(PTO_VF_TWO_MASKS, op)
#define PTO_VF_FORM_bits(op, elements) template <class A> PTO_VF_FUNCTION void                     \
  op(vector_bool &dst, const A &a, int group, PTO_VF_AT) {                                         \
    PTO_VF_TAKES(op, A, elements);                                                                 \
    PTO_VF_ISSUE(op, lane<A>, lane<A>, 0, &dst, &a, 0, 0, 0, 0, group);                            \
  }

// Memory. `before` and `after` are the parameters around the pointer. Its elements are T, and it
// moves by `step` bytes. The instruction's own arguments follow.
#define PTO_VF_BYTES_ON(pointer, step) ((const volatile char *)(pointer) + (step))
#define PTO_VF_ACCESS(name, types, before, after, step, op, to, from, modes, result, a, b, mask,   \
                      second, number)                                                              \
  template <class T PTO_VF_LIST types>                                                             \
  PTO_VF_FUNCTION void name(PTO_VF_LIST before T *pointer, PTO_VF_LIST after PTO_VF_AT) {          \
    PTO_VF_ISSUE(op, to, from, modes, result, a, b, mask, second, PTO_VF_BYTES_ON(pointer, step), number); \
  }
#define PTO_VF_ADVANCE(name, types, before, after, step, op, to, from, modes, result, a, b, mask,  \
                       second, number)                                                             \
  template <class T PTO_VF_LIST types> PTO_VF_FUNCTION void                                        \
  name(PTO_VF_LIST before T *&pointer, PTO_VF_LIST after PTO_VF_POST, PTO_VF_AT) {                 \
    PTO_VF_ISSUE(op, to, from, modes, result, a, b, mask, second, pointer, number);                \
    pointer = (T *)PTO_VF_BYTES_ON(pointer, step);                                                 \
  }
#define PTO_VF_EITHER(...) PTO_VF_ACCESS(__VA_ARGS__) PTO_VF_ADVANCE(__VA_ARGS__)
#define PTO_VF_ELEMENTS(count) ((count) * int64_t(sizeof(T)))
#define PTO_VF_OF(R) PTO_VF_LANE<R>, PTO_VF_LANE<R>
#define PTO_VF_APPLY(macro, ...) macro(__VA_ARGS__)

#define PTO_VF_FORM_load(op, elements) PTO_VF_EITHER(op, (, class D), (D &dst,),                   \
  (int64_t offset, int dist,), PTO_VF_ELEMENTS(offset), op, PTO_VF_OF(D), dist, &dst, 0, 0, 0, 0, 0)
#define PTO_VF_FORM_load_two(op, elements) PTO_VF_EITHER(vlds, (, class D, class E, class = ptoc::vf::IfVector<E>), \
  (D &dst, E &odd,), (int64_t offset, int dist,), PTO_VF_ELEMENTS(offset), op, PTO_VF_OF(D), dist, \
  &dst, 0, 0, 0, &odd, 0)
#define PTO_VF_FORM_store(op, elements) PTO_VF_EITHER(op, (, class A), (const A &a,),              \
  (int64_t offset, int dist, PTO_VF_MASK,), PTO_VF_ELEMENTS(offset), op, PTO_VF_OF(A), dist, 0,    \
  &a, 0, &mask, 0, 0)
#define PTO_VF_FORM_store_two(op, elements) PTO_VF_EITHER(vsts, (, class A, class B, class = ptoc::vf::IfVector<B>), \
  (const A &a, const B &b,), (int64_t offset, int dist, const vector_bool &,),                     \
  PTO_VF_ELEMENTS(offset), op, PTO_VF_OF(A), dist, 0, &a, &b, 0, 0, 0)
#define PTO_VF_FORM_load_mask(op, elements) PTO_VF_EITHER(op, (), (vector_bool &dst,),             \
  (int64_t offset, int dist,), offset, op, PTO_U8, PTO_U8, dist, &dst, 0, 0, 0, 0, 0)
#define PTO_VF_FORM_store_mask(op, elements) PTO_VF_EITHER(op, (), (const vector_bool &a,),        \
  (int64_t offset, int dist,), offset, op, PTO_U8, PTO_U8, dist, 0, &a, 0, 0, 0, 0)
#define PTO_VF_FORM_store_offset(op, elements) PTO_VF_EITHER(op, (), (int,), (int64_t offset,),    \
  offset, op, PTO_U32, PTO_U32, 0, 0, 0, 0, 0, 0, 0)

// The high half of `strides` is from one block to the next, and the low half an offset in blocks.
#define PTO_VF_FORM_load_blocks(op, elements) PTO_VF_EITHER(op, (, class D), (D &dst,),            \
  (int32_t strides, PTO_VF_MASK,), int16_t(strides) * 32, op, PTO_VF_OF(D), 0, &dst, 0, 0, &mask,  \
  0, strides >> 16)
#define PTO_VF_FORM_store_blocks(op, elements) PTO_VF_EITHER(op, (, class A), (const A &a,),       \
  (int32_t strides, PTO_VF_MASK,), int16_t(strides) * 32, op, PTO_VF_OF(A), 0, 0, &a, 0, &mask, 0, \
  strides >> 16)

#define PTO_VF_FORM_gather(op, elements) PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class D, class B),     \
  (D &dst,), (const B &indices, PTO_VF_MASK,), 0, op, PTO_VF_OF(D), 0, &dst, 0, &indices, &mask,   \
  0, sizeof(T))
#define PTO_VF_FORM_scatter(op, elements) PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class A, class B),    \
  (const A &a,), (const B &indices, PTO_VF_MASK,), 0, op, PTO_VF_OF(A), 0, 0, &a, &indices, &mask, \
  0, sizeof(T))

// Unaligned streams.
#define PTO_VF_FORM_prime(op, elements) PTO_VF_ACCESS(op, (), (vector_align &state,), (), 0, op,   \
  PTO_U8, PTO_U8, 0, 0, 0, 0, 0, &state, 0)
#define PTO_VF_FORM_load_on(op, elements)                                                          \
  PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class D), (D &dst, vector_align &,), (), 0, op, PTO_VF_OF(D), \
    0, &dst, 0, 0, 0, 0, 0)                                                                        \
  PTO_VF_APPLY(PTO_VF_ADVANCE, op, (, class D), (D &dst, vector_align &,), (int64_t offset,),      \
    PTO_VF_ELEMENTS(offset), op, PTO_VF_OF(D), 0, &dst, 0, 0, 0, 0, 0)
#define PTO_VF_FORM_store_on(op, elements)                                                         \
  PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class A), (vector_align &state, uint32_t count, const A &a,), \
    (int = 0,), 0, op, PTO_VF_OF(A), 0, 0, &a, 0, 0, &state, PTO_VF_ELEMENTS(count))               \
  PTO_VF_APPLY(PTO_VF_ADVANCE, op, (, class A), (vector_align &state, uint32_t count, const A &a,), \
    (), PTO_VF_ELEMENTS(count), op, PTO_VF_OF(A), 0, 0, &a, 0, 0, &state, PTO_VF_ELEMENTS(count))
#define PTO_VF_FORM_store_kept(op, elements)                                                       \
  PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class A), (vector_align &state, const A &a,), (int,), 0, op,  \
    PTO_VF_OF(A), 0, 0, &a, 0, 0, &state, 0)                                                       \
  PTO_VF_APPLY(PTO_VF_ACCESS, op, (, class A), (vector_align &state, const A &a,), (PTO_VF_POST,), \
    0, op, PTO_VF_OF(A), PTO_VF_ADVANCES, 0, &a, 0, 0, &state, 0)
#define PTO_VF_FORM_flush(op, elements)                                                            \
  PTO_VF_ACCESS(op, (), (vector_align &state,), (int32_t offset, int = 0,), PTO_VF_ELEMENTS(offset), \
    op, PTO_U8, PTO_U8, 0, 0, 0, 0, 0, &state, 0)                                                  \
  PTO_VF_ADVANCE(op, (), (vector_align &state,), (int32_t offset,), PTO_VF_ELEMENTS(offset), op,   \
    PTO_U8, PTO_U8, 0, 0, 0, 0, 0, &state, 0)
#define PTO_VF_FORM_flush_kept PTO_VF_FORM_prime
#define PTO_VF_FORM_mask_on(op, elements) template <class T> PTO_VF_FUNCTION void                  \
  op(vector_align &state, const vector_bool &a, T *&pointer, PTO_VF_AT) {                          \
    PTO_VF_ISSUE(op, PTO_U8, PTO_U8, 0, 0, &a, 0, 0, &state, pointer, sizeof(T));                  \
    pointer = (T *)PTO_VF_BYTES_ON(pointer, 32 / sizeof(T));                                       \
  }

#define PTO_VF_FORM_barrier(op, elements) template <class = void> PTO_VF_FUNCTION void             \
  op(int kind, PTO_VF_AT) { PTO_VF_ISSUE(op, PTO_U8, PTO_U8, kind, 0, 0, 0, 0, 0, 0, 0); }
#define PTO_VF_FORM_clear PTO_VF_FORM_barrier
// clang-format on

#define PTO_VF(name, form, kernel, variant, elements, ...) PTO_VF_FORM_##form(name, elements)
#include "ptoc/vf.def"

#endif
