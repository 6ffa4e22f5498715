// RUN: pto-opt %s --pto-set-target=target=a2a3 --pto-choose-tiles --pto-plan-l1-reuse | FileCheck %s

// CHECK-LABEL: @asked
// CHECK: pto_tensor.matmul {{.*}}keep_left = 3
func.func @asked(%a: tensor<64x100xf16>, %b: tensor<100x256xf16>) -> tensor<64x256xf32> {
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 32, 32, 32, 64, 32, 32>,
      pto.hints = {cube_l1_reuse = {DEFAULT = 3}}}
      : tensor<64x100xf16>, tensor<100x256xf16> -> tensor<64x256xf32>
  return %c : tensor<64x256xf32>
}

// Sharing an operand would leave cube cores idle.
// CHECK-LABEL: @few_tiles
// CHECK-NOT: keep_
func.func @few_tiles(%a: tensor<64x100xf16>, %b: tensor<100x256xf16>) -> tensor<64x256xf32> {
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 32, 32, 32, 64, 32, 32>}
      : tensor<64x100xf16>, tensor<100x256xf16> -> tensor<64x256xf32>
  return %c : tensor<64x256xf32>
}
