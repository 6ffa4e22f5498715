// RUN: pto-opt %s --pto-check-flags --pto-plan-memory --pto-insert-sync --verify-diagnostics \
// RUN:   | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
!half = !pto.tile_buf<vec, 128x192xf32>

// Nothing is added to a kernel that has flags of its own.
// CHECK-LABEL: @never_set
// CHECK: pto.tload
// CHECK-NEXT: pto.wait_flag
// CHECK-NEXT: pto.tstore
// CHECK-NEXT: pto.set_flag
// CHECK-NEXT: return
func.func @never_set(%in: !window, %x: !tile) {
  pto.tload ins(%in : !window) outs(%x : !tile)
  // expected-warning @+1 {{this waits for ever: nothing before it sets EVENT_ID3 from PIPE_V to PIPE_MTE3}}
  pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID3>]
  pto.tstore ins(%x : !tile) outs(%in : !window)
  pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID3>]
  return
}

func.func @set_by_an_earlier_iteration(%n: index, %event: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %later = arith.cmpi sgt, %i, %c0 : index
    scf.if %later {
      pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    }
    pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %event]
  }
  return
}

// expected-warning @+1 {{the tiles fit in vec only by sharing bytes}}
func.func @must_share(%zero: f32) {
  %a = pto.alloc_tile : !half
  %b = pto.alloc_tile : !half
  %c = pto.alloc_tile : !half
  pto.texpands ins(%zero : f32) outs(%a : !half)
  pto.texpands ins(%zero : f32) outs(%b : !half)
  pto.texpands ins(%zero : f32) outs(%c : !half)
  pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  return
}
