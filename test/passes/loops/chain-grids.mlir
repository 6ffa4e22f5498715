// RUN: pto-opt %s --pto-tensor-to-tile --pto-tile-to-block | FileCheck %s
!all = tensor<960x2x1024xf32>

// The sum has other tiles than the exponential, but both keep to their rows.
// CHECK-LABEL: pto_block.kernel @by_rows
// CHECK: pto_tile.task [%{{.*}}] in %c48 by 1
// CHECK: pto_tile.stage
// CHECK: pto_tile.exp
// CHECK: pto_tile.stage
// CHECK: pto_tile.sum
// CHECK-LABEL: func.func @by_rows
// CHECK: pto_block.call
// CHECK-NEXT: return
func.func @by_rows(%x: !all) -> tensor<960x1x1024xf32> {
  %a = pto_tensor.exp %x : !all
  %b = pto_tensor.sum %a axis 1 : !all -> tensor<960x1x1024xf32>
  return %b : tensor<960x1x1024xf32>
}

// This sum crosses the rows, and there is too much for one core.
// CHECK-NOT: pto_tile.stage
// CHECK-LABEL: func.func @across
// CHECK-COUNT-2: pto_block.call
func.func @across(%x: !all) -> tensor<1x2x1024xf32> {
  %a = pto_tensor.abs %x : !all
  %b = pto_tensor.sum %a axis 0 : !all -> tensor<1x2x1024xf32>
  return %b : tensor<1x2x1024xf32>
}
