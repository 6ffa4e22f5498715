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

func.func @choices_and_positions(%x: tensor<4x8xf32>, %buffer: memref<?x8xf32>, %i: index, %s: f32) {
  // CHECK: %less = pto_tensor.compare %x "lt" %s :
  %less = pto_tensor.compare %x "lt" %s : tensor<4x8xf32>, f32 -> tensor<4x8xi1>
  // CHECK: %either = pto_tensor.where %less, %s, %x :
  %either = pto_tensor.where %less, %s, %x : tensor<4x8xi1>, f32, tensor<4x8xf32> -> tensor<4x8xf32>
  // CHECK: %chosen = pto_tensor.choose %x "ge" %s, %s, %s :
  %chosen = pto_tensor.choose %x "ge" %s, %s, %s : tensor<4x8xf32>, f32, f32, f32 -> tensor<4x8xf16>
  // CHECK: %bytes = pto_tensor.cast %x mode "rint" saturate :
  %bytes = pto_tensor.cast %x mode "rint" saturate : tensor<4x8xf32> -> tensor<4x8xi8>
  // CHECK: %words = pto_tensor.bitcast %bytes :
  %words = pto_tensor.bitcast %bytes : tensor<4x8xi8> -> tensor<4x2xui32>
  // CHECK: %order = pto_tensor.argsort %x descending first 2 :
  %order = pto_tensor.argsort %x descending first 2 : tensor<4x8xf32> -> tensor<4x2xi32>
  // CHECK: %top = pto_tensor.gather %x at %order axis 1 :
  %top = pto_tensor.gather %x at %order axis 1 : tensor<4x8xf32>, tensor<4x2xi32> -> tensor<4x2xf32>
  // CHECK: %both = pto_tensor.concat %x, %top axis 1 :
  %both = pto_tensor.concat %x, %top axis 1 : tensor<4x8xf32>, tensor<4x2xf32> -> tensor<4x10xf32>
  // CHECK: %best = pto_tensor.argmax %x axis 1 :
  %best = pto_tensor.argmax %x axis 1 : tensor<4x8xf32> -> tensor<4x1xi32>
  // CHECK: %wide = pto_tensor.broadcast %best valid [%i, %i] :
  %wide = pto_tensor.broadcast %best valid [%i, %i] : tensor<4x1xi32> -> tensor<4x?xi32>
  // CHECK: %whole = pto_tensor.fillpad %x, %s :
  %whole = pto_tensor.fillpad %x, %s : tensor<4x8xf32>, f32
  // CHECK: %count = pto_tensor.iota valid [%i] :
  %count = pto_tensor.iota valid [%i] : tensor<?xi32>
  // CHECK: %first = pto_tensor.read %count[%i] :
  %first = pto_tensor.read %count[%i] : tensor<?xi32> -> index
  // CHECK: pto_tensor.scatter %x into %buffer at %best axis 0 reduce "add" :
  pto_tensor.scatter %x into %buffer at %best axis 0 reduce "add" :
      tensor<4x8xf32>, memref<?x8xf32>, tensor<4x1xi32>
  return
}
