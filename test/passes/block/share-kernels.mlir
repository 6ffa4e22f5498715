// RUN: pto-opt %s --pto-tensor-to-tile --pto-assign-spaces --pto-partition --pto-share-kernels \
// RUN: | FileCheck %s

// The first two differ only in their buffers and names; the third, in a constant.
// CHECK: pto_block.kernel @f_a
// CHECK-NOT: pto_block.kernel @f_b
// CHECK: pto_block.kernel @f_c
// CHECK: pto_block.call @f_a reads(%x
// CHECK: pto_block.call @f_a reads(%a
// CHECK: pto_block.call @f_c reads(%b
func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %two = arith.constant 2.0 : f32
  %three = arith.constant 3.0 : f32
  %a = pto_tensor.mul %x, %two : tensor<64xf32>, f32 -> tensor<64xf32>
  %b = pto_tensor.mul %a, %two : tensor<64xf32>, f32 -> tensor<64xf32>
  %c = pto_tensor.mul %b, %three : tensor<64xf32>, f32 -> tensor<64xf32>
  return %c : tensor<64xf32>
}
