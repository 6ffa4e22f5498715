// RUN: pto-opt %s --pto-make-tasks | FileCheck %s

pto_block.kernel @k vector writes(%x: memref<?xf32>) scalars(%n: index) {
  %c20 = arith.constant 20 : index
  pto_tile.task [%i, %rows] in %c20 by 8, [%j, %cols] in %n by 1 {
    %t = pto_tile.load %x[%j] valid [%cols, %cols] axes [-1, 0]
        : memref<?xf32> -> !pto_tile.tile<1x1xf32>
    pto_tile.store %t into %x[%i] axes [-1, 0] : !pto_tile.tile<1x1xf32>, memref<?xf32>
  }
}

pto_block.kernel @idle vector writes(%x: memref<4xf32>) {
  pto_tile.task {}
}

// CHECK-LABEL: func.func @f
// CHECK-SAME: pto_exec.entry
// CHECK: scf.for
// CHECK-NEXT: pto_exec.scope
// CHECK: require {{.*}} "a tensor cannot have the size {}"(%n)
// CHECK: require {{.*}} "a size of {} is too large for a tensor"(%n)
// CHECK: %[[POINTS:.*]] = arith.muli %{{.*}}, %c3
// CHECK: %blocks = arith.minsi %[[POINTS]], %c48
// CHECK: pto_exec.submit vector @k blocks %blocks writes(%x : memref<?xf32>) scalars(%n : index)
// CHECK: pto_exec.submit vector @idle blocks %c0
func.func @f(%n: index, %m: index, %y: memref<4xf32>) {
  scf.for %i = %n to %m step %n {
    %x = pto_exec.alloc[%n] : memref<?xf32>
    pto_block.call @k writes(%x : memref<?xf32>) scalars(%n : index)
  }
  pto_block.call @idle writes(%y : memref<4xf32>)
  return
}
