// RUN: pto-opt %s --pto-resolve-conflicts | FileCheck %s

// CHECK-LABEL: @written_after_the_last_use
// CHECK-NOT: copy
func.func @written_after_the_last_use(%x: memref<4xf32>) {
  %v = pto_tensor.view %x : memref<4xf32> -> tensor<4xf32>
  %e = pto_tensor.exp %v : tensor<4xf32>
  pto_tensor.assemble %e into %x : tensor<4xf32>, memref<4xf32>
  return
}

// CHECK-LABEL: @shifted_through_a_slice_and_an_alias
// CHECK: %[[COPY:.*]] = pto_tensor.copy %v
// CHECK: pto_tensor.slice %[[COPY]]
func.func @shifted_through_a_slice_and_an_alias(%x: memref<4xf32>, %i: index) {
  %same = pto_tensor.alias %x : memref<4xf32> -> memref<4xf32>
  %v = pto_tensor.view %x : memref<4xf32> -> tensor<4xf32>
  %part = pto_tensor.slice %v : tensor<4xf32> -> tensor<3xf32>
  pto_tensor.assemble %part into %same[%i] : tensor<3xf32>, memref<4xf32>
  return
}

// CHECK-LABEL: @written_on_an_earlier_iteration
// CHECK: pto_tensor.copy %v
// CHECK: scf.for
func.func @written_on_an_earlier_iteration(%x: memref<4xf32>, %n: index) {
  %v = pto_tensor.view %x : memref<4xf32> -> tensor<4xf32>
  scf.for %i = %n to %n step %n {
    %e = pto_tensor.exp %v : tensor<4xf32>
    pto_tensor.assemble %e into %x : tensor<4xf32>, memref<4xf32>
  }
  return
}
