// RUN: pto-opt %s --pto-tensor-to-tile --pto-simplify-grids | FileCheck %s

// CHECK-LABEL: @computed_in_place
// CHECK-NOT: pto_exec.alloc
// CHECK: %[[FLAT:.*]] = pto_exec.reshape %out
// CHECK: pto_tile.store {{.*}} into %[[FLAT]]
// CHECK-NOT: pto_tile.task
func.func @computed_in_place(%x: tensor<64x512xf32>, %out: memref<128x256xf32>) {
  %e = pto_tensor.exp %x : tensor<64x512xf32>
  %r = pto_tensor.reshape %e : tensor<64x512xf32> -> tensor<128x256xf32>
  pto_tensor.assemble %r into %out : tensor<128x256xf32>, memref<128x256xf32>
  return
}

// CHECK-LABEL: @still_read
// CHECK: pto_exec.alloc
func.func @still_read(%x: memref<64x512xf32>) {
  %all = pto_tensor.view %x : memref<64x512xf32> -> tensor<64x512xf32>
  %t = pto_tensor.transpose %all axes [0, 1] : tensor<64x512xf32> -> tensor<512x64xf32>
  %r = pto_tensor.reshape %t : tensor<512x64xf32> -> tensor<64x512xf32>
  pto_tensor.assemble %r into %x : tensor<64x512xf32>, memref<64x512xf32>
  return
}
