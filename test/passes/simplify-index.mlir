// RUN: pto-opt %s --pto-simplify-index | FileCheck %s

// CHECK-LABEL: @minimum_written_twice
// CHECK: return %first, %unknown
func.func @minimum_written_twice(%a: index, %b: index, %c: index) -> (index, index) {
  %first = arith.minsi %a, %b : index
  %second = arith.minsi %b, %a : index
  %same = arith.minsi %first, %second : index
  %unknown = arith.minsi %first, %c : index
  return %same, %unknown : index, index
}

// Inside a loop, what is left of its range is positive.
// CHECK-LABEL: @tail
// CHECK-NOT: arith.maxsi
// CHECK-NOT: offset
// CHECK: require {{.*}} "only {}"(%size)
func.func @tail(%n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c8 {
    %left = arith.subi %n, %i : index
    %size = arith.minsi %left, %c8 : index
    %clamped = arith.maxsi %size, %c0 : index
    %positive = arith.cmpi sge, %i, %c0 : index
    pto_exec.require %positive, "offset"
    %full = arith.cmpi sge, %clamped, %c8 : index
    pto_exec.require %full, "only {}"(%clamped)
  }
  return
}

// The first two keep each other at their start; the third shrinks.
// CHECK-LABEL: @induction
// CHECK: return %n, %n, %p#2
func.func @induction(%n: index, %m: index) -> (index, index, index) {
  %c1 = arith.constant 1 : index
  %p:3 = scf.for %i = %c1 to %m step %c1 iter_args(%a = %n, %b = %n, %c = %n)
      -> (index, index, index) {
    %both = arith.minsi %a, %b : index
    %less = arith.minsi %c, %i : index
    scf.yield %b, %both, %less : index, index, index
  }
  return %p#0, %p#1, %p#2 : index, index, index
}

// CHECK-LABEL: @sizes
func.func @sizes(%n: index, %out: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %buffer = pto_exec.alloc[%n] : memref<?xf32>
  %dim = memref.dim %buffer, %c0 : memref<?xf32>
  // CHECK: pto_exec.view %buffer[%n] sizes [%c64] : memref<?xf32> -> memref<64xf32,
  %part = pto_exec.view %buffer[%dim] sizes [%c64]
      : memref<?xf32> -> memref<?xf32, strided<[1], offset: ?>>
  pto_tile.task [%i, %size] in %c64 by 16 {
    // CHECK: valid [%c1, %c16]
    %t = pto_tile.load %part[%i] valid [%c1, %size] axes [-1, 0]
        : memref<?xf32, strided<[1], offset: ?>> -> !pto_tile.tile<1x16xf32>
    pto_tile.store %t into %out[%i] axes [-1, 0] : !pto_tile.tile<1x16xf32>, memref<64xf32>
  }
  return
}

// Sums and products cancel, however they are written.
// CHECK-LABEL: @polynomials
// CHECK-NEXT: return
func.func @polynomials(%i: index, %t: index, %x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %next = arith.addi %i, %c1 : index
  %stop = arith.muli %t, %next : index
  %start = arith.muli %i, %t : index
  %end = arith.addi %start, %t : index
  %same = arith.cmpi eq, %stop, %end : index
  pto_exec.require %same, "they differ"
  %n = memref.dim %x, %c0 : memref<?xf32>
  %twice = arith.addi %n, %n : index
  %rest = arith.remsi %twice, %c2 : index
  %even = arith.cmpi eq, %rest, %c0 : index
  pto_exec.require %even, "it is odd"
  return
}

// A narrow integer may wrap around.
// CHECK-LABEL: @narrow
// CHECK: pto_exec.require
func.func @narrow(%n: i32) {
  %c1 = arith.constant 1 : i32
  %next = arith.addi %n, %c1 : i32
  %low = arith.index_cast %n : i32 to index
  %high = arith.index_cast %next : i32 to index
  %rises = arith.cmpi sle, %low, %high : index
  pto_exec.require %rises, "it wrapped"
  return
}
