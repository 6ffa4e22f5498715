// Scratch, precision, MX quantisation, structs and FIFOs' options: one input for each rule.
// RUN: pto-opt %s --split-input-file --verify-diagnostics

!x = !pto.tile_buf<vec, 8x64xf32>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %d: !d) {
  // expected-error @+1 {{needs a tmp for high_precision}}
  pto.trsqrt ins(%x : !x) outs(%d : !d) {precisionType = #pto<rsqrt_precision high_precision>}
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!c = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %c: !c, %d: !d) {
  // expected-error @+1 {{needs a tmp for high_precision}}
  pto.trowexpanddiv ins(%x, %c : !x, !c) outs(%d : !d) {precisionType = #pto<div_precision high_precision>}
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %d: !d) {
  // expected-error @+1 {{has no high_precision on a2a3}}
  pto.tpow ins(%x, %x : !x, !x) outs(%d : !d) {precisionType = #pto<pow_precision high_precision>}
  return
}

// -----

!x = !pto.tile_buf<vec, 8x8xi32>
!d = !pto.tile_buf<vec, 8x8xi32>
func.func @f(%x: !x, %d: !d) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{dst must hold f16, bf16 or f32 on a5, not i32}}
  pto.tpow ins(%x, %x : !x, !x) outs(%d : !d) {precisionType = #pto<pow_precision high_precision>}
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %d: !d) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{is not an instruction of a5}}
  pto.taddrelu ins(%x, %x : !x, !x) outs(%d : !d)
  return
}

// -----

!m = !pto.tile_buf<vec, 8x32xi8>
!x = !pto.tile_buf<vec, 8x64xf32>
!t = !pto.tile_buf<vec, 1x1xi32>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%m: !m, %x: !x, %t: !t, %d: !d) {
  // expected-error @+1 {{tmp must have at least 8 bytes on a2a3, not 4}}
  pto.tsel ins(%m, %x, %x, %t : !m, !x, !x, !t) outs(%d : !d)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!s = f32
!t = !pto.tile_buf<vec, 1x64xf32, valid=0x64>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %s: !s, %t: !t, %d: !d) {
  // expected-error @+1 {{tmp must have a valid row on a2a3}}
  pto.trems ins(%x, %s, %t : !x, !s, !t) outs(%d : !d)
  return
}

// -----

!s = i32
!t = !pto.tile_buf<vec, 1x64xf32>
!d = !pto.tile_buf<vec, 1x8xi32>
func.func @f(%s: !s, %t: !t, %d: !d) {
  // expected-error @+1 {{the bytes of scratch must be at least 768, not 256}}
  pto.tci ins(%s, %t : !s, !t) outs(%d : !d)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!i = !pto.tile_buf<vec, 8x64xi32>
!d = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%x: !x, %i: !i, %d: !d) {
  // expected-error @+1 {{needs both indices and tmp on a2a3}}
  pto.tgather ins(%x, %i : !x, !i) outs(%d : !d)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!d = !pto.tile_buf<vec, 8x64xf32, valid=8x0>
func.func @f(%x: !x, %d: !d) {
  // expected-error @+1 {{both valid rows and valid columns, or neither}}
  pto.trowexpand ins(%x : !x) outs(%d : !d)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!d = !pto.tile_buf<vec, 8x64xi8>
func.func @f(%x: !x, %d: !d) {
  // expected-error @+1 {{fp must be column-major on a2a3}}
  pto.tquant ins(%x, %x : !x, !x) outs(%d : !d) {quant_type = #pto<quant_type INT8_SYM>}
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!w = !pto.partition_tensor_view<1x64xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{the number of elements of dst must be 512, not 64}}
  pto.tstore ins(%x : !x) outs(%w : !w)
  return
}

// -----

!w = !pto.partition_tensor_view<8x32xf8E5M2>
!d = !pto.tile_buf<vec, 8x32xi8>
func.func @f(%w: !w, %d: !d) {
  // expected-error @+1 {{src must hold}}
  pto.tprefetch ins(%w : !w) outs(%d : !d)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs rows of a multiple of 32 bytes, not 12}}
  %t = pto.alloc_tile : !pto.tile_buf<vec, 8x3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs whole boxes of 16x16, which 24x16 is not}}
  %t = pto.alloc_tile : !pto.tile_buf<mat, 24x16xf16, blayout=col_major, slayout=row_major>
  return
}

