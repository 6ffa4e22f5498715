// RUN: %check-values

// ARG x = normal(2, 4, 9)
// ARG w = normal(6, 2, 3)
// ARG bias = normal(6)
// ARG n = np.arange(-20, 20, dtype=np.int32)
// WANT 4 = np.maximum(np.einsum("bgcot,gfct->bgfo", np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 0)]), 3, 2)[:, :, ::2].reshape(2, 2, 2, 4, 3), w.reshape(2, 3, 2, 3)).reshape(2, 6, 4) + bias[:, None], 0)
// WANT 5 = np.exp(x) / np.exp(x).sum(1, keepdims=True)
// WANT 6 = np.argsort(x, 2, kind="stable")[..., :3].astype(np.int32)
// WANT 7 = x.var((0, 2), ddof=1)
// WANT 8 = np.gcd(12, n)
// WANT 9 = np.array([0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]) % 2**23 / 2**23
func.func @composites(%x: tensor<2x4x9xf32>, %w: tensor<6x2x3xf32>, %bias: tensor<6xf32>,
                      %n: tensor<40xi32>)
    -> (tensor<2x6x4xf32>, tensor<2x4x9xf32>, tensor<2x4x3xi32>, tensor<4xf32>, tensor<40xi32>,
        tensor<4xf32>) {
  %conv = pto_tensor.conv %x, %w bias %bias
      {strides = array<i64: 2>, padding = array<i64: 1, 0>, dilations = array<i64: 1>, groups = 2, relu}
      : (tensor<2x4x9xf32>, tensor<6x2x3xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  %soft = pto_tensor.softmax %x axis 1 : tensor<2x4x9xf32> -> tensor<2x4x9xf32>
  %least, %at = pto_tensor.topk %x {axis = 2, k = 3}
      : (tensor<2x4x9xf32>) -> (tensor<2x4x3xf32>, tensor<2x4x3xi32>)
  %spread = pto_tensor.variance %x {axes = array<i64: 0, 2>, correction = 1}
      : (tensor<2x4x9xf32>) -> tensor<4xf32>
  %twelve = arith.constant 12 : i32
  %common = pto_tensor.gcd %twelve, %n : i32, tensor<40xi32> -> tensor<40xi32>
  // Philox's published answer for a key and a counter of 0.
  %drawn = pto_tensor.random {key = 0, counter = array<i64: 0, 0>} : () -> tensor<4xf32>
  return %conv, %soft, %at, %spread, %common, %drawn : tensor<2x6x4xf32>, tensor<2x4x9xf32>,
      tensor<2x4x3xi32>, tensor<4xf32>, tensor<40xi32>, tensor<4xf32>
}
