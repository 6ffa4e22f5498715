// RUN: %check-values %s --check
// RUN: sed 's/inclusive(true)/inclusive(false)/' %s | not pto-opt --pto-import-linalg 2>&1 | FileCheck %s
// CHECK: 'tm_tensor.scan' cannot be imported: it must be an inclusive sum or product

// ARG x = normal(4, 6)
// ARG i = np.arange(24).reshape(4, 6) * 7 % 11
// ARG at = np.array([[3, 1], [0, 5], [3, 1]])
// WANT 3 = x.cumsum(1)
// WANT 4 = i.cumsum(0)
// WANT 5 = np.take_along_axis(i, np.argsort(-x, 0), 0)
// WANT 6 = x + np.bincount(at @ [6, 1], x[0, :3], 24).reshape(4, 6)
!F = tensor<4x6xf32>
!I = tensor<4x6xi64>
func.func @torch(%x: !F, %i: !I, %at: tensor<3x2xi64>) -> (!F, !I, !I, !F) {
  %last = tensor.empty() : tensor<4xf32>
  %sums:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : !F) outs(%x, %last : !F, tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tm_tensor.yield %c : f32
  } -> !F, tensor<4xf32>

  %total = tensor.empty() : tensor<6xi64>
  %counts:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%i : !I) outs(%i, %total : !I, tensor<6xi64>) {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %b, %a : i64
    tm_tensor.yield %c : i64
  } -> !I, tensor<6xi64>

  %sorted:2 = tm_tensor.sort dimension(0) outs(%x, %i : !F, !I) {
  ^bb0(%a: f32, %b: f32, %c: i64, %d: i64):
    %first = arith.cmpf oge, %a, %b : f32
    tm_tensor.yield %first : i1
  } -> !F, !I

  %some = tensor.extract_slice %x[0, 0] [1, 3] [1, 1] : !F to tensor<3xf32>
  %added = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(false)
      ins(%some, %at : tensor<3xf32>, tensor<3x2xi64>) outs(%x : !F) {
  ^bb0(%new: f32, %old: f32):
    %c = arith.addf %old, %new : f32
    tm_tensor.yield %c : f32
  } -> !F
  return %sums#0, %counts#0, %sorted#1, %added : !F, !I, !I, !F
}
