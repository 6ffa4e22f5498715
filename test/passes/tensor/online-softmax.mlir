// RUN: pto-opt %s --pto-expand-composites --pto-decompose --pto-online-softmax | FileCheck %s
!scores = tensor<3072x4096xf32>
!weights = tensor<3072x4096xf16>
!q = tensor<3072x64xf16>
!kv = tensor<4096x64xf16>

// The block on the diagonal has the mask. The loop over the columns before it has none.
// CHECK-LABEL: @causal
// CHECK: scf.for %[[ROW:.*]] = %c0{{.*}} step %c128
// CHECK:   pto_tensor.choose {{.*}} -> tensor<128x128xf32>
// CHECK:   %[[STATE:.*]]:3 = scf.for {{.*}} step %c1024
// CHECK-NOT: pto_tensor.choose
// CHECK:     scf.yield
// CHECK:   pto_tensor.div %[[STATE]]#2
// CHECK:   pto_tensor.assemble {{.*}}[%[[ROW]], %c0
func.func @causal(%q: !q, %k: !kv, %v: !kv) -> !q {
  %lowest = arith.constant 0xFF800000 : f32
  %s = pto_tensor.matmul %q, %k {b_trans} : !q, !kv -> !scores
  %cols = pto_tensor.iota : tensor<4096xi32>
  %count = pto_tensor.iota : tensor<3072xi32>
  %rows = pto_tensor.reshape %count : tensor<3072xi32> -> tensor<3072x1xi32>
  %m = pto_tensor.choose %cols "le" %rows, %s, %lowest
      : tensor<4096xi32>, tensor<3072x1xi32>, !scores, f32 -> !scores
  %p = pto_tensor.softmax %m axis 1 : !scores -> !scores
  %w = pto_tensor.cast %p : !scores -> !weights
  %o = pto_tensor.matmul %w, %v : !weights, !kv -> !q
  return %o : !q
}

// CHECK-LABEL: @weights_are_wanted
// CHECK-NOT: scf.for
func.func @weights_are_wanted(%q: !q, %k: !kv, %v: !kv) -> (!q, !weights) {
  %s = pto_tensor.matmul %q, %k {b_trans} : !q, !kv -> !scores
  %p = pto_tensor.softmax %s axis 1 : !scores -> !scores
  %w = pto_tensor.cast %p : !scores -> !weights
  %o = pto_tensor.matmul %w, %v : !weights, !kv -> !q
  return %o, %w : !q, !weights
}
