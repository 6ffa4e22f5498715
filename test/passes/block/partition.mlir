// RUN: pto-opt %s --pto-partition --split-input-file --verify-diagnostics | FileCheck %s

// A buffer that is read and written counts among the writes; constants are copied.
// CHECK: pto_block.kernel @scale_scaled vector reads(%x: memref<?xf32>) writes(%y: memref<?xf32>) scalars(%n: index, %by: f32) {
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: pto_tile.task [%i, %size] in %n by 8
// CHECK: func.func @scale
// CHECK: pto_block.call @scale_scaled reads(%x : memref<?xf32>) writes(%y : memref<?xf32>) scalars(%n, %by : index, f32)
!row = !pto_tile.tile<1x8xf32, vec>
func.func @scale(%y: memref<?xf32>, %x: memref<?xf32>, %by: f32, %n: index) {
  %c1 = arith.constant 1 : index
  pto_tile.task [%i, %size] in %n by 8 {
    %a = pto_tile.load %x[%i] valid [%c1, %size] axes [-1, 0] : memref<?xf32> -> !row
    %b = pto_tile.load %y[%i] valid [%c1, %size] axes [-1, 0] : memref<?xf32> -> !row
    %sum = pto_tile.add %a, %b : !row, !row
    %scaled = pto_tile.mul %sum, %by : !row, f32
    pto_tile.store %scaled into %y[%i] axes [-1, 0] : !row, memref<?xf32>
  }
  return
}

// -----

// A fixed task is submitted at once, with what orders it. Its arithmetic is done again inside, and
// the host's own accesses become loads and stores.
// CHECK: pto_block.kernel @work mixed writes(%x: memref<16x16xf32>) scalars(%n: index) {
// CHECK: pto_tile.task fixed {
// CHECK-NEXT: arith.muli %n
// CHECK: func.func @fixed
// CHECK: %[[ID:.*]] = pto_exec.submit cube @work vector @work second_vector @work blocks %n writes(%x
// CHECK-SAME: {manual}
// CHECK: pto_exec.submit blocks %n after(%[[ID]]){{$}}
// CHECK: memref.store
!w = memref<*xf32>
func.func @fixed(%x: memref<16x16xf32>, %n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  %at = arith.muli %n, %c16 : index
  %w = pto_tile.window %x at %at sizes [%c1, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> !w
  %id = pto_tile.task fixed blocks %n attributes {label = "work", manual} {
    %a = pto_tile.empty valid [%c1, %c16] : !pto_tile.tile<16x16xf32, acc>
    %b = pto_tile.empty valid [%c1, %c16] : !pto_tile.tile<16x16xf32, vec>
    pto_tile.store %a into %w axes [0, 1] : !pto_tile.tile<16x16xf32, acc>, !w
    pto_tile.store %b into %w axes [0, 1] : !pto_tile.tile<16x16xf32, vec>, !w
  }
  %joined = pto_tile.task fixed blocks %n after(%id) {}
  pto_tile.write %v into %w : f32, !w
  return
}

// -----

func.func @unplaced(%n: index, %v: f32) {
  pto_tile.task {
    // expected-error @+1 {{has no memory space; run pto-assign-spaces}}
    %a = pto_tile.full %v valid [%n, %n] : f32 -> !pto_tile.tile<16x16xf32>
  }
  return
}
