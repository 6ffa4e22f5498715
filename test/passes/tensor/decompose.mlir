// RUN: pto-opt %s --pto-decompose | FileCheck %s

// A condition that was just compared is never stored.
// CHECK-LABEL: @select
// CHECK-NEXT: pto_tensor.choose %x "lt" %s, %s, %x {tile = array<i64: 2>}
// CHECK-NEXT: return
func.func @select(%x: tensor<4xf32>, %s: f32) -> tensor<4xf32> {
  %less = pto_tensor.compare %x "lt" %s : tensor<4xf32>, f32 -> tensor<4xi1>
  %y = pto_tensor.where %less, %s, %x {tile = array<i64: 2>}
      : tensor<4xi1>, f32, tensor<4xf32> -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @join
// CHECK: pto_tensor.declare : memref<6xi8>
// CHECK: pto_tensor.assemble %x into %{{.*}}[%c0]
// CHECK: pto_tensor.full %c0_i32 valid
// CHECK: pto_tensor.assemble %y into %{{.*}}[%c4]
// CHECK: pto_tensor.view
func.func @join(%x: tensor<4xi8>, %y: tensor<2xi8>) -> tensor<6xi8> {
  %z = pto_tensor.concat %x, %y axis 0 : tensor<4xi8>, tensor<2xi8> -> tensor<6xi8>
  return %z : tensor<6xi8>
}
