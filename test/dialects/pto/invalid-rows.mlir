// The rules that follow from the fields of a row.
// RUN: pto-opt %s --split-input-file --verify-diagnostics

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{takes ins(src0, src1) outs(dst), which these 2 operands do not fit}}
  pto.tadd ins(%a : !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %x: f32, %d: !a) {
  // expected-error @+1 {{src1 must be a tile, not f32}}
  pto.tadd ins(%a, %x : !a, f32) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{takes ins(src, scalar) outs(dst) or ins(scalar, src) outs(dst)}}
  pto.tdivs ins(%a, %a : !a, !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{which these 1 operands do not fit}}
  "pto.tadd"(%a) : (!a) -> ()
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{the number of results must be 0, not 1}}
  %r = "pto.texp"(%a, %a) : (!a, !a) -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{result must be an i64, not i32}}
  %r = "pto.get_block_idx"() : () -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{operands do not fit}}
  %r = "pto.alloc_tile"() {operandSegmentSizes = array<i32: 1, 0, 0>} : () -> !pto.tile_buf<vec, 8x8xf32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!b = !pto.tile_buf<vec, 8x8xi32>
func.func @f(%a: !a, %b: !b, %d: !a) {
  // expected-error @+1 {{src1 must hold f32 as src0 does, not i32}}
  pto.tadd ins(%a, %b : !a, !b) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x16xbf16>
func.func @f(%a: !a) {
  // expected-error @+1 {{src0 must hold i16, i32, f16 or f32 on a2a3, not bf16}}
  pto.tadd ins(%a, %a : !a, !a) outs(%a : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xi32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%a: !a) {
    // expected-error @+1 {{src must hold f16 or f32 on a5, not i32}}
    pto.texp ins(%a : !a) outs(%a : !a)
    return
  }
}

// -----

!a = !pto.tile_buf<mat, 8x8xf32>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must be in vec, not mat}}
  pto.texp ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32, blayout=col_major>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must have blayout=row_major, not col_major}}
  pto.texp ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 16x8xf32, slayout=row_major>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must have slayout=none_box, not row_major}}
  pto.tcolmax ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32, valid=5x8>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must have 8 valid rows as dst does, not 5}}
  pto.texp ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32, valid=?x3>
!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{src must have 8 valid columns as dst does, not 3}}
  pto.texp ins(%a : !a) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x16xf16, valid=8x8>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{is not an instruction of a2a3}}
  pto.tpack ins(%a : !a) outs(%d : !d)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be in a vector kernel or section}}
  pto.tfree_from_aic {split = 0}
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<mat, 8x8xf32>
func.func @f(%a: !a, %d: !d) {
  // expected-error @+1 {{has no way from vec to mat on a2a3}}
  pto.tmov ins(%a : !a) outs(%d : !d)
  return
}

// -----

!w = !pto.partition_tensor_view<8x8xf32>
!d = !pto.tile_buf<left, 8x8xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @f(%w: !w, %d: !d) {
    // expected-error @+1 {{has no way from global memory to left on a5}}
    pto.tload ins(%w : !w) outs(%d : !d)
    return
  }
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{has no attribute 'fast'}}
  pto.texp ins(%a : !a) outs(%d : !a) {fast}
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{rmode must be a #pto.round_mode}}
  pto.tcvt ins(%a {rmode = #pto<cmp eq>} : !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{isBinary must be true or false}}
  pto.tcolsum ins(%a {isBinary = "yes"} : !a) outs(%d : !a)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a, %d: !a) {
  // expected-error @+1 {{needs the attribute 'maskPattern'}}
  pto.tgather ins(%a : !a) outs(%d : !a)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{unknown pipe 'PIPE_X'; use PIPE_S, PIPE_V,}}
  pto.barrier <PIPE_X>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has no key 'splat'}}
  pto.tfree_from_aic {splat = 0}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{300 does not fit in 8 bits}}
  pto.tfree_from_aic {split = 300}
  return
}

// -----

// expected-error @+1 {{has no key ''}}
pto.tfree_from_aic {"" = 0}

// -----

// expected-error @+1 {{has no key 'split'}}
pto.tfree_from_aic {"split\00 and more" = 0}
