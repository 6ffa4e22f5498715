// RUN: pto-opt %s --pto-expand-composites | FileCheck %s

// Every part takes the whole's tile shape.
// CHECK-LABEL: @softmax
// CHECK-NEXT: %[[X:.*]] = pto_tensor.cast %x {tile = array<i64: 2, 8>}
// CHECK-NEXT: %[[TOP:.*]] = pto_tensor.amax %[[X]] axis 1 {tile = array<i64: 2, 8>}
// CHECK-NEXT: pto_tensor.sub %[[X]], %[[TOP]]
// CHECK-NEXT: pto_tensor.exp
// CHECK-NEXT: pto_tensor.sum
// CHECK-NEXT: pto_tensor.div
// CHECK-NEXT: pto_tensor.cast {{.*}} -> tensor<4x8xf16>
func.func @softmax(%x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %y = pto_tensor.softmax %x axis 1 {tile = array<i64: 2, 8>} : tensor<4x8xf16> -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}

// Values that nothing uses are not gathered.
// CHECK-LABEL: @positions
// CHECK-NEXT: pto_tensor.transpose %x axes [0, 1]
// CHECK-NEXT: pto_tensor.argsort {{.*}} descending first 2
// CHECK-NEXT: pto_tensor.transpose
// CHECK-NEXT: return
func.func @positions(%x: tensor<4x8xf32>) -> tensor<2x8xi32> {
  %v, %i = pto_tensor.topk %x {axis = 0, k = 2, largest}
      : (tensor<4x8xf32>) -> (tensor<2x8xf32>, tensor<2x8xi32>)
  return %i : tensor<2x8xi32>
}

// bf16 takes twice the room of the 8-bit floats that the tiles were meant for.
// CHECK-LABEL: @widened
// CHECK: pto_tensor.matmul {{.*}} {b_trans, tile = array<i64: 16, 16, 32, 64, 16, 16>} : tensor<4x256xbf16>
// CHECK-NEXT: pto_tensor.add
// CHECK-NEXT: pto_tensor.maximum
// CHECK-NEXT: pto_tensor.cast {{.*}} mode "rint" saturate
func.func @widened(%x: tensor<4x256xf8E5M2>, %bias: tensor<4xf32>) -> tensor<4x4xi8> {
  %y = pto_tensor.fused_matmul %x, %x bias %bias
      {b_trans, relu, cube_tile = array<i64: 16, 16, 64, 128, 16, 16>}
      : (tensor<4x256xf8E5M2>, tensor<4x256xf8E5M2>, tensor<4xf32>) -> tensor<4x4xi8>
  return %y : tensor<4x4xi8>
}

// The second part starts where the first one's valid elements end.
// CHECK-LABEL: @packed
// CHECK: %[[END:.*]] = pto_tensor.extent %x axis 0
// CHECK: pto_tensor.assemble %y into %{{.*}}[%{{.*}}]
// CHECK: pto_tensor.view
func.func @packed(%x: tensor<4xi8>, %y: tensor<2xi8>) -> tensor<6xi8> {
  %z = pto_tensor.packed_concat %x, %y {axis = 0} : (tensor<4xi8>, tensor<2xi8>) -> tensor<6xi8>
  return %z : tensor<6xi8>
}
