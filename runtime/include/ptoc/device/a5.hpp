// The names that pto-isa's a5 device headers take from the device compiler. They are only declared,
// and take any arguments: enough for the headers' own static checks, and not for a run.
#ifndef PTOC_DEVICE_A5_HPP
#define PTOC_DEVICE_A5_HPP

#define __VEC_SCOPE__
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __ssbuf__
#define LAUNCH_BOUND(threads)
#define CCE_VL 256

namespace ptoc {
struct Anything {
  template <class T> operator T() const;
};
} // namespace ptoc

// clang-format off
#define PTO_A5_FLOAT(name)                                                                         \
  struct name { uint8_t bits; name() = default; template <class T> constexpr name(T) : bits() {} };
PTO_A5_FLOAT(float8_e4m3_t) PTO_A5_FLOAT(float8_e5m2_t) PTO_A5_FLOAT(float8_e8m0_t)
PTO_A5_FLOAT(hifloat8_t) PTO_A5_FLOAT(float4_e2m1x2_t) PTO_A5_FLOAT(float4_e1m2x2_t)
#undef PTO_A5_FLOAT

#define R(name)                                                                                    \
  struct vector_##name {                                                                           \
    char bytes[CCE_VL];                                                                            \
    vector_##name() = default;                                                                     \
    template <class T> explicit vector_##name(const T &);                                          \
  };
R(bool) R(align) R(address) R(u8) R(s8) R(u16) R(s16) R(u32) R(s32) R(u64) R(s64) R(f16) R(bf16)
R(f32) R(f8e4m3) R(f8e5m2) R(f8e8m0) R(hif8) R(f4e2m1x2) R(f4e1m2x2) R(s4x2)
#undef R

enum { ELE_CNT_B8 = CCE_VL, ELE_CNT_B16 = CCE_VL / 2, ELE_CNT_B32 = CCE_VL / 4 };
enum PtoA5Mode {
  MODE_ZEROING, MODE_MERGING, MODE_STORED, POST_UPDATE, NO_POST_UPDATE, RS_DISABLE, RS_ENABLE,
  INC_ORDER, DEC_ORDER, LOWER, HIGHER, POS_LOWEST, PAT_ALL, PAT_ALLF, PAT_H, PAT_Q, PAT_VL1,
  PAT_VL2, PAT_VL4, PAT_VL8, PAT_VL16, PAT_VL32, PAT_VL64, PAT_VL128, PART_EVEN, PART_ODD, PART_P0,
  PART_P1, PART_P2, PART_P3, VST_VLD, VST_VST, VLD_VST, VV_ALL, NORM, NORM_B8, NORM_B16, NORM_B32,
  BLK, US, DS, PK, PK_B16, PK_B32, PK_B64, PK4_B32, UNPK_B8, UNPK_B16, UNPK_B32, UNPK4_B8, INTLV_B8,
  INTLV_B16, INTLV_B32, DINTLV_B8, DINTLV_B16, DINTLV_B32, BRC_B8, BRC_B16, BRC_B32, E2B_B16,
  E2B_B32, ONEPT_B8, ONEPT_B16, ONEPT_B32, Bin_N0, Bin_N1, SPR_AR, ATOMIC_SUM, ATOMIC_S32
};
enum atomic_type_t { ATOMIC_NONE };
enum class Spr { SPR_AR };
enum class Dist { DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_BLK, DIST_US, DIST_DS };
enum class DistVST {
  DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_ONEPT_B8, DIST_ONEPT_B16, DIST_ONEPT_B32,
  DIST_PK_B16, DIST_PK_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_PK_B64, DIST_INTLV_B32,
  DIST_PK4_B32, DIST_MRG4CHN_B8, DIST_MRG2CHN_B8, DIST_MRG2CHN_B16, DIST_NORM, DIST_ONEPT
};

namespace __cce_simd {
#define R(mode) struct Round##mode##Type {}; constexpr Round##mode##Type ROUND_##mode;
R(R) R(A) R(F) R(C) R(Z) R(O) R(H)
#undef R
}
using namespace __cce_simd;

namespace cce {
struct dim3 { dim3(unsigned = 1, unsigned = 1, unsigned = 1); unsigned x, y, z; };
template <auto Function, class... Arguments> void async_invoke(Arguments &&...) {}
}
extern cce::dim3 threadIdx, blockDim;

