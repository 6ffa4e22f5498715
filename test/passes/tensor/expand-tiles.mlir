// RUN: pto-opt %s --pto-expand-tiles --split-input-file --verify-diagnostics | FileCheck %s

// One grid serves any size, and computes straight into the assembled region.
// CHECK-LABEL: @broadcast
// CHECK-NOT: pto_exec.alloc
// CHECK: pto_tile.task [%row, %rows] in %{{.*}} by 8, [%col, %cols] in %c1000000 by 64 {
// CHECK-NEXT: %bias_tile = pto_tile.load %bias[%col] valid [%c1, %cols] axes [-1, 0]
// CHECK-NEXT: %x_tile = pto_tile.load %x[%row, %col] valid [%rows, %cols] axes [0, 1]
// CHECK-NEXT: %y = pto_tile.add %x_tile, %bias_tile
// CHECK-NEXT: pto_tile.store %y into %out{{.*}}[%row, %col]
func.func @broadcast(%x: memref<?x1000000xf32>, %bias: memref<1000000xf32>,
                     %out: memref<?x1000000xf32>) {
  %a = pto_tensor.view %x : memref<?x1000000xf32> -> tensor<?x1000000xf32>
  %b = pto_tensor.view %bias : memref<1000000xf32> -> tensor<1000000xf32>
  %y = pto_tensor.add %b, %a {tile = array<i64: 8, 64>}
      : tensor<1000000xf32>, tensor<?x1000000xf32> -> tensor<?x1000000xf32>
  pto_tensor.assemble %y into %out : tensor<?x1000000xf32>, memref<?x1000000xf32>
  return
}

// -----

// CHECK-LABEL: @split_reduction
// CHECK: %[[LOWEST:.*]] = arith.constant 0xFF800000 : f32
// CHECK: pto_tile.full %[[LOWEST]]
// CHECK: scf.for %k = %c0 to %c100 step %c32 iter_args(%[[SO_FAR:.*]] =
// CHECK:   %[[PART:.*]] = pto_tile.amax %x_tile axis 1
// CHECK:   pto_tile.maximum %[[SO_FAR]], %[[PART]]
func.func @split_reduction(%x: memref<4x100xf32>, %out: memref<4x1xf32>) {
  %v = pto_tensor.view %x : memref<4x100xf32> -> tensor<4x100xf32>
  %top = pto_tensor.amax %v axis 1 {tile = array<i64: 4, 32>} : tensor<4x100xf32> -> tensor<4x1xf32>
  pto_tensor.assemble %top into %out : tensor<4x1xf32>, memref<4x1xf32>
  return
}

// -----

// CHECK-LABEL: @matmul
// CHECK: scf.if
// CHECK:   pto_tile.task [%row, %rows] in %c64 by 32, [%col, %cols] in %c64 by 16
// CHECK:     scf.for %m = %c0 to %rows step %c16
// CHECK:       pto_tile.empty
// CHECK:       scf.for {{.*}} step %c32
// CHECK:         pto_tile.load {{.*}} axes [0, 1] {{.*}} -> !pto_tile.tile<16x32xf16>
// CHECK:         pto_tile.load {{.*}} axes [1, 0] {{.*}} -> !pto_tile.tile<32x16xf16>
// CHECK:         pto_tile.matmul {{.*}} {depth = 16 : i64}
// CHECK: } else {
// CHECK:   pto_tile.full
func.func @matmul(%x: memref<64x?xf16>, %out: memref<64x64xf32>) {
  %v = pto_tensor.view %x : memref<64x?xf16> -> tensor<64x?xf16>
  %p = pto_tensor.matmul %v, %v {b_trans, tile = array<i64: 16, 32, 16, 32, 16, 16>}
      : tensor<64x?xf16>, tensor<64x?xf16> -> tensor<64x64xf32>
  pto_tensor.assemble %p into %out : tensor<64x64xf32>, memref<64x64xf32>
  return
}

// -----

// The result may not go straight to the buffer that it is computed from.
// CHECK-LABEL: @in_place
// CHECK: %t = pto_exec.alloc
// CHECK: pto_tile.transpose
// CHECK: pto_tile.store {{.*}} into %t[
// CHECK: pto_tile.store {{.*}} into %x[
func.func @in_place(%x: memref<100x100xf32>) {
  %v = pto_tensor.view %x : memref<100x100xf32> -> tensor<100x100xf32>
  %t = pto_tensor.transpose %v axes [0, 1] : tensor<100x100xf32> -> tensor<100x100xf32>
  pto_tensor.assemble %t into %x : tensor<100x100xf32>, memref<100x100xf32>
  return
}

// -----

// A whole buffer is reshaped where it lies.
// CHECK-LABEL: @reshape
// CHECK-NOT: pto_exec.alloc
// CHECK: pto_exec.reshape %x : memref<4x8xf32> -> memref<32xf32>
func.func @reshape(%x: memref<4x8xf32>, %out: memref<32xf32>) {
  %v = pto_tensor.view %x : memref<4x8xf32> -> tensor<4x8xf32>
  %flat = pto_tensor.reshape %v : tensor<4x8xf32> -> tensor<32xf32>
  pto_tensor.assemble %flat into %out : tensor<32xf32>, memref<32xf32>
  return
}

// -----

// So is a part that only loses and gains axes of size 1: a lost axis joins the next.
// CHECK-LABEL: @unit_axes
// CHECK-NOT: pto_exec.alloc
// CHECK: pto_exec.reshape %x : memref<5x4x8xf32> -> memref<20x1x8xf32>
// CHECK-NOT: pto_exec.alloc
func.func @unit_axes(%x: memref<5x4x8xf32>, %layer: index, %out: memref<3x1x6xf32>) {
  %c1 = arith.constant 1 : index
  %v = pto_tensor.view %x[%layer, %c1, %c1] : memref<5x4x8xf32> -> tensor<1x3x6xf32>
  %part = pto_tensor.reshape %v : tensor<1x3x6xf32> -> tensor<3x1x6xf32>
  pto_tensor.assemble %part into %out : tensor<3x1x6xf32>, memref<3x1x6xf32>
  return
}

// -----

func.func @foreign(%x: memref<4xf32>) {
  %v = pto_tensor.view %x : memref<4xf32> -> tensor<4xf32>
  // expected-error @+1 {{'arith.negf' cannot be expanded into tiles}}
  %y = arith.negf %v : tensor<4xf32>
  pto_tensor.assemble %y into %x : tensor<4xf32>, memref<4xf32>
  return
}
