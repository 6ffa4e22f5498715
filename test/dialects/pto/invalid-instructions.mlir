// RUN: pto-opt %s --split-input-file --verify-diagnostics

!w = !pto.partition_tensor_view<8x8xf16>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%w: !w, %d: !d) {
  // expected-error @+1 {{the bytes of an element of dst must be 2, not 4}}
  pto.tload ins(%w : !w) outs(%d : !d)
  return
}

// -----

!w = !pto.partition_tensor_view<8x8xi32>
!d = !pto.tile_buf<left, 8x8xf32>
module attributes {pto.target_arch = "cpu"} {
  func.func @f(%w: !w, %d: !d) {
    // expected-error @+1 {{src must hold f16, bf16 or f32 on cpu, not i32}}
    pto.tload ins(%w : !w) outs(%d : !d)
    return
  }
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!w = !pto.partition_tensor_view<8x16xf32>
func.func @f(%a: !a, %w: !w) {
  // expected-error @+1 {{the number of elements of dst must be 64, not 128}}
  pto.tstore ins(%a : !a) outs(%w : !w)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!w = !pto.partition_tensor_view<8x8xf32>
func.func @f(%a: !a, %w: !w) {
  // expected-error @+1 {{reluPreMode needs src in acc, not vec}}
  pto.tstore ins(%a : !a) outs(%w : !w) {reluPreMode = #pto<relu_pre_mode normal_relu>}
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!w = !pto.partition_tensor_view<16x16xi8>
func.func @f(%a: !a, %w: !w) {
  // expected-error @+1 {{dst must hold i32, f16, bf16 or f32 on a2a3, not i8}}
  pto.tstore ins(%a : !a) outs(%w : !w)
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!w = !pto.partition_tensor_view<16x16xf16>
func.func @f(%a: !a, %q: i64, %w: !w) {
  // expected-error @+1 {{dst must hold i8 or u8 on a2a3, not f16}}
  pto.tstore ins(%a, %q : !a, i64) outs(%w : !w)
  return
}

// -----

!a = !pto.tile_buf<mat, 32x16xf16>
!l = !pto.tile_buf<left, 16x16xf16>
func.func @f(%a: !a, %l: !l) {
  // expected-error @+1 {{the rows of dst must be 32, not 16}}
  pto.tmov ins(%a : !a) outs(%l : !l)
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!d = !pto.tile_buf<mat, 16x16xf16>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{accToVecMode needs dst in vec, not mat}}
  pto.tmov ins(%a : !a) outs(%d : !d) {accToVecMode = #pto.acc_to_vec_mode<single_mode_vec0>}
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %q: i64, %d: !d) {
  // expected-error @+1 {{cannot scale or convert in a dual mode}}
  pto.tmov ins(%a, %q : !a, i64) outs(%d : !d) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!s = !pto.tile_buf<scaling, 1x16xi64>
!d = !pto.tile_buf<mat, 16x16xf16>
func.func @f(%a: !a, %s: !s, %q: i64, %d: !d) {
  // expected-error @+1 {{takes fp or preQuantScalar, not both}}
  pto.tmov ins(%a, %s, %q : !a, !s, i64) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<mat, 32x16xf16>
!l = !pto.tile_buf<left, 16x16xf16>
func.func @f(%a: !a, %l: !l) {
  %c0 = arith.constant 0 : index
  %c17 = arith.constant 17 : index
  // expected-error @+1 {{indexRow must be from 0 to 16, not 17}}
  pto.textract ins(%a, %c17, %c0 : !a, index, index) outs(%l : !l)
  return
}

// -----

!a = !pto.tile_buf<mat, 8x16xf16>
!l = !pto.tile_buf<left, 16x16xf16>
func.func @f(%a: !a, %l: !l) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{the part's rows must be from 0 to 8, not 16}}
  pto.textract ins(%a, %c0, %c0 : !a, index, index) outs(%l : !l)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32, blayout=col_major>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{within vec needs blayout=row_major and slayout=none_box}}
  pto.textract ins(%a, %c0, %c0 : !a, index, index) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<acc, 16x16xf32>
!d = !pto.tile_buf<mat, 16x16xf32>
func.func @f(%a: !a, %d: !d) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{dst must hold f16 or bf16 on a2a3, not f32}}
  pto.tinsert ins(%a, %c0, %c0 : !a, index, index) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 16x8xf32>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{the valid rows of src must be from 0 to 8, not 16}}
  pto.ttrans ins(%a, %a : !a, !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32, blayout=col_major>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must be row-major on a2a3}}
  pto.ttrans ins(%a, %a : !a, !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{dst needs a pad value}}
  pto.tfillpad ins(%a : !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x16xf32, pad=1>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{the cols of dst must be from 8 to 8, not 16}}
  pto.tfillpad_inplace ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{the sources' valid columns together must be from 0 to 8, not 16}}
  pto.tconcat ins(%a, %a : !a, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%a: !a, %d: !a) {
    // expected-error @+1 {{is not an instruction of a5}}
    pto.tpack ins(%a : !a) outs(%d : !a)
    return
  }
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 32x16xf16>
!d = !pto.tile_buf<acc, 16x16xf32>
func.func @f(%l: !l, %r: !r, %d: !d) {
  // expected-error @+1 {{the rows of rhs must be 16, not 32}}
  pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
  return
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf32>
!d = !pto.tile_buf<acc, 16x16xf32>
func.func @f(%l: !l, %r: !r, %d: !d) {
  // expected-error @+1 {{rhs must hold f16 on a2a3, not f32}}
  pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
  return
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf16>
!d = !pto.tile_buf<acc, 16x16xi32>
func.func @f(%l: !l, %r: !r, %d: !d) {
  // expected-error @+1 {{dst must hold f32 on a2a3, not i32}}
  pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
  return
}

// -----

!l = !pto.tile_buf<left, 16x4096xf16>
!r = !pto.tile_buf<right, 4096x16xf16>
!d = !pto.tile_buf<acc, 16x16xf32>
func.func @f(%l: !l, %r: !r, %d: !d) {
  // expected-error @+1 {{lhs must have at most 4095 valid columns on a2a3, not 4096}}
  pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
  return
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf16>
!d = !pto.tile_buf<acc, 16x16xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%l: !l, %r: !r, %d: !d) {
    // expected-error @+1 {{lhs must be column-major, in row-major boxes, on a5}}
    pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
    return
  }
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf16, valid=9x16>
!d = !pto.tile_buf<acc, 16x16xf32>
module attributes {pto.target_arch = "cpu"} {
  func.func @f(%l: !l, %r: !r, %d: !d) {
    // expected-error @+1 {{the valid rows of rhs must be 16, not 9}}
    pto.tmatmul ins(%l, %r : !l, !r) outs(%d : !d)
    return
  }
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf16>
!b = !pto.tile_buf<bias, 2x16xf32>
!d = !pto.tile_buf<acc, 16x16xf32>
func.func @f(%l: !l, %r: !r, %b: !b, %d: !d) {
  // expected-error @+1 {{the rows of bias must be 1, not 2}}
  pto.tmatmul.bias ins(%l, %r, %b : !l, !r, !b) outs(%d : !d)
  return
}

// -----

!l = !pto.tile_buf<left, 16x16xf16>
!r = !pto.tile_buf<right, 16x16xf16>
!d = !pto.tile_buf<acc, 16x16xf32>
func.func @f(%l: !l, %r: !r, %d: !d) {
  // expected-error @+1 {{the valid rows of lhs must be 1, not 16}}
  pto.tgemv ins(%l, %r : !l, !r) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x16xf16, valid=8x8>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{the cols of dst must be 8, not 16}}
  pto.tcvt ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x16xf16, valid=8x8>
func.func @f(%a: !a, %x: f32, %d: !d) {
  // expected-error @+1 {{dst must hold f32 as src does, not f16}}
  pto.taxpy ins(%a, %x : !a, f32) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x8xf32, valid=4x8>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{a source's valid rows must be from 0 to 4, not 8}}
  pto.tpartadd ins(%a, %a : !a, !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x32xi8>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{takes an offset with INT8_ASYM, and only then}}
  pto.tquant ins(%a, %a : !a, !a) outs(%d : !d) {quant_type = #pto<quant_type INT8_ASYM>}
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{src must hold i8 or i16 on a2a3, not f32}}
  pto.tdequant ins(%a, %a, %a : !a, !a, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{the valid columns of dst must be 1, not 8}}
  pto.trowsum ins(%a, %a : !a, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{dst must hold i32 or u32 on a2a3, not f32}}
  pto.trowargmax ins(%a, %a : !a, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x8xi32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{the valid rows of dst must be 1, not 8}}
  pto.tcolargmax ins(%a, %a : !a, !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!i = !pto.tile_buf<vec, 8x16xi16>
func.func @f(%a: !a, %i: !i, %d: !a) {
  // expected-error @+1 {{indices must hold i32 or u32 on a2a3, not i16}}
  pto.tgather ins(%a, %i, %i : !a, !i, !i) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x8xi32>
func.func @f(%a: !a, %x: f32, %d: !d) {
  // expected-error @+1 {{cmpMode must be eq or gt}}
  pto.tgather ins(%a, %x, %a : !a, f32, !a) outs(%d, %d : !d, !d) {cmpMode = #pto<cmp lt>}
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{applies a pattern along "row" or "col", not "down"}}
  pto.tgather ins(%a, {maskPattern = #pto.mask_pattern<P0101>} : !a, "down") outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!i = !pto.tile_buf<vec, 8x16xi16>
func.func @f(%a: !a, %i: !i, %d: !a) {
  // expected-error @+1 {{indexes must hold i32 or u32 on a2a3, not i16}}
  pto.tscatter ins(%a, %i : !a, !i) outs(%d : !a)
  return
}

// -----

!w = !pto.partition_tensor_view<8x8xf32>
!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%w: !w, %a: !a, %d: !a) {
  // expected-error @+1 {{idx must hold i32 or u32 on a2a3, not f32}}
  pto.mgather ins(%w, %a : !w, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  %c100 = arith.constant 100 : index
  // expected-error @+1 {{blockLen must be a positive multiple of 64, not 100}}
  pto.tmrgsort ins(%a, %c100 : !a, index) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x16xui16>
!i = !pto.tile_buf<vec, 8x32xui8>
!d = !pto.tile_buf<vec, 8x8xui32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%a: !a, %i: !i, %d: !d) {
    // expected-error @+1 {{the cols of dst must be at least 256, not 8}}
    pto.thistogram ins(%a, %i : !a, !i) outs(%d : !d)
    return
  }
}

// -----

!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%n: i32, %d: !d) {
  // expected-error @+1 {{upperOrLower must be from 0 to 1, not 2}}
  pto.ttri ins(%n {upperOrLower = 2} : i32) outs(%d : !d)
  return
}

// -----

!d = !pto.tile_buf<vec, 8x8xi32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%n: i32, %d: !d) {
    // expected-error @+1 {{rounds must be 7 or 10, not 8}}
    pto.trandom ins(%n, %n, %n, %n, %n, %n {rounds = 8} : i32, i32, i32, i32, i32, i32) outs(%d : !d)
    return
  }
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!c = !pto.tile_buf<vec, 8x1xf32, valid=4x1, blayout=col_major>
func.func @f(%a: !a, %c: !c) {
  // expected-error @+1 {{the valid rows of src1 must be at least 8, not 4}}
  pto.trowexpandmul ins(%a, %c : !a, !c) outs(%a : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!c = !pto.tile_buf<vec, 8x8xf32, blayout=col_major>
func.func @f(%a: !a, %c: !c) {
  // expected-error @+1 {{needs one blayout for all its tiles}}
  pto.tpartadd ins(%a, %c : !a, !c) outs(%a : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 16x32xf16>
!d = !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%a: !a, %d: !d) {
    %c0 = arith.constant 0 : index
    // expected-error @+1 {{must have the boxed layout of dst}}
    pto.tinsert ins(%a, %c0, %c0 : !a, index, index) outs(%d : !d)
    return
  }
}
