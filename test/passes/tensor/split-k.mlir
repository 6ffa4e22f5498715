// RUN: pto-opt %s --pto-tensor-to-tile | FileCheck %s
// RUN: %check-values

// ARG a = normal(20, 300)
// ARG b = normal(300, 24)
// WANT 2 = a.astype(float) @ b

// CHECK: %partial = pto_exec.alloc : memref<5x20x24xf32>
// CHECK: pto_tile.task [%batch, %batches] in %c5 by 1
// CHECK:   pto_tile.matmul
// CHECK:   pto_tile.store {{.*}} into %partial[%batch,
// CHECK: pto_tile.sum
func.func @split(%a: tensor<20x300xf32>, %b: tensor<300x24xf32>) -> tensor<20x24xf16> {
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 32, 32, 32, 64, 32, 32>, pto.hints = {split_k}}
      : tensor<20x300xf32>, tensor<300x24xf32> -> tensor<20x24xf16>
  return %c : tensor<20x24xf16>
}
