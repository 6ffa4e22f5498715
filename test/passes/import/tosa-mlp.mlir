// RUN: %lower-tosa %s -o %t.mlir
// RUN: %check-values %t.mlir --check --verify 1e-4
// RUN: pto-opt %t.mlir --canonicalize --linalg-generalize-named-ops --linalg-fuse-elementwise-ops -o %t.fused.mlir
// RUN: %check-values %t.fused.mlir --target a5

// The second layer's weights are constants.
// ARG x = normal(1, 37, 20)
// ARG w = normal(1, 20, 3) / 4
// ARG bias = normal(1, 1, 3)
// WANT 3 = 1 / (1 + np.exp(-(np.clip(x @ w + bias, 0, 2) @ np.array([[1, -2], [0.5, 3], [-1.5, 0.25]]) + [0.5, -1])))
// WANT 4 = (x @ w + bias).argmax(2)
func.func @mlp(%x: tensor<1x37x20xf32>, %w: tensor<1x20x3xf32>, %bias: tensor<1x1x3xf32>)
    -> (tensor<1x37x2xf32>, tensor<1x37xi32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w2 = "tosa.const"() <{values = dense<[[[1.0, -2.0], [0.5, 3.0], [-1.5, 0.25]]]> : tensor<1x3x2xf32>}>
      : () -> tensor<1x3x2xf32>
  %bias2 = "tosa.const"() <{values = dense_resource<bias2> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %0 = tosa.matmul %x, %w, %zero, %zero
      : (tensor<1x37x20xf32>, tensor<1x20x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x37x3xf32>
  %1 = tosa.add %0, %bias : (tensor<1x37x3xf32>, tensor<1x1x3xf32>) -> tensor<1x37x3xf32>
  %hidden = tosa.clamp %1 {min_val = 0.0 : f32, max_val = 2.0 : f32} : (tensor<1x37x3xf32>) -> tensor<1x37x3xf32>
  %2 = tosa.matmul %hidden, %w2, %zero, %zero
      : (tensor<1x37x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x37x2xf32>
  %3 = tosa.add %2, %bias2 : (tensor<1x37x2xf32>, tensor<1x1x2xf32>) -> tensor<1x37x2xf32>
  %y = tosa.sigmoid %3 : (tensor<1x37x2xf32>) -> tensor<1x37x2xf32>
  %best = tosa.argmax %1 {axis = 2 : i32} : (tensor<1x37x3xf32>) -> tensor<1x37xi32>
  return %y, %best : tensor<1x37x2xf32>, tensor<1x37xi32>
}

{-# dialect_resources: {builtin: {bias2: "0x040000000000003F000080BF"}} #-}
