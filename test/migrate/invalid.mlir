// RUN: pto-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @turned_off
// CHECK: pto_tile.store
!t = !pto_tile.tile<8x8xf32>
func.func @turned_off(%out: memref<8x8xf32>, %n: index, %inside: i1) {
  %id = pto_tile.launch "f" blocks %n {
  ^bb0(%block: index, %blocks: index, %lane: index):
    %t = pto_tile.apply "empty"() valid [%n, %n] : () -> !t
    %w = pto_tile.window %out at %n sizes [%n, %n] strides [%n, %n] if %inside : memref<8x8xf32> -> memref<*xf32>
    pto_tile.perform "store"(%t, %w : !t, memref<*xf32>) {atomic = false}
  }
  return
}

// -----
!t = !pto_tile.tile<8x8xf32>
func.func @f(%n: index) {
  %id = pto_tile.launch "f" blocks %n {
  ^bb0(%block: index, %blocks: index, %lane: index):
    %t = pto_tile.apply "empty"() valid [%n, %n] : () -> !t
    // expected-error @+1 {{one of zero, max, min}}
    %0 = pto_tile.apply "fillpad"(%t) valid [%n, %n] {pad = 99} : (!t) -> !t
  }
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t, %n: index) {
  // expected-error @+1 {{has no 'load' that takes and gives such values}}
  %r = pto_tile.apply "load"(%a) valid [%n, %n] : (!t) -> !t
  return
}

// -----
!t = !pto_tile.tile<8x16xf32>
func.func @f(%a: !t) {
  // expected-error @+1 {{expects 2 valid extents, not 0}}
  %r = pto_tile.apply "texp"(%a) : (!t) -> !t
  return
}

// -----
func.func @f(%n: index) {
  // expected-error @+1 {{expects 3 arguments of its body, not 1}}
  %id = pto_tile.launch "f" blocks %n {
  ^bb0(%block: index):
  }
  return
}

// -----
func.func @f(%n: index) {
  // expected-error @+1 {{names @absent, which is not defined}}
  pto_exec.task @absent blocks %n
  return
}
