// RUN: pto-opt %s --pto-set-target=target=cpu --pto-plan-memory | FileCheck %s
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-plan-memory=reuse=false \
// RUN:   | FileCheck %s --check-prefix=APART
// RUN: pto-opt %s --pto-plan-memory | FileCheck %s --check-prefix=APART
// RUN: not pto-opt %s --pto-plan-memory=reuse=maybe 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: reuse is true or false, not 'maybe'

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// With room to spare, a target that has pipes reuses nothing.
// APART-LABEL: @in_place
// APART: alloc_tile addr = %c0_i64
// APART: alloc_tile addr = %c4096_i64
// APART: alloc_tile addr = %c8192_i64

// CHECK-LABEL: @in_place
// CHECK-COUNT-3: alloc_tile addr = %c0_i64
func.func @in_place(%in: !window, %out: !window) {
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  %z = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.texp ins(%x : !tile) outs(%y : !tile)
  pto.tadd ins(%y, %y : !tile, !tile) outs(%z : !tile)
  pto.tstore ins(%z : !tile) outs(%out : !window)
  return
}

// CHECK-LABEL: @row_forbids_in_place
// CHECK: alloc_tile addr = %c0_i64
// CHECK: alloc_tile addr = %c4096_i64
// CHECK: alloc_tile addr = %c0_i64
func.func @row_forbids_in_place(%in: !window, %out: !window) {
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  %z = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  pto.tcolexpand ins(%x : !tile) outs(%y : !tile)
  pto.tcolexpand ins(%y : !tile) outs(%z : !tile)
  pto.tstore ins(%z : !tile) outs(%out : !window)
  return
}

// The next iteration reads x again, so neither y nor z may take its place.
// CHECK-LABEL: @live_round_the_loop
// CHECK: alloc_tile addr = %c0_i64
// CHECK-COUNT-2: alloc_tile addr = %c4096_i64
func.func @live_round_the_loop(%in: !window, %out: !window, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  scf.for %i = %c0 to %n step %c1 {
    %y = pto.alloc_tile : !tile
    pto.texp ins(%x : !tile) outs(%y : !tile)
    pto.tstore ins(%y : !tile) outs(%out : !window)
    %z = pto.alloc_tile : !tile
    pto.tload ins(%in : !window) outs(%z : !tile)
  }
  return
}

// CHECK-LABEL: @live_through_a_view
// CHECK: alloc_tile addr = %c0_i64
// CHECK: alloc_tile addr = %c4096_i64
func.func @live_through_a_view(%in: !window, %out: !pto.partition_tensor_view<32x32xf32>) {
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  %square = pto.treshape %x : !tile -> !pto.tile_buf<vec, 32x32xf32>
  pto.texp ins(%x : !tile) outs(%y : !tile)
  pto.tstore ins(%square : !pto.tile_buf<vec, 32x32xf32>)
             outs(%out : !pto.partition_tensor_view<32x32xf32>)
  return
}

// CHECK-LABEL: @live_through_a_branch
// CHECK: alloc_tile addr = %c0_i64
// CHECK: alloc_tile addr = %c4096_i64
// CHECK: alloc_tile addr = %c8192_i64
func.func @live_through_a_branch(%in: !window, %out: !window, %which: i1) {
  %chosen = scf.if %which -> !tile {
    %x = pto.alloc_tile : !tile
    pto.tload ins(%in : !window) outs(%x : !tile)
    scf.yield %x : !tile
  } else {
    %y = pto.alloc_tile : !tile
    pto.tload ins(%in : !window) outs(%y : !tile)
    scf.yield %y : !tile
  }
  %z = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%z : !tile)
  pto.tstore ins(%chosen : !tile) outs(%out : !window)
  return
}

// CHECK-LABEL: @keeps_clear_of_given_addresses
// CHECK: alloc_tile addr = %c6144_i64
func.func @keeps_clear_of_given_addresses(%in: !window) {
  %at = arith.constant 2048 : i64
  %x = pto.alloc_tile : !tile
  %given = pto.alloc_tile addr = %at : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  return
}

// CHECK-LABEL: @keeps_clear_of_a_callee
// CHECK: alloc_tile addr = %c4096_i64
func.func @keeps_clear_of_a_callee(%in: !window, %out: !window) {
  %x = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  call @in_place(%in, %out) : (!window, !window) -> ()
  pto.tstore ins(%x : !tile) outs(%out : !window)
  return
}

// CHECK-LABEL: @places_a_reserved_buffer
// CHECK: reserve_buffer {{.*}}base = 0
// CHECK: alloc_tile addr = %c8192_i64
func.func @places_a_reserved_buffer(%in: !window) {
  %slots = pto.reserve_buffer {name = "slots", size = 8192, location = <vec>, auto = true} -> i32
  %x = pto.alloc_tile : !tile
  pto.tload ins(%in : !window) outs(%x : !tile)
  return
}

// The session goes on using its scratch tile.
// CHECK-LABEL: @kept_in_a_handle
// CHECK: alloc_tile addr = %c0_i64
// CHECK: alloc_tile addr = %c4096_i64
func.func @kept_in_a_handle(%in: !window, %workspace: !pto.ptr<i8>) {
  %scratch = pto.alloc_tile : !pto.tile_buf<vec, 1x4096xi8>
  %x = pto.alloc_tile : !tile
  %session = pto.build_async_session(%scratch, %workspace : !pto.tile_buf<vec, 1x4096xi8>, !pto.ptr<i8>)
      -> !pto.async_session
  pto.tload ins(%in : !window) outs(%x : !tile)
  return
}
