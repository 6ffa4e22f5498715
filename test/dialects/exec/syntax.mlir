// RUN: pto-opt %s | FileCheck %s
// RUN: pto-opt %s --mlir-print-op-generic | pto-opt | FileCheck %s

// CHECK: pto_block.kernel @k cube reads(%a: memref<4xf32>) writes(%b: memref<?xf32>) scalars(%n: index) {
pto_block.kernel @k cube reads(%a: memref<4xf32>) writes(%b: memref<?xf32>) scalars(%n: index) {
  // CHECK: pto_tile.task [%i, %size] in %n by 4 {
  pto_tile.task [%i, %size] in %n by 4 {
  }
}
func.func @f(%x: memref<2x2xf32>, %n: index, %ok: i1) {
  // CHECK: pto_exec.scope
  pto_exec.scope
  // CHECK: pto_exec.require %ok, "{} is too many"(%n)
  pto_exec.require %ok, "{} is too many"(%n)
  // CHECK: %y = pto_exec.alloc[%n]
  %y = pto_exec.alloc[%n] : memref<?xf32>
  // CHECK: %flat = pto_exec.reshape %x
  %flat = pto_exec.reshape %x : memref<2x2xf32> -> memref<4xf32>
  // CHECK: %part = pto_exec.view %y[%n] sizes [%n]
  %part = pto_exec.view %y[%n] sizes [%n] : memref<?xf32> -> memref<?xf32, strided<[1], offset: ?>>
  // CHECK: pto_exec.submit vector @k blocks %n reads(%flat
  pto_exec.submit vector @k blocks %n reads(%flat : memref<4xf32>) writes(%y : memref<?xf32>) scalars(%n : index)
  return
}
