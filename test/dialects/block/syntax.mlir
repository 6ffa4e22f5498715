// RUN: pto-opt %s | FileCheck %s
// RUN: pto-opt %s --mlir-print-op-generic | pto-opt | FileCheck %s

// CHECK: pto_block.kernel @k cube reads(%a: memref<4xf32>) writes(%b: memref<?xf32>) scalars(%n: index) {
pto_block.kernel @k cube reads(%a: memref<4xf32>) writes(%b: memref<?xf32>) scalars(%n: index) {
  // CHECK: pto_tile.task [%i, %size] in %n by 4 {
  pto_tile.task [%i, %size] in %n by 4 {
  }
}
func.func @f(%x: memref<4xf32>, %y: memref<?xf32>, %n: index) {
  // CHECK: pto_block.call @k reads(%x
  pto_block.call @k reads(%x : memref<4xf32>) writes(%y : memref<?xf32>) scalars(%n : index)
  return
}
