// RUN: %lower-tosa %s -o %t.mlir
// RUN: %check-values %t.mlir --check
// RUN: %check-values %t.mlir --target cpu --verify 1e-4
// RUN: pto-opt %t.mlir --pto-import-linalg | FileCheck %s --implicit-check-not=scf.if

// Two heads, and any number of sequences.
// ARG x = normal(3, 12, 16)
// ARG wq = normal(1, 16, 16) / 4
// ARG k = normal(6, 12, 8)
// ARG v = normal(6, 12, 8)
// WANT 4 = (lambda e: e / e.sum(-1, keepdims=True) @ v)(np.exp((x @ wq).reshape(3, 12, 2, 8).swapaxes(1, 2).reshape(6, 12, 8) @ k.swapaxes(1, 2) / 4))

// CHECK: pto_exec.result_sizes
// CHECK-COUNT-2: pto_tensor.matmul
// CHECK: pto_tensor.amax
// CHECK: pto_tensor.sum
// CHECK: pto_tensor.matmul
func.func @attention(%x: tensor<?x12x16xf32>, %wq: tensor<1x16x16xf32>, %k: tensor<?x12x8xf32>,
                     %v: tensor<?x12x8xf32>) -> tensor<?x12x8xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %as_rows = tosa.const_shape {values = dense<[1, -1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %as_heads = tosa.const_shape {values = dense<[-1, 12, 2, 8]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %as_batch = tosa.const_shape {values = dense<[-1, 12, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %rows = tosa.reshape %x, %as_rows : (tensor<?x12x16xf32>, !tosa.shape<3>) -> tensor<1x?x16xf32>
  %projected = tosa.matmul %rows, %wq, %zero, %zero
      : (tensor<1x?x16xf32>, tensor<1x16x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x16xf32>
  %split = tosa.reshape %projected, %as_heads : (tensor<1x?x16xf32>, !tosa.shape<4>) -> tensor<?x12x2x8xf32>
  %heads = tosa.transpose %split {perms = array<i32: 0, 2, 1, 3>} : (tensor<?x12x2x8xf32>) -> tensor<?x2x12x8xf32>
  %q = tosa.reshape %heads, %as_batch : (tensor<?x2x12x8xf32>, !tosa.shape<3>) -> tensor<?x12x8xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<?x12x8xf32>) -> tensor<?x8x12xf32>
  %products = tosa.matmul %q, %kt, %zero, %zero
      : (tensor<?x12x8xf32>, tensor<?x8x12xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x12x12xf32>
  %scores = tosa.mul %products, %scale, %shift
      : (tensor<?x12x12xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<?x12x12xf32>
  %top = tosa.reduce_max %scores {axis = 2 : i32} : (tensor<?x12x12xf32>) -> tensor<?x12x1xf32>
  %below = tosa.sub %scores, %top : (tensor<?x12x12xf32>, tensor<?x12x1xf32>) -> tensor<?x12x12xf32>
  %powers = tosa.exp %below : (tensor<?x12x12xf32>) -> tensor<?x12x12xf32>
  %total = tosa.reduce_sum %powers {axis = 2 : i32} : (tensor<?x12x12xf32>) -> tensor<?x12x1xf32>
  %share = tosa.reciprocal %total : (tensor<?x12x1xf32>) -> tensor<?x12x1xf32>
  %weights = tosa.mul %powers, %share, %shift
      : (tensor<?x12x12xf32>, tensor<?x12x1xf32>, tensor<1xi8>) -> tensor<?x12x12xf32>
  %out = tosa.matmul %weights, %v, %zero, %zero
      : (tensor<?x12x12xf32>, tensor<?x12x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x12x8xf32>
  return %out : tensor<?x12x8xf32>
}
