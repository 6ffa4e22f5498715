// RUN: pto-opt %s --pto-decompose --pto-legalize-types | FileCheck %s

// CHECK-LABEL: @sigmoid
// CHECK: pto_tensor.cast %x {tile = array<i64: 2>} : tensor<4xf16> -> tensor<4xf32>
// CHECK-NEXT: pto_tensor.neg {{.*}} {tile = array<i64: 2>}
// CHECK-NEXT: pto_tensor.exp
// CHECK-NEXT: pto_tensor.add {{.*}}, %cst
// CHECK-NEXT: pto_tensor.div %cst,
// CHECK-NEXT: pto_tensor.cast {{.*}} -> tensor<4xf16>
func.func @sigmoid(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = pto_tensor.sigmoid %x {tile = array<i64: 2>} : tensor<4xf16>
  return %y : tensor<4xf16>
}

// CHECK-LABEL: @arithmetic
// CHECK: pto_tensor.mul {{.*}}, %s : tensor<4xf32>, f32
// CHECK: pto_tensor.mul {{.*}}, %s : tensor<4xf32>, f32
// CHECK: pto_tensor.add {{.*}} : tensor<4xf16>, f32
// CHECK: pto_tensor.sum {{.*}} axis 0 : tensor<4xf32>
func.func @arithmetic(%brain: tensor<4xbf16>, %half: tensor<4xf16>, %s: f32)
    -> (tensor<4xbf16>, tensor<1xf16>) {
  %a = pto_tensor.mul %brain, %s : tensor<4xbf16>, f32 -> tensor<4xbf16>
  %b = pto_tensor.mul %half, %s : tensor<4xf16>, f32 -> tensor<4xf16>
  %two = arith.constant 2.0 : f32
  %d = pto_tensor.add %b, %two : tensor<4xf16>, f32 -> tensor<4xf16>
  %c = pto_tensor.sum %d axis 0 : tensor<4xf16> -> tensor<1xf16>
  return %a, %c : tensor<4xbf16>, tensor<1xf16>
}

// CHECK-LABEL: @casts
// CHECK-NEXT: pto_tensor.cast %x mode "floor" : tensor<4xi32> -> tensor<4xf32>
// CHECK-NEXT: pto_tensor.cast {{.*}} mode "floor" : tensor<4xf32> -> tensor<4xbf16>
// CHECK-NEXT: return
func.func @casts(%x: tensor<4xi32>) -> tensor<4xbf16> {
  %same = pto_tensor.cast %x : tensor<4xi32> -> tensor<4xi32>
  %y = pto_tensor.cast %same mode "floor" : tensor<4xi32> -> tensor<4xbf16>
  return %y : tensor<4xbf16>
}
