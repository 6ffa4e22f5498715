// RUN: pto-opt %s --pto-partition --split-input-file --verify-diagnostics | FileCheck %s

// A buffer that is read and written counts among the writes; constants are copied.
// CHECK: pto_block.kernel @scale_scaled vector reads(%x: memref<?xf32>) writes(%y: memref<?xf32>) scalars(%n: index, %by: f32) {
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: pto_tile.grid [%i, %size] in %n by 8
// CHECK: func.func @scale
// CHECK: pto_block.call @scale_scaled reads(%x : memref<?xf32>) writes(%y : memref<?xf32>) scalars(%n, %by : index, f32)
!row = !pto_tile.tile<1x8xf32, vec>
func.func @scale(%y: memref<?xf32>, %x: memref<?xf32>, %by: f32, %n: index) {
  %c1 = arith.constant 1 : index
  pto_tile.grid [%i, %size] in %n by 8 {
    %a = pto_tile.load %x[%i] valid [%c1, %size] axes [-1, 0] : memref<?xf32> -> !row
    %b = pto_tile.load %y[%i] valid [%c1, %size] axes [-1, 0] : memref<?xf32> -> !row
    %sum = pto_tile.add %a, %b : !row, !row
    %scaled = pto_tile.mul %sum, %by : !row, f32
    pto_tile.store %scaled into %y[%i] axes [-1, 0] : !row, memref<?xf32>
  }
  return
}

// -----

func.func @mixed(%n: index, %v: f32) {
  // expected-error @+1 {{mixes vector and matrix work, which a2a3 does on different cores}}
  pto_tile.grid {
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<16x16xf32, vec>
    %b = pto_tile.accumulator valid [%n, %n] : !pto_tile.tile<16x16xf32, acc>
  }
  return
}

// -----

func.func @unplaced(%n: index, %v: f32) {
  pto_tile.grid {
    // expected-error @+1 {{has no memory space; run pto-assign-spaces}}
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<16x16xf32>
  }
  return
}
