// RUN: pto-opt %s --pto-tensor-to-tile --pto-assign-spaces | FileCheck %s --check-prefixes=CHECK,CHIP
// RUN: pto-opt %s --pto-tensor-to-tile=target=cpu --pto-assign-spaces | FileCheck %s --check-prefixes=CHECK,CPU

// One load serves as both operands.
// CHECK-LABEL: @square
// CHECK: pto_tile.accumulator {{.*}}<16x16xf32, acc>
// CHIP: %x_tile = pto_tile.load {{.*}}<16x16xf16, mat>
// CHIP-NEXT: %left = pto_tile.move %x_tile {{.*}}<16x16xf16, left>
// CHIP-NEXT: %right = pto_tile.move %x_tile {{.*}}<16x16xf16, right>
// CPU-NEXT: pto_tile.load {{.*}}<16x16xf32, left>
// CPU-NEXT: pto_tile.load {{.*}}<16x16xf32, right>
// CHECK: pto_tile.exp {{.*}}<16x16xf32, vec>
func.func @square(%x: tensor<16x16xf16>) -> tensor<16x16xf32> {
  %p = pto_tensor.matmul %x, %x : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf32>
  %e = pto_tensor.exp %p : tensor<16x16xf32>
  return %e : tensor<16x16xf32>
}

// CHECK-LABEL: @deep
// CPU: pto_tile.matmul {{.*}}<16x999xf32, left>
// CHIP: scf.for {{.*}} -> (!pto_tile.tile<16x16xf32, acc>)
// CHIP: pto_tile.extract {{.*}}<16x256xf32, mat> -> !pto_tile.tile<16x64xf32, left>
// CHIP: pto_tile.extract {{.*}}<256x16xf32, mat> -> !pto_tile.tile<64x16xf32, right>
func.func @deep(%x: tensor<16x999xf32>) -> tensor<16x16xf32> {
  %p = pto_tensor.matmul %x, %x {b_trans} : tensor<16x999xf32>, tensor<16x999xf32> -> tensor<16x16xf32>
  return %p : tensor<16x16xf32>
}
