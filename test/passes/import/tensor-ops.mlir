// RUN: %check-values %s --check

// ARG x = normal(6, 8)
// ARG rows = np.array([4, 0, 5], np.int64)
// ARG gain = np.array(3, np.float32)
// ARG n = 2
// WANT 4 = x[1:1 + n, 1::2]
// WANT 5 = np.pad(x, ((1, n), (0, 3)), constant_values=gain)
// WANT 6 = np.concatenate([x, x[:n]])
// WANT 7 = x.reshape(n, -1)
// WANT 8 = np.concatenate([x[:2], [x[3, 1] * x[0]], x[3:]])
// WANT 9 = np.tril(x[rows])
// WANT 10 = x * 2**n
// WANT 11 = np.where([True, False] * 4, x[0], -x[0])
!M = tensor<?x8xf32>
func.func @parts(%x: !M, %rows: tensor<3xi64>, %gain: tensor<f32>, %n: index)
    -> (tensor<?x4xf32>, tensor<?x11xf32>, !M, tensor<?x?xf32>, !M, tensor<3x8xf32>, !M, tensor<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : !M
  %strided = tensor.extract_slice %x[1, 1] [%n, 4] [1, 2] : !M to tensor<?x4xf32>

  %filler = tensor.extract %gain[] : tensor<f32>
  %padded = tensor.pad %x low[1, 0] high[%n, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %filler : f32
  } : !M to tensor<?x11xf32>

  %head = tensor.extract_slice %x[0, 0] [%n, 8] [1, 1] : !M to !M
  %joined = tensor.concat dim(0) %x, %head : (!M, !M) -> !M

  %each = affine.apply affine_map<(m)[n] -> ((m * 8) floordiv n)>(%m)[%n]
  %shape = tensor.from_elements %n, %each : tensor<2xindex>
  %reshaped = tensor.reshape %x(%shape) : (!M, tensor<2xindex>) -> tensor<?x?xf32>

  %row = tensor.extract_slice %x[0, 0] [1, 8] [1, 1] : !M to tensor<8xf32>
  %one = tensor.extract %x[%c3, %c1] : !M
  %factor = tensor.splat %one : tensor<8xf32>
  %scaled = arith.mulf %row, %factor : tensor<8xf32>
  %changed = tensor.insert_slice %scaled into %x[2, 0] [1, 8] [1, 1] : tensor<8xf32> into !M

  %room = tensor.empty() : tensor<3x8xf32>
  %masked = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<3xi64>) outs(%room : tensor<3x8xf32>) {
  ^bb0(%wanted: i64, %out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %at = arith.index_cast %wanted : i64 to index
    %found = tensor.extract %x[%at, %j] : !M
    %lower = arith.cmpi sle, %j, %i : index
    %kept = arith.select %lower, %found, %zero : f32
    linalg.yield %kept : f32
  } -> tensor<3x8xf32>

  %doubled = scf.for %iteration = %c0 to %n step %c1 iter_args(%now = %x) -> !M {
    %next = arith.addf %now, %now : !M
    scf.yield %next : !M
  }

  %even = arith.constant dense<[true, false, true, false, true, false, true, false]> : tensor<8xi1>
  %negated = arith.negf %row : tensor<8xf32>
  %signed = arith.select %even, %row, %negated : tensor<8xi1>, tensor<8xf32>

  return %strided, %padded, %joined, %reshaped, %changed, %masked, %doubled, %signed
      : tensor<?x4xf32>, tensor<?x11xf32>, !M, tensor<?x?xf32>, !M, tensor<3x8xf32>, !M, tensor<8xf32>
}
