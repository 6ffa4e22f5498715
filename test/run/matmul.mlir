// RUN: %check-values

// ARG a = normal(2, 70, 45).astype(np.float16)
// ARG b = normal(1, 37, 70).astype(np.float16)
// ARG p = normal(5, 0)
// ARG q = normal(0, 3)
// WANT 4 = a.astype(float).swapaxes(1, 2) @ b.astype(float).swapaxes(1, 2)
// WANT 5 = np.zeros((5, 3))
func.func @products(%a: tensor<2x70x45xf16>, %b: tensor<1x37x70xf16>, %p: tensor<5x?xf32>,
                    %q: tensor<?x3xf32>) -> (tensor<2x45x37xf32>, tensor<5x3xbf16>) {
  %c = pto_tensor.matmul %a, %b {a_trans, b_trans, tile = array<i64: 16, 32, 16, 32, 16, 32>}
      : tensor<2x70x45xf16>, tensor<1x37x70xf16> -> tensor<2x45x37xf32>
  %nothing = pto_tensor.matmul %p, %q : tensor<5x?xf32>, tensor<?x3xf32> -> tensor<5x3xbf16>
  return %c, %nothing : tensor<2x45x37xf32>, tensor<5x3xbf16>
}