// -----

!l = !pto.tile_buf<left, 16x64xf8E5M2, blayout=col_major, slayout=row_major>
!s = !pto.tile_buf<scaling, 16x4x!pto.f8E8M0>
!r = !pto.tile_buf<right, 64x16xf8E5M2, slayout=col_major>
!d = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
func.func @f(%l: !l, %s: !s, %r: !r, %d: !d) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{the cols of lhs_scale must be 2, not 4}}
  pto.tmatmul.mx ins(%l, %s, %r, %s : !l, !s, !r, !s) outs(%d : !d)
  return
}

// -----

!x = !pto.tile_buf<vec, 16x64xf32>
!d = !pto.tile_buf<vec, 16x64xi8>
!e = !pto.tile_buf<vec, 1x32xui8, valid=1x16>
!m = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
!s = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
func.func @f(%x: !x, %d: !d, %e: !e, %m: !m, %s: !s) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{exp must have the valid extents 1x32, not 1x16}}
  pto.tquant.mx ins(%x : !x) outs(%d, %e, %m, %s : !d, !e, !m, !s) {quant_type = #pto<quant_type MXFP8>}
  return
}

// -----

!x = !pto.tile_buf<vec, 16x64xf32>
!d = !pto.tile_buf<vec, 16x64xi8>
!e = !pto.tile_buf<vec, 1x32xui8>
!m = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
!s = !pto.tile_buf<vec, 1x32xf32>
func.func @f(%x: !x, %d: !d, %e: !e, %m: !m, %s: !s) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{the bytes of scaling must be at least 256, not 128}}
  pto.tquant.mx ins(%x : !x) outs(%d, %e, %m, %s : !d, !e, !m, !s) {quant_type = #pto<quant_type MXFP8>}
  return
}

// -----

!x = !pto.tile_buf<vec, 16x64xf32>
!d = !pto.tile_buf<vec, 16x64xi8>
!e = !pto.tile_buf<vec, 1x32xui8>
!m = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
!s = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
func.func @f(%x: !x, %d: !d, %e: !e, %m: !m, %s: !s) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{max and scaling must not share bytes}}
  pto.tquant.mx ins(%x : !x) outs(%d, %e, %m, %m : !d, !e, !m, !m) {quant_type = #pto<quant_type MXFP8>}
  return
}

// -----

!x = !pto.tile_buf<vec, 16x64xf32>
!d = !pto.tile_buf<vec, 16x64xi8>
!e = !pto.tile_buf<vec, 1x32xui8>
!m = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
!s = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
func.func @f(%x: !x, %d: !d, %e: !e, %m: !m, %s: !s) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{interleaves only with axis0}}
  pto.tquant.mx ins(%x : !x) outs(%d, %e, %m, %s : !d, !e, !m, !s) {quant_type = #pto<quant_type MXFP8>, interleave = true}
  return
}

// -----

!x = !pto.tile_buf<vec, 16x64xf32>
!d = !pto.tile_buf<vec, 16x64xi8>
!e = !pto.tile_buf<vec, 1x32xui8>
!m = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
!s = !pto.tile_buf<vec, 1x64xf32, valid=1x32>
func.func @f(%x: !x, %d: !d, %e: !e, %m: !m, %s: !s) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{the valid rows of src must be a multiple of 32, not 16}}
  pto.tquant.mx ins(%x : !x) outs(%d, %e, %m, %s : !d, !e, !m, !s) {quant_type = #pto<quant_type MXFP8>, grpAxis = #pto<mx_group_axis axis0>}
  return
}

// -----

!x = !pto.tile_buf<vec, 1x32xui8>
!t = !pto.tile_buf<vec, 1x32xui8>
!d = !pto.tile_buf<vec, 16x2xui8, slayout=row_major, fractal=32>
func.func @f(%x: !x, %t: !t, %d: !d) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{the bytes of tmp must be at least 66, not 32}}
  pto.tmov ins(%x : !x, %t : !t) outs(%d : !d)
  return
}

