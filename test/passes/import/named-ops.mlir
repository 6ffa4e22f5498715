// RUN: %check-values %s --check

// Every size is dynamic but those of the windows.
// ARG a = normal(5, 7)
// ARG b = normal(6, 7)
// ARG c = normal(5, 6)
// ARG v = normal(7)
// ARG image = normal(2, 7, 8, 3)
// ARG filters = normal(2, 3, 3, 4)
// ARG bytes = np.arange(-60, 60, dtype=np.int8).reshape(3, 40)
// WANT 7 = c + a @ b.T
// WANT 8 = a @ v
// WANT 9 = (v @ v).reshape(1)
// WANT 10 = np.maximum(a.T, v[:, None])
// WANT 11 = np.exp(a) / np.exp(a).sum(0)
// WANT 12 = image.sum((1, 3))
// WANT 13 = sum(image[:, i:i + 5:2, 2 * j:2 * j + 4] @ filters[i, j] for i in range(2) for j in range(3))
// WANT 14 = image[:, :6].reshape(2, 3, 2, 4, 2, 3).max((2, 4))
// WANT 15 = bytes.astype(int) @ bytes.T
// WANT 16 = np.einsum("nhwc,abcf->fnhwa", image, filters[:, :1])
!M = tensor<?x?xf32>
!V = tensor<?xf32>
!T = tensor<?x?x?x?xf32>
#lhs = affine_map<(m, n, k) -> (m, k)>
#turned = affine_map<(m, n, k) -> (n, k)>
#out = affine_map<(m, n, k) -> (m, n)>
func.func @named(%a: !M, %b: !M, %c: !M, %v: !V, %image: !T, %filters: tensor<2x3x3x4xf32>,
                 %bytes: tensor<3x40xi8>)
    -> (!M, !V, tensor<f32>, !M, !M, !M, tensor<?x3x4x4xf32>, tensor<?x3x4x3xf32>, tensor<3x3xi32>,
        tensor<4x?x?x?x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %m = tensor.dim %a, %c0 : !M
  %k = tensor.dim %a, %c1 : !M
  %n = tensor.dim %image, %c0 : !T
  %h = tensor.dim %image, %c1 : !T
  %w = tensor.dim %image, %c2 : !T

  %product = linalg.matmul indexing_maps = [#lhs, #turned, #out] ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  %column = tensor.splat %zero[%m] : !V
  %applied = linalg.matvec ins(%a, %v : !M, !V) outs(%column : !V) -> !V
  %nothing = arith.constant dense<0.0> : tensor<f32>
  %dot = linalg.dot ins(%v, %v : !V, !V) outs(%nothing : tensor<f32>) -> tensor<f32>

  %room = tensor.empty(%k, %m) : !M
  %at = linalg.transpose ins(%a : !M) outs(%room : !M) permutation = [1, 0]
  %repeated = linalg.broadcast ins(%v : !V) outs(%room : !M) dimensions = [1]
  %larger = linalg.max ins(%at, %repeated : !M, !M) outs(%room : !M) -> !M
  %shares = linalg.softmax dimension(0) ins(%a : !M) outs(%a : !M) -> !M

  %zeros = tensor.splat %zero[%n, %w] : !M
  %sums = linalg.reduce { arith.addf } ins(%image : !T) outs(%zeros : !M) dimensions = [1, 3]

  %blank = tensor.splat %zero[%n] : tensor<?x3x4x4xf32>
  %convolved = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%image, %filters : !T, tensor<2x3x3x4xf32>) outs(%blank : tensor<?x3x4x4xf32>) -> tensor<?x3x4x4xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %floor = tensor.splat %lowest[%n] : tensor<?x3x4x3xf32>
  %pooled = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%image, %window : !T, tensor<2x2xf32>) outs(%floor : tensor<?x3x4x3xf32>) -> tensor<?x3x4x3xf32>

  %counts = arith.constant dense<0> : tensor<3x3xi32>
  %gram = linalg.matmul indexing_maps = [#lhs, #turned, #out]
      ins(%bytes, %bytes : tensor<3x40xi8>, tensor<3x40xi8>) outs(%counts : tensor<3x3xi32>) -> tensor<3x3xi32>

  %first = tensor.extract_slice %filters[0, 0, 0, 0] [2, 1, 3, 4] [1, 1, 1, 1] : tensor<2x3x3x4xf32> to tensor<2x3x4xf32>
  %wide = tensor.splat %zero[%n, %h, %w] : tensor<4x?x?x?x2xf32>
  %contracted = linalg.contract indexing_maps = [affine_map<(n, h, w, c, a, f) -> (n, h, w, c)>,
      affine_map<(n, h, w, c, a, f) -> (a, c, f)>, affine_map<(n, h, w, c, a, f) -> (f, n, h, w, a)>]
      ins(%image, %first : !T, tensor<2x3x4xf32>) outs(%wide : tensor<4x?x?x?x2xf32>) -> tensor<4x?x?x?x2xf32>

  return %product, %applied, %dot, %larger, %shares, %sums, %convolved, %pooled, %gram, %contracted
      : !M, !V, tensor<f32>, !M, !M, !M, tensor<?x3x4x4xf32>, tensor<?x3x4x3xf32>, tensor<3x3xi32>,
        tensor<4x?x?x?x2xf32>
}
