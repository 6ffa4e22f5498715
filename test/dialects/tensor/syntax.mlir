// RUN: pto-opt %s | FileCheck %s
// RUN: pto-opt %s --mlir-print-op-generic | pto-opt | FileCheck %s

func.func @every_form(%x: memref<?x8xf32>, %i: index, %s: f32) {
  // CHECK: %v = pto_tensor.view %x[%i, %i] valid [%i, %i]
  %v = pto_tensor.view %x[%i, %i] valid [%i, %i] : memref<?x8xf32> -> tensor<4x8xf32>
  // CHECK: %all = pto_tensor.view %x
  %all = pto_tensor.view %x : memref<?x8xf32> -> tensor<?x8xf32>
  // CHECK: %part = pto_tensor.slice %all[%i, %i]
  %part = pto_tensor.slice %all[%i, %i] : tensor<?x8xf32> -> tensor<1x8xf32>
  // CHECK: %n = pto_tensor.extent %v axis 0
  %n = pto_tensor.extent %v axis 0 : tensor<4x8xf32>
  // CHECK: %e = pto_tensor.exp %v {tile = array<i64: 2, 8>}
  %e = pto_tensor.exp %v {tile = array<i64: 2, 8>} : tensor<4x8xf32>
  // CHECK: %d = pto_tensor.sub %e, %part
  %d = pto_tensor.sub %e, %part : tensor<4x8xf32>, tensor<1x8xf32> -> tensor<4x8xf32>
  // CHECK: %r = pto_tensor.div %s, %d
  %r = pto_tensor.div %s, %d : f32, tensor<4x8xf32> -> tensor<4x8xf32>
  // CHECK: %top = pto_tensor.amax %r axis 1
  %top = pto_tensor.amax %r axis 1 : tensor<4x8xf32> -> tensor<4x1xf32>
  // CHECK: %int = pto_tensor.cast %top mode "floor"
  %int = pto_tensor.cast %top mode "floor" : tensor<4x1xf32> -> tensor<4x1xi32>
  // CHECK: %t = pto_tensor.transpose %v axes [0, 1]
  %t = pto_tensor.transpose %v axes [0, 1] : tensor<4x8xf32> -> tensor<8x4xf32>
  // CHECK: %m = pto_tensor.matmul %v, %all {b_trans}
  %m = pto_tensor.matmul %v, %all {b_trans} : tensor<4x8xf32>, tensor<?x8xf32> -> tensor<4x?xf16>
  // CHECK: %f = pto_tensor.full %s valid [%i]
  %f = pto_tensor.full %s valid [%i] : f32 -> tensor<?xbf16>
  // CHECK: %split = pto_tensor.reshape %all
  %split = pto_tensor.reshape %all : tensor<?x8xf32> -> tensor<?x2x4xf32>
  // CHECK: %b = pto_tensor.declare[%i]
  %b = pto_tensor.declare[%i] : memref<?xf32>
  // CHECK: %same = pto_tensor.alias %b[%i]
  %same = pto_tensor.alias %b[%i] : memref<?xf32> -> memref<?x8xf32>
  // CHECK: pto_tensor.assemble %v into %same[%i, %i]
  pto_tensor.assemble %v into %same[%i, %i] : tensor<4x8xf32>, memref<?x8xf32>
  return
}
