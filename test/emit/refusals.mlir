// RUN: not pto-translate --pto-to-cpp --split-input-file %s 2>&1 | FileCheck %s

!t = !pto.tile_buf<vec, 8x16xf32>
func.func @f() {
  // CHECK: :[[#@LINE+1]]:{{.*}} has no address; run pto-plan-memory first
  %t = pto.alloc_tile : !t
  pto.texp ins(%t : !t) outs(%t : !t)
  return
}

// -----

!t = !pto.tile_buf<vec, 8x16xf32>
func.func @f(%t: !t) {
  // CHECK: 'pto.tselc' has no C++ form
  pto.tselc ins(%t, %t, %t : !t, !t, !t) outs(%t : !t)
  return
}

// -----

!t = !pto.tile_buf<vec, 8x16xf32>
func.func @f(%t: !t, %d: !t, %i: !t) {
  // CHECK: 'pto.trem' has no tmp; run pto-add-scratch first
  pto.trem ins(%t, %i : !t, !t) outs(%d : !t)
  return
}

// -----

!t = !pto.tile_buf<vec, 8x16xf32>
func.func @f(%t: !t, %n: index, %c: i1) {
  // CHECK: gives a strided tile, which cannot be yielded, selected or passed to a function
  %p = pto.subview %t[%n, %n] sizes [8, 8] : !t -> <vec, 8x8xf32>
  %q = arith.select %c, %p, %p : !pto.tile_buf<vec, 8x8xf32>
  return
}

// -----

!t = !pto.tile_buf<vec, 8x16xf32>
func.func @f(%t: !t, %n: index) {
  %p = pto.subview %t[%n, %n] sizes [8, 8] : !t -> <vec, 8x8xf32>
  // CHECK: takes a strided tile, whose bytes are not one run
  %q = pto.treshape %p : <vec, 8x8xf32> -> <vec, 1x64xf32>
  return
}

// -----

!v = !pto.tensor_view<?x?xf32>
func.func @f(%p: !pto.ptr<f32>, %n: index, %c: i1) {
  %a = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n] : !v
  // CHECK: shares a variable with one of another rank or layout
  %b = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n] {layout = #pto.layout<dn>} : !v
  %either = arith.select %c, %a, %b : !v
  return
}

// -----

// CHECK: @f calls itself, directly or not
func.func @f() {
  call @g() : () -> ()
  return
}
func.func @g() {
  call @f() : () -> ()
  return
}

// -----

// CHECK: is an entry, and so cannot return a value
func.func @f(%n: i32) -> i32 attributes {pto.entry} { return %n : i32 }

// -----

// CHECK: has a value of type i128, which has no C++ form
func.func @f(%n: i128) { return }

// -----

// CHECK: has several blocks; use scf for control flow
func.func @f() {
  cf.br ^next
^next:
  return
}

// -----

func.func @f(%x: f32) {
  // CHECK: 'math.tanh' has no C++ form
  %y = math.tanh %x : f32
  return
}

// -----

func.func @f() {
  // CHECK: uses a memref; run pto-raise-memrefs first
  %m = memref.alloc() : memref<8xf32, #pto.address_space<vec>>
  return
}
