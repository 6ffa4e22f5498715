// RUN: pto-opt %s --pto-plan-memory --pto-insert-sync | FileCheck %s
// RUN: pto-opt %s --pto-plan-memory=double-buffer=false --pto-insert-sync \
// RUN:   | FileCheck %s --check-prefix=SINGLE

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!ring = !pto.multi_tile_buf<!tile, count=3>

// A load waits only for the store of three iterations before, and the loop has no barrier.
// CHECK-LABEL: @three_slots
// CHECK-COUNT-3: set_flag[<PIPE_MTE3>, <PIPE_MTE2>,
// CHECK-NEXT: scf.for
// CHECK-NOT: {{barrier|_flag}}
// CHECK: wait_flag_dyn[<PIPE_MTE3>, <PIPE_MTE2>,
// CHECK-NEXT: pto.tload
// CHECK-NOT: barrier
// CHECK: set_flag_dyn[<PIPE_MTE3>, <PIPE_MTE2>,
// CHECK-NEXT: }
// CHECK-COUNT-3: wait_flag[<PIPE_MTE3>, <PIPE_MTE2>,
func.func @three_slots(%in: !window, %p: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %all = pto.make_tensor_view %p, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %ring = pto.alloc_multi_tile : !ring
  scf.for %row = %c0 to %rows step %c16 {
    %iteration = arith.divui %row, %c16 : index
    %slot = arith.remui %iteration, %c3 : index
    %x = pto.multi_tile_get %ring[%slot] : !ring -> !tile
    %part = pto.partition_view %all, offsets = [%row, %c0], sizes = [%c16, %c64] : !view -> !window
    pto.tload ins(%in : !window) outs(%x : !tile)
    pto.tadd ins(%x, %x : !tile, !tile) outs(%x : !tile)
    pto.tstore ins(%x : !tile) outs(%part : !window)
  }
  return
}

// The planner gives x three slots by itself, whatever the loop's start and step.
// CHECK-LABEL: @spare_capacity
// CHECK-COUNT-3: set_flag[<PIPE_V>, <PIPE_MTE2>,
// CHECK-NEXT: scf.for
// CHECK: %[[OFFSET:.*]] = arith.muli %turn{{.*}}, %c4096_i64
// CHECK-NEXT: %[[ADDRESS:.*]] = arith.addi %c0_i64, %[[OFFSET]]
// CHECK-NEXT: pto.alloc_tile addr = %[[ADDRESS]]
// CHECK: wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>,
// CHECK-NEXT: pto.tload

// SINGLE-LABEL: @spare_capacity
// SINGLE: pto.alloc_tile addr = %c0_i64
// SINGLE-NEXT: set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// SINGLE-NEXT: wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// SINGLE-NEXT: pto.tload
func.func @spare_capacity(%in: !window, %sum: !tile, %start: index, %stop: index, %step: index) {
  scf.for %i = %start to %stop step %step {
    %x = pto.alloc_tile : !tile
    pto.tload ins(%in : !window) outs(%x : !tile)
    pto.tadd ins(%sum, %x : !tile, !tile) outs(%sum : !tile)
  }
  return
}

// Six iterations bring the slots round, so the inner loop's flags stay set from one run to the next.
// CHECK-LABEL: @nested
// CHECK-COUNT-3: set_flag[<PIPE_V>, <PIPE_MTE2>,
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.for
// CHECK: set_flag_dyn[<PIPE_V>, <PIPE_MTE2>,
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-COUNT-3: wait_flag[<PIPE_V>, <PIPE_MTE2>,
func.func @nested(%in: !window, %sum: !tile, %runs: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %run = %c0 to %runs step %c1 {
    scf.for %i = %c0 to %c6 step %c1 {
      %x = pto.alloc_tile : !tile
      pto.tload ins(%in : !window) outs(%x : !tile)
      pto.tadd ins(%sum, %x : !tile, !tile) outs(%sum : !tile)
    }
  }
  return
}
