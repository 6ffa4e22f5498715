// RUN: pto-opt %s --pto-schedule | FileCheck %s
// RUN: pto-opt %s --pto-schedule --pto-plan-memory --pto-insert-sync -o /dev/null

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
!third = !pto.tile_buf<vec, 64x256xf32>
!large = !pto.partition_tensor_view<64x256xf32>

// The vector pipe fills z while the load is under way, instead of queueing behind the exponential.
// CHECK-LABEL: @ready_work_first
// CHECK: pto.tload
// CHECK-NEXT: pto.texpands
// CHECK-NEXT: pto.texp
// CHECK-NEXT: pto.tadd
func.func @ready_work_first(%in: !window, %x: !tile, %one: f32) {
  %y = pto.alloc_tile : !tile
  %z = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.texp ins(%x : !tile) outs(%y : !tile)
  pto.texpands ins(%one : f32) outs(%z : !tile)
  pto.tadd ins(%y, %z : !tile, !tile) outs(%x : !tile)
  return
}

// Here the same instruction overwrites what the exponential reads.
// CHECK-LABEL: @keeps_hazards
// CHECK: pto.tload
// CHECK-NEXT: pto.tadd
// CHECK-NEXT: pto.texpands
func.func @keeps_hazards(%in: !window, %x: !tile, %z: !tile, %one: f32) {
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.tadd ins(%x, %z : !tile, !tile) outs(%x : !tile)
  pto.texpands ins(%one : f32) outs(%z : !tile)
  return
}

// ...and here a fourth tile would not fit beside the three that the sum uses.
// CHECK-LABEL: @keeps_within_capacity
// CHECK-COUNT-3: pto.tload
// CHECK-NEXT: pto.tadd
// CHECK: pto.texpands
func.func @keeps_within_capacity(%in: !large, %out: !large, %one: f32) {
  %a = pto.alloc_tile : !third
  %b = pto.alloc_tile : !third
  %c = pto.alloc_tile : !third
  %d = pto.alloc_tile : !third
  pto.tload ins(%in : !large) outs(%a : !third)
  pto.tload ins(%in : !large) outs(%b : !third)
  pto.tload ins(%in : !large) outs(%c : !third)
  pto.tadd ins(%a, %b : !third, !third) outs(%c : !third)
  pto.texpands ins(%one : f32) outs(%d : !third)
  pto.tadd ins(%c, %d : !third, !third) outs(%c : !third)
  pto.tstore ins(%c : !third) outs(%out : !large)
  return
}

// CHECK-LABEL: @stops_at_a_barrier
// CHECK: pto.texp ins
// CHECK-NEXT: pto.barrier
// CHECK-NEXT: pto.texpands
func.func @stops_at_a_barrier(%in: !window, %x: !tile, %z: !tile, %one: f32) {
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.texp ins(%x : !tile) outs(%x : !tile)
  pto.barrier <PIPE_ALL>
  pto.texpands ins(%one : f32) outs(%z : !tile)
  return
}
