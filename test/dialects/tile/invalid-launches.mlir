// RUN: pto-opt %s --split-input-file --verify-diagnostics

!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{has no 'tadd' that takes and gives such values}}
  %r = pto_tile.apply "tadd"(%a) valid [%n, %n] : (!t) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t) {
  // expected-error @+1 {{wants 2 valid extents, not 0}}
  %r = pto_tile.apply "texp"(%a) : (!t) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %b: !pto_tile.tile<4x16xf32>, %n: index) {
  // expected-error @+1 {{tadd wants shapes that agree, not [8, 16] of f32 and [4, 16] of f32}}
  %r = pto_tile.apply "tadd"(%a, %b) valid [%n, %n] : (!t, !pto_tile.tile<4x16xf32>) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %b: !pto_tile.tile<8x16xf16>, %n: index) {
  // expected-error @+1 {{tadd wants one type of element}}
  %r = pto_tile.apply "tadd"(%a, %b) valid [%n, %n] : (!t, !pto_tile.tile<8x16xf16>) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{matmul wants [m, k] and [k, n]}}
  %r = pto_tile.apply "matmul"(%a, %a) valid [%n, %n] : (!t, !t) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{extract wants a part that fits the whole}}
  %r = pto_tile.apply "extract"(%a, %n, %n) valid [%n, %n] : (!t, index, index) -> !pto_tile.tile<9x16xf32>
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{reshape wants equal sizes}}
  %r = pto_tile.apply "reshape"(%a) valid [%n, %n] : (!t) -> !pto_tile.tile<8x16xf16>
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{names no memory space with 'attic'}}
  %r = pto_tile.apply "move"(%a) valid [%n, %n] {space = "attic"} : (!t) -> !t
  return
}

// -----
func.func @f(%x: memref<8xf32>, %n: index, %yes: i1) {
  // expected-error @+1 {{wants from 2 to 5 axes, not 1}}
  %w = pto_tile.window %x at %n sizes [%n] strides [%n] if %yes : memref<8xf32> -> memref<*xf32>
  return
}

// -----
func.func @f(%n: index) {
  // expected-error @+1 {{wants 3 arguments of its body, not 1}}
  %id = pto_tile.launch "f" blocks %n {
  ^bb0(%block: index):
  }
  return
}

// -----

func.func @f(%t: !pto_tile.tile<8x8xf32>, %n: index) {
  // expected-error @+1 {{expects 'pad' to be an integer from 1 to 3}}
  %0 = pto_tile.apply "fillpad"(%t) valid [%n, %n] {pad = 99} : (!pto_tile.tile<8x8xf32>) -> !pto_tile.tile<8x8xf32>
  return
}

// -----

func.func @f(%t: !pto_tile.tile<8x8xf32>, %out: memref<8x8xf32>, %n: index, %inside: i1) {
  %w = pto_tile.window %out at %n sizes [%n, %n] strides [%n, %n] if %inside : memref<8x8xf32> -> memref<*xf32>
  // expected-error @+1 {{expects 'atomic' to have no value}}
  pto_tile.perform "store"(%t, %w : !pto_tile.tile<8x8xf32>, memref<*xf32>) {atomic = false}
  return
}
