// RUN: pto-opt %s --pto-name-groups | FileCheck %s

!m = tensor<4x4xf32>
func.func @f(%x: !m, %n: index) {
  // CHECK: pto.hints = {label = "first", order = 0 : i64, root = 0 : i64}
  %a = pto_tensor.matmul %x, %x {pto.hints = {label = "first"}} : !m, !m -> !m
  // CHECK: pto.hints = {order = 1 : i64, root = 0 : i64}
  %b = pto_tensor.matmul %a, %x {b_trans} : !m, !m -> !m
  // CHECK: pto.hints = {order = 0 : i64, root = 0 : i64}
  %c = pto_tensor.matmul %b, %x : !m, !m -> !m
  scf.for %i = %n to %n step %n {
    // CHECK: pto.hints = {root = 1 : i64}
    %d = pto_tensor.exp %c : !m
  }
  return
}
