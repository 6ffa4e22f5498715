// RUN: pto-opt %s --pto-guard-extents --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @unequal_tails
// CHECK-NOT: lossless
// CHECK: require {{.*}} "this would lose data: operands with {} and {} valid elements on axis 0
// CHECK: require {{.*}} "this would lose data: {} elements from {} on do not fit on axis 0
// CHECK: pto_tensor.assemble
func.func @unequal_tails(%x: memref<?x8xf32>, %y: memref<?x8xf32>, %out: memref<?x8xf32>)
    attributes {pto_tensor.lossless} {
  %c0 = arith.constant 0 : index
  %a = pto_tensor.view %x[%c0, %c0] : memref<?x8xf32> -> tensor<4x8xf32>
  %b = pto_tensor.view %y[%c0, %c0] : memref<?x8xf32> -> tensor<4x8xf32>
  %sum = pto_tensor.add %a, %b : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  pto_tensor.assemble %sum into %out[%c0, %c0] : tensor<4x8xf32>, memref<?x8xf32>
  return
}

// Without the mark, a store is cut at the buffer's end.
// CHECK-LABEL: @unmarked
// CHECK-NOT: require
func.func @unmarked(%x: memref<?x8xf32>, %out: memref<?x8xf32>) {
  %c0 = arith.constant 0 : index
  %a = pto_tensor.view %x[%c0, %c0] : memref<?x8xf32> -> tensor<4x8xf32>
  pto_tensor.assemble %a into %out[%c0, %c0] : tensor<4x8xf32>, memref<?x8xf32>
  return
}
