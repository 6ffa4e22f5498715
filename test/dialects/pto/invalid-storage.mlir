// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{needs valid_row, since the type leaves that extent open}}
  %t = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32, valid=?x8>
  return
}

// -----

func.func @f() {
  %c4 = arith.constant 4 : index
  // expected-error @+1 {{takes no valid_col, since the type fixes it at 8}}
  %t = pto.alloc_tile valid_col = %c4 : !pto.tile_buf<vec, 8x8xf32>
  return
}

// -----

func.func @f() {
  %c9 = arith.constant 9 : index
  // expected-error @+1 {{valid_row must be from 0 to 8, not 9}}
  %t = pto.alloc_tile valid_row = %c9 : !pto.tile_buf<vec, 8x8xf32, valid=?x8>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{gives a tile_buf, not a memref}}
  %t = pto.alloc_tile : memref<8x8xf32, #pto.address_space<vec>>
  return
}

// -----

!m = !pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=2>
func.func @f(%m: !m) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{slot must be from 0 to 1, not 2}}
  %t = pto.multi_tile_get %m[%c2] : !m -> !pto.tile_buf<vec, 8x8xf32>
  return
}

// -----

!m = !pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=2>
func.func @f(%m: !m) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{result must be !pto.tile_buf<loc=vec, dtype=f32}}
  %t = pto.multi_tile_get %m[%c0] : !m -> !pto.tile_buf<vec, 8x8xi32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{source must be a tile_buf with v_row=? and v_col=?}}
  pto.set_validshape %a, %c1, %c1 : !a
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  // expected-error @+1 {{row must be from 0 to 4, not 6}}
  %t = pto.subset %a[%c6, %c0] sizes [4, 8] : !a
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{a size must be from 1 to 8, not 9}}
  %t = pto.subset %a[%c0, %c0] sizes [4, 9] : !a
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{the number of sizes must be 2, not 1}}
  %t = pto.subset %a[%c0, %c0] sizes [4] : !a
  return
}

// -----

!a = !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  // expected-error @+1 {{row and its size must be multiples of 16}}
  %t = pto.subset %a[%c8, %c0] sizes [16, 16] : !a
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{result must have the space and the layout of source}}
  %t = pto.subview %a[%c0, %c0] sizes [4, 8] : !a -> !pto.tile_buf<mat, 4x8xf32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{the result's rows must be 4, not 2}}
  %t = pto.subview %a[%c0, %c0] sizes [4, 8] : !a -> !pto.tile_buf<vec, 2x8xf32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{the result's bytes must be 256, not 128}}
  %t = pto.treshape %a : !a -> !pto.tile_buf<vec, 4x8xf32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{result must be in vec, not mat}}
  %t = pto.treshape %a : !a -> !pto.tile_buf<mat, 8x8xf32>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{cannot add boxes or take them away}}
  %t = pto.treshape %a : !a -> !pto.tile_buf<vec, 8x8xf32, slayout=row_major>
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%a: !a) {
  // expected-error @+1 {{the result's bytes must be from 1 to 256, not 512}}
  %t = pto.bitcast %a : !a -> !pto.tile_buf<vec, 8x8xi64>
  return
}

// -----

!p = !pto.ptr<f32>
func.func @f(%p: !p) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{result must be !pto.ptr<f32>, not !pto.ptr<f16>}}
  %q = pto.addptr %p, %c1 : <f32> -> <f16>
  return
}

// -----

!p = !pto.ptr<f32>
func.func @f(%p: !p) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{shape and strides must have 2 entries each, not 1 and 2}}
  %v = pto.make_tensor_view %p, shape = [%c1], strides = [%c1, %c1] : !pto.tensor_view<?x?xf32>
  return
}

// -----

!p = !pto.ptr<f32>
func.func @f(%p: !p) {
  %c1 = arith.constant 1 : index
  %cm1 = arith.constant -1 : index
  // expected-error @+1 {{a size must be at least 0, not -1}}
  %v = pto.make_tensor_view %p, shape = [%cm1], strides = [%c1] : !pto.tensor_view<?xf32>
  return
}

// -----

!v = !pto.tensor_view<?xf32>
func.func @f(%v: !v) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{source must hold f16 as result does, not f32}}
  %w = pto.partition_view %v, offsets = [%c0], sizes = [%c1] : !v -> !pto.partition_tensor_view<1xf16>
  return
}

// -----

!v = !pto.tensor_view<?xf32>
func.func @f(%v: !v) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{a size of the result must be 1, not 2}}
  %w = pto.partition_view %v, offsets = [%c0], sizes = [%c1] : !v -> !pto.partition_tensor_view<2xf32>
  return
}

// -----

!v = !pto.tensor_view<?xf32>
func.func @f(%v: !v) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{dim must be from 0 to 0, not 1}}
  %n = pto.get_tensor_view_dim %v, %c1 : !v -> index
  return
}

// -----

!p = !pto.ptr<f32>
func.func @f(%p: !p) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{ptr must hold i32 as result does, not f32}}
  %x = pto.load_scalar %p[%c0] : !p -> i32
  return
}

// -----

!p = !pto.ptr<f32>
func.func @f(%x: i32, %p: !p) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{value must hold f32 as ptr does, not i32}}
  pto.store_scalar %x, %p[%c0] : !p, i32
  return
}

// -----

!d = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%x: f32, %d: !d) {
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{offset must be from 0 to 63, not 64}}
  pto.tsetval ins(%c64, %x : index, f32) outs(%d : !d)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{an array has static, positive sizes, not [?]}}
  %a = pto.declare_local_array -> !pto.local_array<?xi32>
  return
}

// -----

!a = !pto.eventid_array<2>
func.func @f(%a: !a) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{index must be from 0 to 1, not 2}}
  %e = pto.eventid_array_get %a[%c2] : !a
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{format may have one conversion, which must be for an integer}}
  pto.print ins("%s", %x : i32)
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{format may have one conversion, which must be for a float}}
  pto.print ins("%f %f", %x : f32)
  return
}

// -----

func.func @f(%t: !pto.tile_buf<vec, 8x16xf32>, %n: index) {
  // expected-error @+1 {{sizes must be a list of integers}}
  %p = pto.subview %t[%n, %n] sizes [-9223372036854775808, 8] : <vec, 8x16xf32> -> <vec, 8x8xf32>
  return
}