#define F(name) template <class... A> ptoc::Anything name(A &&...) { return {}; }
// The vector unit
F(chistv2) F(mem_bar) F(pand) F(pdintlv_b8) F(pdintlv_b16) F(pdintlv_b32) F(pge_b8) F(pge_b16)
F(pge_b32) F(pintlv_b8) F(pintlv_b16) F(pintlv_b32) F(plds) F(plt_b8) F(plt_b16) F(plt_b32) F(pnot)
F(por) F(ppack) F(psel) F(pset_b8) F(pset_b16) F(pset_b32) F(psts) F(pstu) F(punpack) F(pxor)
F(sprclr) F(sprsts) F(vabs) F(vadd) F(vaddc) F(vaddcs) F(vadds) F(vand) F(vaxpy) F(vbitsort) F(vbr)
F(vcadd) F(vcgadd) F(vcgmax) F(vcgmin) F(vci) F(vcmax) F(vcmin) F(vcmp_eq) F(vcmp_ge) F(vcmp_gt)
F(vcmp_le) F(vcmp_lt) F(vcmp_ne) F(vcmps_eq) F(vcmps_ge) F(vcmps_gt) F(vcmps_le) F(vcmps_lt)
F(vcmps_ne) F(vcpadd) F(vcvt) F(vdintlv) F(vdiv) F(vdup) F(vexp) F(vexpdif) F(vgather2)
F(vgather2_bc) F(vgatherb) F(vintlv) F(vldas) F(vlds) F(vldus) F(vln) F(vlrelu) F(vmadd) F(vmax)
F(vmaxs) F(vmin) F(vmins) F(vmod) F(vmov) F(vmrgsort4) F(vmul) F(vmula) F(vmull) F(vmuls) F(vneg)
F(vnot) F(vor) F(vpack) F(vprelu) F(vrelu) F(vscatter) F(vsel) F(vselr) F(vshl) F(vshls) F(vshr)
F(vshrs) F(vsldb) F(vsqrt) F(vsqz) F(vsstb) F(vstar) F(vstas) F(vsts) F(vstur) F(vstus) F(vsub)
F(vsubc) F(vsubcs) F(vtrc) F(vunpack) F(vxor) F(atomicAdd) F(atomicMax) F(atomicMin)
// Copies and the cube
F(copy_cbuf_to_bt) F(copy_cbuf_to_fbuf) F(copy_cbuf_to_ubuf) F(copy_gm_to_cbuf)
F(copy_gm_to_cbuf_align_v2) F(copy_gm_to_cbuf_multi_dn2nz) F(copy_gm_to_cbuf_multi_nd2nz)
F(copy_gm_to_ubuf) F(copy_gm_to_ubuf_align_v2) F(copy_matrix_cc_to_cbuf) F(copy_matrix_cc_to_gm)
F(copy_matrix_cc_to_ub) F(copy_ubuf_to_cbuf) F(copy_ubuf_to_gm) F(copy_ubuf_to_gm_align_v2)
F(copy_ubuf_to_ubuf) F(create_cbuf_matrix) F(create_cbuf_matrix_bf16) F(img2colv2_cbuf_to_ca)
F(load_cbuf_to_ca) F(load_cbuf_to_ca_mx) F(load_cbuf_to_ca_s4) F(load_cbuf_to_cb)
F(load_cbuf_to_cb_mx) F(load_cbuf_to_cb_s4) F(mad) F(mad_mx) F(__cce_pto_get_mx_scale_tile)
// Registers
F(get_coreid) F(get_vms4_sr) F(set_atomic_add) F(set_atomic_bf16) F(set_atomic_f16)
F(set_atomic_f32) F(set_atomic_none) F(set_atomic_s16) F(set_atomic_s32) F(set_atomic_s8)
F(set_channel_para) F(set_fmatrix) F(set_fmatrix_b) F(set_fpc) F(set_l3d_rpt) F(set_l3d_rpt_b)
F(set_loop1_stride_outtol1) F(set_loop1_stride_outtoub) F(set_loop1_stride_ubtoout)
F(set_loop2_stride_outtol1) F(set_loop2_stride_outtoub) F(set_loop2_stride_ubtoout)
F(set_loop3_para) F(set_loop_size_outtol1) F(set_loop_size_outtoub) F(set_loop_size_ubtoout)
F(set_mov_pad_val) F(set_mte2_nz_para) F(set_nd_para) F(set_pad_val_outtol1) F(set_padding)
F(set_padding_b) F(set_quant_pre) F(set_st_atomic_cfg)
#undef F
template <class T, class... A> void st_atomic(A &&...) {}
// clang-format on

#endif
