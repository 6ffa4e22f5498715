// RUN: %check-values %s --verify 1e-3
// RUN: not pto-run %s %t/x.npy --verify 0 2>&1 | FileCheck %s
// RUN: not pto-run %s %t/x.npy --verify loose 2>&1 | FileCheck %s --check-prefix=TOLERANCE
// RUN: %check-values %s --disable pto-fuse-grids,pto-chain-grids,pto-schedule --save %t/unfused
// RUN: FileCheck %s --check-prefix=UNFUSED < %t/unfused/ir/block.mlir
// RUN: not pto-run %s %t/x.npy --disable pto-partition 2>&1 | FileCheck %s --check-prefix=ESSENTIAL

// Splitting the sum rounds its parts.
// CHECK: error: the pass pto-expand-tiles changed {{[0-9]+}} of the 9 values of 'sum': [{{[0-9]}}, 0] is {{.*}}, and was
// TOLERANCE: error: --verify expects a tolerance such as 1e-3, not 'loose'
// UNFUSED-COUNT-3: pto_block.call
// ESSENTIAL: error: cannot disable 'pto-partition'; these passes can be: pto-simplify-tensors,

// ARG x = normal(9, 200)
// WANT 1 = (2 * -x.astype(float)).sum(1, keepdims=True)
func.func @f(%x: tensor<9x200xf32>) -> tensor<9x1xf32> {
  %n = pto_tensor.neg %x : tensor<9x200xf32>
  %twice = pto_tensor.add %n, %n : tensor<9x200xf32>, tensor<9x200xf32> -> tensor<9x200xf32>
  %sum = pto_tensor.sum %twice axis 1 {tile = array<i64: 4, 16>} : tensor<9x200xf32> -> tensor<9x1xf32>
  return %sum : tensor<9x1xf32>
}
