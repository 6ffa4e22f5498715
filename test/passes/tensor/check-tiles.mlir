// RUN: pto-opt %s --pto-check-tiles --pto-expand-tiles --split-input-file --verify-diagnostics \
// RUN: | FileCheck %s

!big = tensor<512x512xf32>
func.func @vector(%x: !big, %y: !big) -> !big {
  // expected-error @+1 {{with the tile shape [128, 512], add needs 524288 bytes of vector memory, but a2a3 has 196608; [32, 512] would fit}}
  %z = pto_tensor.add %x, %y {tile = array<i64: 128, 512>} : !big, !big -> !big
  return %z : !big
}

// -----

!big = tensor<512x512xf32>
func.func @cube(%x: !big) -> !big {
  // expected-error @+1 {{matmul needs 262144 bytes of acc memory, but a2a3 has 131072; m [256, 256], k [64, 256], n [128, 128] would fit}}
  %z = pto_tensor.matmul %x, %x {tile = array<i64: 256, 256, 64, 256, 256, 256>} : !big, !big -> !big
  return %z : !big
}

// -----

// The operand fits, but not beside the reduction's scratch.
// CHECK-LABEL: @scratch
// CHECK: pto_tile.task [%row, %rows] in %c512 by 32 {
func.func @scratch(%x: memref<512x512xf32>, %out: memref<512x1xf32>) {
  %v = pto_tensor.view %x : memref<512x512xf32> -> tensor<512x512xf32>
  %s = pto_tensor.sum %v axis 1 {tile = array<i64: 64, 512>} : tensor<512x512xf32> -> tensor<512x1xf32>
  pto_tensor.assemble %s into %out : tensor<512x1xf32>, memref<512x1xf32>
  return
}