// -----

!a = i64
!n = index
func.func @f(%a: !a, %n: !n) {
  // expected-error @+1 {{only for load_scalar and store_scalar, not for pto.addptr}}
  %p = pto.inttoptr %a : i64 -> !pto.ptr<f32>
  %q = pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>
  return
}

// -----

!s = !pto.struct<f32>
func.func @f(%s: !s) {
  // expected-error @+1 {{takes a struct only from declare_struct}}
  %v = pto.struct_get %s[0] : !s -> f32
  return
}

// -----

func.func @f() {
  %s = pto.declare_struct -> !pto.struct<f32>
  // expected-error @+1 {{a field must be from 0 to 0, not 1}}
  %v = pto.struct_get %s[1] : !pto.struct<f32> -> f32
  return
}

// -----

!c = !pto.struct<f32>
func.func @f(%c: !c) {
  // expected-error @+1 {{cannot leave its scope}}
  %s = pto.declare_struct -> !c
  func.call @f(%s) : (!c) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 1 results, but yields 0 values}}
  %v = pto.fusion_region { pto.yield() : () -> () } : index
  return
}

// -----

!a = i32
!x = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%a: !a, %x: !x) attributes {pto.target_arch = "a5"} {
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2}(%a : i32) -> !pto.pipe
  // expected-error @+1 {{can split oddly only from the cube core, through global memory}}
  pto.tpush(%x, %p : !x, !pto.pipe) {split = 3}
  return
}

// -----

!g = !pto.tensor_view<8x8xf32>
!x = !pto.tile_buf<vec, 8x64xf32>
func.func @f(%g: !g, %x: !x) {
  %p = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2}(%g : !g) -> !pto.pipe
  // expected-error @+1 {{needs an odd valid extent for an odd split, not 8}}
  pto.tpush(%x, %p : !x, !pto.pipe) {split = 3}
  return
}

// -----

!g = !pto.tensor_view<8x8xf32>
func.func @f(%g: !g) {
  %p = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2}(%g : !g) -> !pto.pipe
  // expected-error @+1 {{can split only a tile oddly}}
  pto.talloc(%g, %p : !g, !pto.pipe) {split = 4}
  return
}

// -----

!g = !pto.tensor_view<8x8xf32>
!e = !pto.tensor_view<8x16xf32>
func.func @f(%g: !g, %e: !e) {
  %p = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2}(%g : !g) -> !pto.pipe
  // expected-error @+1 {{a size of the entry must be from 1 to 8, not 16}}
  pto.talloc(%e, %p : !e, !pto.pipe) {split = 0}
  return
}

// -----

func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // expected-error @+1 {{local_slot_num must be from 1 to 8, not 9}}
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 64, local_slot_num = 9}()
  return
}

// -----

func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // expected-error @+1 {{takes acc_push_epilogue only with dir_mask = 1}}
  pto.aic_initialize_pipe {dir_mask = 3, slot_size = 64, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = f32_f16, relu = no_relu>}()
  return
}

// -----

func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // expected-error @+1 {{cannot convert by qf322fp8_pre_scalar on a2a3}}
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 64, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = qf322fp8_pre_scalar, relu = no_relu>}()
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xf32>
!i = !pto.tile_buf<vec, 8x8xi32, valid=8x1>
func.func @f(%x: !x, %i: !i, %w: !pto.partition_tensor_view<64x64xf32>) {
  // expected-error @+1 {{idx must have at most 1 valid row on a2a3, not 8}}
  pto.mscatter ins(%x, %i : !x, !i) outs(%w : !pto.partition_tensor_view<64x64xf32>)
  return
}

// -----

!x = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!d = !pto.tile_buf<vec, 16x32xf16>
func.func @f(%x: !x, %d: !d) attributes {pto.target_arch = "a5"} {
  // expected-error @+1 {{cannot scale or convert in a dual mode}}
  pto.tmov ins(%x : !x) outs(%d : !d) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}
  return
}
