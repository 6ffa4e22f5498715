// RUN: pto-opt %s --pto-simplify-tensors | FileCheck %s
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-simplify-tensors | FileCheck %s --check-prefix=CPU

!wide = tensor<4x8xf16>
!tall = tensor<8x4xf16>

// CHECK-LABEL: @nothing_changes
// CHECK-NEXT: return %x
func.func @nothing_changes(%x: !wide) -> !wide {
  %one = arith.constant 1.0 : f32
  %a = pto_tensor.copy %x : !wide
  %b = pto_tensor.transpose %a axes [0, 1] : !wide -> !tall
  %c = pto_tensor.transpose %b axes [1, 0] : !tall -> !wide
  %d = pto_tensor.reshape %c : !wide -> tensor<32xf16>
  %e = pto_tensor.reshape %d : tensor<32xf16> -> !wide
  %f = pto_tensor.cast %e : !wide -> tensor<4x8xf32>
  %g = pto_tensor.cast %f : tensor<4x8xf32> -> !wide
  %h = pto_tensor.mul %g, %one : !wide, f32 -> !wide
  %i = pto_tensor.slice %h : !wide -> !wide
  return %i : !wide
}

// CHECK-LABEL: @rounding_stays
// CHECK-COUNT-2: pto_tensor.cast
func.func @rounding_stays(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %narrow = pto_tensor.cast %x : tensor<4x8xf32> -> !wide
  %back = pto_tensor.cast %narrow : !wide -> tensor<4x8xf32>
  return %back : tensor<4x8xf32>
}

// CHECK-LABEL: @transposed_operands
// CHECK-NEXT: pto_tensor.matmul %x, %x {b_trans} :
func.func @transposed_operands(%x: !wide) -> tensor<4x4xf32> {
  %t = pto_tensor.transpose %x axes [0, 1] : !wide -> !tall
  %p = pto_tensor.matmul %t, %t {a_trans} : !tall, !tall -> tensor<4x4xf32>
  return %p : tensor<4x4xf32>
}

// CHECK-LABEL: @narrow_weights
// CHECK: pto_tensor.matmul %x, %w {b_trans} :
// CPU-LABEL: @narrow_weights
// CPU: pto_tensor.matmul %x, %stored {b_trans, mixed} :
func.func @narrow_weights(%x: tensor<2x8xf32>, %stored: !wide) -> tensor<2x4xf32> {
  %w = pto_tensor.cast %stored : !wide -> tensor<4x8xf32>
  %p = pto_tensor.matmul %x, %w {b_trans} : tensor<2x8xf32>, tensor<4x8xf32> -> tensor<2x4xf32>
  return %p : tensor<2x4xf32>
}
