// RUN: pto-opt %s --pto-choose-tiles | FileCheck %s --check-prefixes=CHECK,CHIP
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-choose-tiles | FileCheck %s --check-prefixes=CHECK,CPU

// The narrow op takes as many rows as the wide one that feeds it.
// CHECK-LABEL: @family
// CHIP: sum {{.*}} array<i64: 8, 1024>
// CHIP: sqrt {{.*}} array<i64: 8, 1>
// CPU: sum {{.*}} array<i64: 16, 1024>
// CPU: sqrt {{.*}} array<i64: 16, 1>
func.func @family(%x: tensor<?x1024xf32>) -> tensor<?x1xf32> {
  %s = pto_tensor.sum %x axis 1 : tensor<?x1024xf32> -> tensor<?x1xf32>
  %r = pto_tensor.sqrt %s : tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// A tile has two axes, and is no larger than the tensor. The host chooses for itself.
// CHECK-LABEL: @given
// CHIP: exp {{.*}} array<i64: 4, 1, 40>
// CHIP: matmul {{.*}} array<i64: 32, 64, 32, 64, 16, 16>
// CPU: exp {{.*}} array<i64: 1, 64, 40>
// CPU: matmul {{.*}} array<i64: 64, 64, 40, 40, 64, 64>
func.func @given(%x: tensor<8x64x40xf32>) -> tensor<8x64x64xf32> {
  %e = pto_tensor.exp %x {tile = array<i64: 4, 2, 64>} : tensor<8x64x40xf32>
  %p = pto_tensor.matmul %e, %e {b_trans, tile = array<i64: 32, 128, 24, 48, 16, 16>}
      : tensor<8x64x40xf32>, tensor<8x64x40xf32> -> tensor<8x64x64xf32>
  return %p : tensor<8x64x64xf32>
}
