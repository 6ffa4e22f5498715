// RUN: pto-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %x :
func.func @identities(%x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %c0 = arith.constant 0 : index
  %a = pto_tensor.reshape %x : tensor<4x8xf16> -> tensor<4x8xf16>
  %b = pto_tensor.cast %a : tensor<4x8xf16> -> tensor<4x8xf16>
  %c = pto_tensor.bitcast %b : tensor<4x8xf16> -> tensor<4x8xf16>
  %d = pto_tensor.transpose %c axes [1, 1] : tensor<4x8xf16> -> tensor<4x8xf16>
  %e = pto_tensor.broadcast %d : tensor<4x8xf16> -> tensor<4x8xf16>
  %f = pto_tensor.concat %e axis 0 : tensor<4x8xf16> -> tensor<4x8xf16>
  %g = pto_tensor.slice %f[%c0, %c0] : tensor<4x8xf16> -> tensor<4x8xf16>
  return %g : tensor<4x8xf16>
}

// CHECK-LABEL: @pairs
// CHECK-NEXT: return %x :
func.func @pairs(%x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %a = pto_tensor.transpose %x axes [0, 1] : tensor<4x8xf16> -> tensor<8x4xf16>
  %b = pto_tensor.transpose %a axes [1, 0] : tensor<8x4xf16> -> tensor<4x8xf16>
  %c = pto_tensor.cast %b : tensor<4x8xf16> -> tensor<4x8xf32>
  %d = pto_tensor.cast %c : tensor<4x8xf32> -> tensor<4x8xf16>
  %e = pto_tensor.reshape %d : tensor<4x8xf16> -> tensor<32xf16>
  %f = pto_tensor.reshape %e : tensor<32xf16> -> tensor<4x8xf16>
  %g = pto_tensor.bitcast %f : tensor<4x8xf16> -> tensor<4x16xi8>
  %h = pto_tensor.bitcast %g : tensor<4x16xi8> -> tensor<4x8xf16>
  return %h : tensor<4x8xf16>
}

// Each of these keeps the type, and changes the elements or their valid extents.
// CHECK-LABEL: @kept
// CHECK-COUNT-7: pto_tensor.
func.func @kept(%x: tensor<4x4x4xf32>, %n: index) -> tensor<4x4x4xf32> {
  %a = pto_tensor.transpose %x axes [0, 1] : tensor<4x4x4xf32> -> tensor<4x4x4xf32>
  %b = pto_tensor.transpose %a axes [1, 2] : tensor<4x4x4xf32> -> tensor<4x4x4xf32>
  %c = pto_tensor.cast %b : tensor<4x4x4xf32> -> tensor<4x4x4xf16>
  %d = pto_tensor.cast %c : tensor<4x4x4xf16> -> tensor<4x4x4xf32>
  %e = pto_tensor.reshape %d valid [%n, %n, %n] : tensor<4x4x4xf32> -> tensor<4x4x4xf32>
  %f = pto_tensor.slice %e[%n, %n, %n] : tensor<4x4x4xf32> -> tensor<4x4x4xf32>
  %g = pto_tensor.broadcast %f valid [%n, %n, %n] : tensor<4x4x4xf32> -> tensor<4x4x4xf32>
  return %g : tensor<4x4x4xf32>
}
