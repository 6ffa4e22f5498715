// RUN: pto-opt %s --pto-tensor-to-tile --pto-tile-to-block --verify-diagnostics | FileCheck %s
// RUN: %check-values

// ARG x = normal(61, 32)
// ARG y = filled(0, 61, 32)
// WANT 1 = np.exp(x) @ np.ones((32, 32))

// CHECK: pto_block.kernel @f_powers_x3 vector
// CHECK: by 24 {
// CHECK: scf.if
// CHECK-COUNT-3: pto_tile.exp
// CHECK-NEXT: pto_tile.store
// CHECK-NEXT: } else {
// CHECK: scf.for
// CHECK: pto_block.kernel @f_ones vector
// CHECK: pto_block.kernel @f_p_x2 cube
// CHECK-COUNT-3: pto_tile.matmul
func.func @f(%x: tensor<?x32xf32>, %y: memref<?x32xf32>) {
  %one = arith.constant 1.0 : f32
  // expected-warning @+1 {{the key 'typo' of vec_nbuffer_setting matches nothing; there are DEFAULT, func0_0, powers, func0_1}}
  %e = pto_tensor.exp %x {tile = array<i64: 8, 32>,
      pto.hints = {label = "powers", vec_nbuffer = {DEFAULT = 2, powers = 3, typo = 4}}}
      : tensor<?x32xf32>
  %ones = pto_tensor.full %one : f32 -> tensor<32x32xf32>
  %p = pto_tensor.matmul %e, %ones {tile = array<i64: 16, 16, 32, 32, 32, 32>,
      pto.hints = {cube_nbuffer = {func0_0 = 2}, cube_l1_reuse = {DEFAULT = 1}}}
      : tensor<?x32xf32>, tensor<32x32xf32> -> tensor<?x32xf32>
  pto_tensor.assemble %p into %y : tensor<?x32xf32>, memref<?x32xf32>
  return
}
