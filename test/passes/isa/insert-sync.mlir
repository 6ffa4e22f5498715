// RUN: pto-opt %s --pto-plan-memory --pto-insert-sync | FileCheck %s --implicit-check-not=_flag \
// RUN:   --implicit-check-not=pto.barrier
// RUN: pto-opt %s --pto-set-target=target=a5 --pto-plan-memory --pto-insert-sync \
// RUN:   | FileCheck %s --check-prefix=A5
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-insert-sync \
// RUN:   | FileCheck %s --check-prefix=CPU
// A5-NOT: pto.barrier <PIPE_V>
// CPU-NOT: {{_flag|pto.barrier}}

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
!view = !pto.tensor_view<?x?xf32>

// One flag serves both loads, and the store needs none from them.
// CHECK-LABEL: @implied
// CHECK-COUNT-2: pto.tload
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: pto.tadd
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: pto.tmul
// CHECK-NEXT: set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-COUNT-2: pto.tstore
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func @implied(%in: !window, %out: !window, %copy: !window) {
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.tload ins(%in : !window) outs(%y : !tile)
  pto.tadd ins(%x, %y : !tile, !tile) outs(%y : !tile)
  pto.tmul ins(%y, %x : !tile, !tile) outs(%y : !tile)
  pto.tstore ins(%y : !tile) outs(%out : !window)
  pto.tstore ins(%x : !tile) outs(%copy : !window)
  return
}

// CHECK-LABEL: @partly_overlapping
// CHECK: pto.tload
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: pto.tstore
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: pto.tstore
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func @partly_overlapping(%in: !window, %out: !window, %other: !window) {
  %at0 = arith.constant 0 : i64
  %at1 = arith.constant 2048 : i64
  %at2 = arith.constant 4096 : i64
  %x = pto.alloc_tile addr = %at0 : !tile
  %astride = pto.alloc_tile addr = %at1 : !tile
  %beside = pto.alloc_tile addr = %at2 : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.tstore ins(%beside : !tile) outs(%other : !window)
  pto.tstore ins(%astride : !tile) outs(%out : !window)
  return
}

// The wait stands before the loop, which may run no iterations.
// CHECK-LABEL: @empty_loop
// CHECK: pto.tload
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: scf.for
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: pto.texp
// CHECK-NEXT: }
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: pto.texp
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func @empty_loop(%in: !window, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  scf.for %i = %c0 to %n step %c1 {
    pto.texp ins(%x : !tile) outs(%x : !tile)
  }
  pto.texp ins(%x : !tile) outs(%x : !tile)
  return
}

// Only the window that shares elements with the store waits for it.
// CHECK-LABEL: @read_back
// CHECK: pto.tstore
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: pto.tload
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func @read_back(%p: !pto.ptr<f32>, %x: !tile, %y: !tile, %z: !tile, %cols: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %all = pto.make_tensor_view %p, shape = [%c64, %cols], strides = [%cols, %c1] : !view
  %corner = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %right = pto.partition_view %all, offsets = [%c0, %c64], sizes = [%c16, %c64] : !view -> !window
  %lower = pto.partition_view %all, offsets = [%c15, %c0], sizes = [%c16, %c64] : !view -> !window
  pto.tstore ins(%x : !tile) outs(%corner : !window)
  pto.tload ins(%right : !window) outs(%y : !tile)
  pto.tload ins(%lower : !window) outs(%z : !tile)
  return
}

// Its caller passes the same window twice.
// CHECK-LABEL: @arguments_overlap
// CHECK: pto.tstore
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func private @arguments_overlap(%out: !window, %in: !window) {
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  pto.tstore ins(%x : !tile) outs(%out : !window)
  pto.tload ins(%in : !window) outs(%y : !tile)
  return
}

// CHECK-LABEL: @calls
// CHECK: pto.tstore
// CHECK-NEXT: pto.barrier <PIPE_ALL>
// CHECK-NEXT: call
// CHECK-NEXT: pto.barrier <PIPE_ALL>
// CHECK-NEXT: return
func.func @calls(%out: !window, %x: !tile) {
  pto.tstore ins(%x : !tile) outs(%out : !window)
  call @arguments_overlap(%out, %out) : (!window, !window) -> ()
  return
}

// The sections run on different cores, so no flag can join them.
// CHECK-LABEL: @sections
// CHECK: pto.tload
// CHECK: pto.barrier <PIPE_ALL>
// CHECK-NEXT: return
func.func @sections(%both: !window, %x: !tile) {
  pto.section.vector {
    pto.tstore ins(%x : !tile) outs(%both : !window)
  }
  pto.section.cube {
    %y = pto.alloc_tile : !pto.tile_buf<mat, 16x64xf32>
    pto.tload ins(%both : !window) outs(%y : !pto.tile_buf<mat, 16x64xf32>)
  }
  return
}

// CHECK-LABEL: @tail_hint
// CHECK: pto.tstore
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
func.func @tail_hint(%out: !window, %x: !tile)
    attributes {pto.auto_sync_tail_hint = "mte3_to_s_event0"} {
  pto.tstore ins(%x : !tile) outs(%out : !window)
  return
}

// CHECK-LABEL: @behind_the_pointer
// CHECK: pto.tstore
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
// CHECK-NEXT: pto.load_scalar
// CHECK-NEXT: pto.barrier <PIPE_ALL>
func.func @behind_the_pointer(%p: !pto.ptr<f32>, %x: !tile, %back: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %c1024 = arith.constant 1024 : index
  %all = pto.make_tensor_view %p, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %part = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %end = pto.addptr %p, %c1024 : !pto.ptr<f32> -> !pto.ptr<f32>
  pto.tstore ins(%x : !tile) outs(%part : !window)
  %last = pto.load_scalar %end[%back] : !pto.ptr<f32> -> f32
  return
}

// A flag would have to stand between the sections, where the cube core would run it too.
// CHECK-LABEL: @two_sections_of_one_core
// CHECK: pto.tload
// CHECK-NEXT: pto.barrier <PIPE_ALL>
// CHECK: pto.texp
// CHECK: pto.barrier <PIPE_ALL>
func.func @two_sections_of_one_core(%in: !window, %x: !tile) {
  pto.section.vector {
    pto.tload ins(%in : !window) outs(%x : !tile)
  }
  pto.section.vector {
    pto.texp ins(%x : !tile) outs(%x : !tile)
  }
  return
}
