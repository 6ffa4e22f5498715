// RUN: pto-opt %s --pto-tensor-to-tile --pto-fuse-grids --pto-merge-scopes --verify-diagnostics \
// RUN: | FileCheck %s

!rows = tensor<64x256xf32>
!column = tensor<64x1xf32>

// The rows are split, so only the scope puts these in one block; the columns become a loop.
// CHECK-LABEL: @forced
// CHECK: pto_tile.task [%row, %rows] in %c64 by 8 attributes
// CHECK: pto_tile.sum
// CHECK-NOT: pto_tile.task
// CHECK: scf.for %col
// CHECK: pto_tile.div
func.func @forced(%x: !rows) -> !rows {
  %s = pto_tensor.sum %x axis 1 {tile = array<i64: 8, 64>, pto.hints = {scope = 1}} : !rows -> !column
  %y = pto_tensor.div %x, %s {tile = array<i64: 8, 64>, pto.hints = {scope = 1}} : !rows, !column -> !rows
  return %y : !rows
}

// CHECK-LABEL: @boundaries
// CHECK: pto_tile.exp
// CHECK: pto_tile.task
// CHECK: pto_tile.neg
// CHECK-NEXT: pto_tile.sqrt
func.func @boundaries(%x: !rows) -> !rows {
  %a = pto_tensor.exp %x {pto.hints = {scope = 1}} : !rows
  %b = pto_tensor.neg %a {pto.hints = {scope = 2, scope_cross}} : !rows
  %c = pto_tensor.sqrt %b : !rows
  return %c : !rows
}

// CHECK-LABEL: @side_by_side
// CHECK: pto_tile.exp
// CHECK-NOT: pto_tile.task
// CHECK: pto_tile.neg
func.func @side_by_side(%x: !rows, %y: !rows) -> (!rows, !rows) {
  %a = pto_tensor.exp %x {pto.hints = {scope = 1, scope_parallel}} : !rows
  %b = pto_tensor.neg %y {pto.hints = {scope = 1, scope_parallel}} : !rows
  return %a, %b : !rows, !rows
}

func.func @reshaped(%x: !rows) -> tensor<16384xf32> {
  // expected-warning @+1 {{this scope needs another block from here on}}
  %a = pto_tensor.exp %x {pto.hints = {scope = 7}} : !rows
  %flat = pto_tensor.reshape %a : !rows -> tensor<16384xf32>
  %b = pto_tensor.neg %flat {pto.hints = {scope = 7}} : tensor<16384xf32>
  return %b : tensor<16384xf32>
}
