// RUN: pto-opt %s --pto-tensor-to-tile --pto-fuse-grids --cse | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NOT: pto_exec.alloc
// CHECK: pto_tile.task
// CHECK-NEXT: %x_tile = pto_tile.load
// CHECK-NEXT: %total = pto_tile.sum %x_tile
// CHECK-NEXT: %y = pto_tile.div %x_tile, %total
// CHECK-NEXT: pto_tile.store %y
// CHECK-NOT: pto_tile.task
func.func @chain(%x: tensor<1000x64xf32>) -> tensor<1000x64xf32> {
  %total = pto_tensor.sum %x axis 1 : tensor<1000x64xf32> -> tensor<1000x1xf32>
  %y = pto_tensor.div %x, %total : tensor<1000x64xf32>, tensor<1000x1xf32> -> tensor<1000x64xf32>
  return %y : tensor<1000x64xf32>
}

// The producer shrinks to the rows that its consumer needs.
// CHECK-LABEL: @clipped
// CHECK: %[[ROWS:.*]] = arith.minsi
// CHECK: pto_tile.task [%row, %rows] in %[[ROWS]] by
// CHECK: pto_tile.exp
// CHECK-NEXT: pto_tile.neg
func.func @clipped(%x: tensor<?x64xf32>, %out: memref<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %e = pto_tensor.exp %x : tensor<?x64xf32>
  %y = pto_tensor.neg %e : tensor<?x64xf32>
  pto_tensor.assemble %y into %out[%c0, %c0] : tensor<?x64xf32>, memref<?x64xf32>
  return
}

// A point would overwrite what its neighbour has yet to read.
// CHECK-LABEL: @shifted
// CHECK: pto_tile.exp
// CHECK: pto_tile.task
// CHECK: pto_tile.store
func.func @shifted(%x: memref<1000x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = pto_tensor.view %x : memref<1000x64xf32> -> tensor<999x64xf32>
  %e = pto_tensor.exp %v : tensor<999x64xf32>
  pto_tensor.assemble %e into %x[%c1, %c0] : tensor<999x64xf32>, memref<1000x64xf32>
  return
}

// CHECK-LABEL: @other_steps
// CHECK: by 8
// CHECK: by 16
func.func @other_steps(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %e = pto_tensor.exp %x {tile = array<i64: 8, 64>} : tensor<64x64xf32>
  %y = pto_tensor.neg %e {tile = array<i64: 16, 64>} : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

// Three of these tiles fill the vector space; one grid for all would need a fourth.
// CHECK-LABEL: @capacity
// CHECK: pto_tile.add
// CHECK: pto_tile.task
// CHECK: pto_tile.sub
!big = tensor<256x256xf32>
func.func @capacity(%x: !big, %y: !big) -> !big {
  %a = pto_tensor.add %x, %y {tile = array<i64: 64, 256>} : !big, !big -> !big
  %b = pto_tensor.mul %a, %x {tile = array<i64: 64, 256>} : !big, !big -> !big
  %c = pto_tensor.sub %b, %y {tile = array<i64: 64, 256>} : !big, !big -> !big
  return %c : !big
}

// Equal tiles stay apart: merged, one would be live for longer than fusion has allowed for.
// CHECK-LABEL: @lives_are_kept
// CHECK-COUNT-2: pto_tile.full
func.func @lives_are_kept(%x: !big, %s: f32) -> !big {
  %a = pto_tensor.div %s, %x : f32, !big -> !big
  %b = pto_tensor.sub %s, %a : f32, !big -> !big
  return %b : !big
}
