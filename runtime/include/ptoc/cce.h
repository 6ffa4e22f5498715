// The intrinsics in which pto-isa's device headers are written, but for those on a5's registers,
// and the one call that issues them. ptoc/cce.hpp gives each its C++ signature.
#ifndef PTOC_CCE_H
#define PTOC_CCE_H

#include "ptoc/tile.h"

#ifdef __cplusplus
extern "C" {
#endif

// Sets of element types.
#define PTO_CCE_ONLY(element) (1 << PTO_##element)
enum {
  PTO_CCE_SAME = 0, // a result of the sources' type
  PTO_CCE_ANY = -1,
  PTO_CCE_REAL = PTO_CCE_ONLY(F16) | PTO_CCE_ONLY(F32),
  PTO_CCE_SIGNED = PTO_CCE_REAL | PTO_CCE_ONLY(I16) | PTO_CCE_ONLY(I32),
  PTO_CCE_INTEGER = PTO_CCE_ONLY(I16) | PTO_CCE_ONLY(U16) | PTO_CCE_ONLY(I32) | PTO_CCE_ONLY(U32),
  PTO_CCE_WORD = PTO_CCE_REAL | PTO_CCE_INTEGER | PTO_CCE_ONLY(BF16),
  PTO_CCE_SUM = PTO_CCE_ONLY(F32) | PTO_CCE_ONLY(I32),
  PTO_CCE_FACTOR = PTO_CCE_REAL | PTO_CCE_ONLY(BF16) | PTO_CCE_ONLY(I8),
  PTO_CCE_SCALED =
      PTO_CCE_ONLY(F8E4M3) | PTO_CCE_ONLY(F8E5M2) | PTO_CCE_ONLY(F4E2M1) | PTO_CCE_ONLY(F4E1M2),
};

// clang-format off
#define PTO_CCE_MAP(X, name, form, like, function, types)                                          \
  X(name, form, like, CCE_##function, PTO_CCE_##types, PTO_CCE_SAME)

#define PTO_CCE_CAST(X, name, from, to, round)                                                     \
  X(vconv_##name, convert, TCVT, PTO_ROUND_##round, PTO_CCE_ONLY(from), PTO_CCE_ONLY(to))
#define PTO_CCE_ROUNDED_CASTS(X, name, from, to)                                                   \
  PTO_CCE_CAST(X, name##r, from, to, EVEN) PTO_CCE_CAST(X, name##a, from, to, AWAY)                \
  PTO_CCE_CAST(X, name##f, from, to, FLOOR) PTO_CCE_CAST(X, name##c, from, to, CEIL)               \
  PTO_CCE_CAST(X, name##z, from, to, TRUNC)
#define PTO_CCE_CASTS(X, name, from, to)                                                           \
  PTO_CCE_CAST(X, name, from, to, EVEN) PTO_CCE_ROUNDED_CASTS(X, name, from, to)

#define PTO_CCE_RELU_CASTS(X, name, from, to)                                                      \
  X(vaddreluconv_##name, binary, TCVT, CCE_ADD_RELU, PTO_CCE_ONLY(from), PTO_CCE_ONLY(to))         \
  X(vsubreluconv_##name, binary, TCVT, CCE_SUB_RELU, PTO_CCE_ONLY(from), PTO_CCE_ONLY(to))

#define PTO_CCE_COMPARISONS(X, name, test, types)                                                  \
  X(vcmp_##name, compare_to_register, TCMP, CCE_##test, types, PTO_CCE_SAME)                       \
  X(vcmpv_##name, compare, TCMP, CCE_##test, types, PTO_CCE_ANY)                                   \
  X(vcmpvs_##name, compare_scalar, TCMPS, CCE_##test, types, PTO_CCE_ANY)

#define PTO_CCE_COPY(X, name, form, like, variant)                                                 \
  X(name, form, like, variant, PTO_CCE_ANY, PTO_CCE_ANY)
#define PTO_CCE_SIZED_COPIES(X, size, wide_size, element)                                          \
  PTO_CCE_COPY(X, copy_gm_to_ubuf_align_##size, load_padded, TLOAD, PTO_##element)              \
  PTO_CCE_COPY(X, copy_ubuf_to_gm_align_##size, store_bytes, TSTORE, 0)                            \
  PTO_CCE_COPY(X, copy_gm_to_cbuf_multi_nd2nz_##wide_size, load_boxes, TLOAD, PTO_##element)    \
  PTO_CCE_COPY(X, scatter_vnchwconv_##size, transpose, TTRANS, PTO_##element)

// X(name, form, like, variant, the sources' types, the result's). The form gives the signature, and
// the handler, pto_cce_<form>. To the checker and the cost model it is like that tile instruction.
#define PTO_INTRINSICS(X) PTO_COMMON_INTRINSICS(X) PTO_A2A3_INTRINSICS(X) PTO_A5_INTRINSICS(X)

#define PTO_COMMON_INTRINSICS(X)                                                                   \
  PTO_CCE_COPY(X, copy_gm_to_ubuf, copy_blocks, TLOAD, CCE_GLOBAL_TO_VEC)                          \
  PTO_CCE_COPY(X, copy_gm_to_cbuf, copy_blocks, TLOAD, CCE_GLOBAL_TO_MAT)                          \
  PTO_CCE_COPY(X, copy_ubuf_to_gm, copy_blocks, TSTORE, CCE_VEC_TO_GLOBAL)                         \
  PTO_CCE_COPY(X, copy_ubuf_to_ubuf, copy_blocks, TMOV, CCE_VEC_TO_VEC)                            \
  X(create_cbuf_matrix, fill_blocks, TEXPANDS, 0, PTO_CCE_WORD, PTO_CCE_WORD)                      \
  X(create_cbuf_matrix_bf16, fill_blocks, TEXPANDS, 0, PTO_CCE_WORD, PTO_CCE_ONLY(BF16))           \
  X(vbitsort, sort, TSORT32, 0, PTO_CCE_REAL, PTO_CCE_SAME)                                        \
  X(vmrgsort4, merge, TMRGSORT, 0, PTO_CCE_REAL, PTO_CCE_SAME)                                     \
  X(mad, multiply, TMATMUL, 0, PTO_CCE_FACTOR, PTO_CCE_SUM)

#define PTO_A5_INTRINSICS(X)                                                                       \
  PTO_CCE_COPY(X, copy_gm_to_ubuf_align_v2, load_looped, TLOAD, PTO_LOOPS_TO_VEC)                  \
  PTO_CCE_COPY(X, copy_gm_to_cbuf_align_v2, load_looped, TLOAD, PTO_LOOPS_TO_MAT)                  \
  PTO_CCE_COPY(X, copy_ubuf_to_gm_align_v2, store_looped, TSTORE, PTO_LOOPS_TO_GLOBAL)             \
  PTO_CCE_COPY(X, copy_cbuf_to_ubuf, copy_across, TMOV, PTO_VEC)                                   \
  PTO_CCE_COPY(X, copy_ubuf_to_cbuf, copy_across, TMOV, PTO_MAT)                                   \
  PTO_CCE_COPY(X, load_cbuf_to_ca_mx, stage_scales, TEXTRACT, PTO_LEFT_SCALES)                     \
  PTO_CCE_COPY(X, load_cbuf_to_cb_mx, stage_scales, TEXTRACT, PTO_RIGHT_SCALES)                    \
  X(mad_mx, multiply_scaled, TMATMUL, 0, PTO_CCE_SCALED, PTO_CCE_ONLY(F32))

#define PTO_A2A3_INTRINSICS(X)                                                                     \
  PTO_CCE_MAP(X, vadd, binary, TADD, ADD, SIGNED)                                                  \
  PTO_CCE_MAP(X, vsub, binary, TSUB, SUB, SIGNED)                                                  \
  PTO_CCE_MAP(X, vmul, binary, TMUL, MUL, SIGNED)                                                  \
  PTO_CCE_MAP(X, vdiv, binary, TDIV, DIV, REAL)                                                    \
  PTO_CCE_MAP(X, vmax, binary, TMAX, MAX, SIGNED)                                                  \
  PTO_CCE_MAP(X, vmin, binary, TMIN, MIN, SIGNED)                                                  \
  PTO_CCE_MAP(X, vand, binary, TAND, AND, INTEGER)                                                 \
  PTO_CCE_MAP(X, vor, binary, TOR, OR, INTEGER)                                                    \
  PTO_CCE_MAP(X, vaddrelu, binary, TADD, ADD_RELU, SIGNED)                                         \
  PTO_CCE_MAP(X, vsubrelu, binary, TSUB, SUB_RELU, SIGNED)                                         \
  PTO_CCE_MAP(X, vmadd, binary, TMUL, SCALE_RESULT, REAL)                                          \
  PTO_CCE_MAP(X, vmaddrelu, binary, TMUL, SCALE_RESULT_RELU, REAL)                                 \
  X(vmla, binary, TMUL, CCE_ACCUMULATE, PTO_CCE_REAL, PTO_CCE_REAL)                                \
  X(vaxpy, with_scalar, TMUL, CCE_ACCUMULATE, PTO_CCE_REAL, PTO_CCE_REAL)                          \
  PTO_CCE_MAP(X, vadds, with_scalar, TADDS, ADD, SIGNED)                                           \
  PTO_CCE_MAP(X, vmuls, with_scalar, TMULS, MUL, SIGNED)                                           \
  PTO_CCE_MAP(X, vmaxs, with_scalar, TMAXS, MAX, SIGNED)                                           \
  PTO_CCE_MAP(X, vmins, with_scalar, TMINS, MIN, SIGNED)                                           \
  PTO_CCE_MAP(X, vlrelu, with_scalar, TMULS, LEAK, REAL)                                           \
  PTO_CCE_MAP(X, vshl, with_scalar, TSHLS, SHIFT_LEFT, INTEGER)                                    \
  PTO_CCE_MAP(X, vshr, with_scalar, TSHRS, SHIFT_RIGHT, INTEGER)                                   \
  PTO_CCE_MAP(X, vabs, unary, TABS, ABS, SIGNED)                                                   \
  PTO_CCE_MAP(X, vrelu, unary, TRELU, RELU, SIGNED)                                                \
  PTO_CCE_MAP(X, vnot, unary, TNOT, NOT, INTEGER)                                                  \
  PTO_CCE_MAP(X, vexp, unary, TEXP, EXP, REAL)                                                     \
  PTO_CCE_MAP(X, vln, unary, TLOG, LOG, REAL)                                                      \
  PTO_CCE_MAP(X, vsqrt, unary, TSQRT, SQRT, REAL)                                                  \
  PTO_CCE_MAP(X, vrsqrt, unary, TRSQRT, RSQRT, REAL)                                               \
  PTO_CCE_MAP(X, vrec, unary, TRECIP, RECIPROCAL, REAL)                                            \
  PTO_CCE_MAP(X, vcopy, copy_lanes, TMOV, FIRST, WORD)                                             \
  PTO_CCE_MAP(X, vector_dup, fill, TEXPANDS, SECOND, WORD)                                         \
  PTO_CCE_CASTS(X, f322f16, F32, F16) PTO_CCE_CAST(X, f322f16o, F32, F16, ODD)                     \
  PTO_CCE_ROUNDED_CASTS(X, f322bf16, F32, BF16) PTO_CCE_ROUNDED_CASTS(X, f322f32, F32, F32)        \
  PTO_CCE_ROUNDED_CASTS(X, f322s16, F32, I16) PTO_CCE_ROUNDED_CASTS(X, f322s32, F32, I32)          \
  PTO_CCE_ROUNDED_CASTS(X, f322s64, F32, I64) PTO_CCE_ROUNDED_CASTS(X, bf162s32, BF16, I32)        \
  PTO_CCE_ROUNDED_CASTS(X, f162s16, F16, I16) PTO_CCE_ROUNDED_CASTS(X, f162s32, F16, I32)          \
  PTO_CCE_CASTS(X, f162s8, F16, I8) PTO_CCE_CASTS(X, f162u8, F16, U8)                              \
  PTO_CCE_CASTS(X, f162s4, F16, I4) PTO_CCE_CASTS(X, s162f16, I16, F16)                            \
  PTO_CCE_CASTS(X, s322f32, I32, F32) PTO_CCE_ROUNDED_CASTS(X, s642f32, I64, F32)                  \
  PTO_CCE_CAST(X, f162f32, F16, F32, EVEN) PTO_CCE_CAST(X, bf162f32, BF16, F32, EVEN)              \
  PTO_CCE_CAST(X, s42f16, I4, F16, EVEN) PTO_CCE_CAST(X, s82f16, I8, F16, EVEN)                    \
  PTO_CCE_CAST(X, u82f16, U8, F16, EVEN) PTO_CCE_CAST(X, s162f32, I16, F32, EVEN)                  \
  PTO_CCE_CAST(X, s322s16, I32, I16, EVEN) PTO_CCE_CAST(X, s322s64, I32, I64, EVEN)                \
  PTO_CCE_CAST(X, s642s32, I64, I32, EVEN) PTO_CCE_CAST(X, deq, I32, F16, EVEN)                    \
  PTO_CCE_RELU_CASTS(X, f322f16, F32, F16) PTO_CCE_RELU_CASTS(X, f162s8, F16, I8)                  \
  PTO_CCE_RELU_CASTS(X, s162s8, I16, I8)                                                           \
  PTO_CCE_COMPARISONS(X, eq, EQUAL, PTO_CCE_REAL | PTO_CCE_ONLY(I32))                              \
  PTO_CCE_COMPARISONS(X, ne, UNEQUAL, PTO_CCE_REAL)                                                \
  PTO_CCE_COMPARISONS(X, lt, LESS, PTO_CCE_REAL)                                                   \
  PTO_CCE_COMPARISONS(X, le, AT_MOST, PTO_CCE_REAL)                                                \
  PTO_CCE_COMPARISONS(X, gt, GREATER, PTO_CCE_REAL)                                                \
  PTO_CCE_COMPARISONS(X, ge, AT_LEAST, PTO_CCE_REAL)                                               \
  X(vsel, select, TSEL, 0, PTO_CCE_WORD, PTO_CCE_SAME)                                             \
  X(set_cmpmask, load_comparison, TMOV, 0, PTO_CCE_ANY, PTO_CCE_ANY)                               \
  PTO_CCE_MAP(X, vcadd, reduce, TROWSUM, ADD, REAL)                                                \
  PTO_CCE_MAP(X, vcmax, reduce, TROWMAX, MAX, REAL)                                                \
  PTO_CCE_MAP(X, vcmin, reduce, TROWMIN, MIN, REAL)                                                \
  PTO_CCE_MAP(X, vcgadd, reduce_blocks, TADD, ADD, REAL)                                           \
  PTO_CCE_MAP(X, vcgmax, reduce_blocks, TMAX, MAX, REAL)                                           \
  PTO_CCE_MAP(X, vcgmin, reduce_blocks, TMIN, MIN, REAL)                                           \
  PTO_CCE_MAP(X, vcpadd, reduce_pairs, TADD, ADD, REAL)                                            \
  X(vbrcb, broadcast, TMOV, 0, PTO_CCE_WORD, PTO_CCE_SAME)                                         \
  X(vgather, gather, TGATHER, 0, PTO_CCE_ONLY(U32), PTO_CCE_WORD)                                  \
  X(vgatherb, gather_blocks, TGATHERB, 0, PTO_CCE_ONLY(U32), PTO_CCE_ANY)                          \
  X(vreducev2, compact, TGATHER, 0, PTO_CCE_WORD, PTO_CCE_SAME)                                    \
  PTO_CCE_SIZED_COPIES(X, b8, b8, U8)                                                              \
  PTO_CCE_SIZED_COPIES(X, b16, b16, U16)                                                           \
  PTO_CCE_SIZED_COPIES(X, b32, b32s, U32)                                                          \
  PTO_CCE_COPY(X, copy_cbuf_to_gm, copy_blocks, TSTORE, CCE_MAT_TO_GLOBAL)                         \
  PTO_CCE_COPY(X, copy_cbuf_to_bt, copy_bias, TMOV, 0)                                             \
  PTO_CCE_COPY(X, copy_cbuf_to_fbuf, copy_scales, TMOV, 0)                                         \
  PTO_CCE_COPY(X, load_cbuf_to_ca, stage, TEXTRACT, PTO_LEFT)                                      \
  PTO_CCE_COPY(X, load_cbuf_to_cb, stage, TEXTRACT, PTO_RIGHT)                                     \
  PTO_CCE_COPY(X, load_cbuf_to_ca_transpose, stage_transposed, TEXTRACT, PTO_LEFT)                 \
  PTO_CCE_COPY(X, load_cbuf_to_cb_transpose, stage_transposed, TEXTRACT, PTO_RIGHT)                \
  PTO_CCE_COPY(X, img2colv2_cbuf_to_ca, stage_image, TEXTRACT, PTO_LEFT)                           \
  PTO_CCE_COPY(X, img2colv2_cbuf_to_cb, stage_image, TEXTRACT, PTO_RIGHT)                          \
  X(copy_matrix_cc_to_gm, drain_to_global, TSTORE, 0, PTO_CCE_SUM, PTO_CCE_ANY)                    \
  X(copy_matrix_cc_to_cbuf, drain_to_mat, TMOV, 0, PTO_CCE_SUM, PTO_CCE_ANY)
// clang-format on

typedef enum {
#define PTO_INTRINSIC_ENUMERATOR(name, ...) PTO_CCE_##name,
  PTO_INTRINSICS(PTO_INTRINSIC_ENUMERATOR)
#undef PTO_INTRINSIC_ENUMERATOR
      PTO_INTRINSIC_COUNT
} PtoIntrinsic;

enum { PTO_CCE_MAX_POINTERS = 5, PTO_CCE_MAX_FIELDS = 15 };

// One use of an intrinsic. Its pointers and its numbers each keep the order of the signature. A
// pointer into tile memory is the host's, or else the chip's address.
typedef struct {
  PtoIntrinsic intrinsic;
  PtoSite site;
  PtoElement to, from;
  const volatile void *pointers[PTO_CCE_MAX_POINTERS];
  int64_t fields[PTO_CCE_MAX_FIELDS];
  uint64_t scalar; // its bits
  PtoChip chip;
} PtoCceCall;

// Runs an intrinsic on the calling thread's core. What cannot run becomes the core's fault.
PTO_API void pto_cce_issue(const PtoCceCall *call);

// The host's pointer for an address in a space, which may be one already.
PTO_API void *pto_cce_place(int space, uint64_t address, PtoSite site);

// Stops the kernel for a broken assertion.
PTO_API void pto_cce_fail(PtoSite site, const char *condition, const char *message);

#ifdef __cplusplus
}
#endif
#endif
