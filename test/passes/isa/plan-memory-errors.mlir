// RUN: not pto-opt %s --split-input-file --pto-plan-memory 2>&1 | FileCheck %s

!third = !pto.tile_buf<vec, 64x256xf32>
!small = !pto.tile_buf<vec, 1x8xf32>

func.func @one_row_too_many(%zero: f32) {
  %dead = pto.alloc_tile : !third
  %a = pto.alloc_tile : !third
  %b = pto.alloc_tile : !third
  %c = pto.alloc_tile : !third
  %straw = pto.alloc_tile : !small
  pto.texpands ins(%zero : f32) outs(%dead : !third)
  pto.texpands ins(%zero : f32) outs(%a : !third)
  pto.texpands ins(%zero : f32) outs(%b : !third)
  pto.texpands ins(%zero : f32) outs(%c : !third)
  // CHECK: :[[@LINE+5]]:3: error: the tiles that are live here take 196640 bytes of vec, which has 196608 on a2a3:
  // CHECK-NEXT: a: 65536 bytes, at {{.*}}:8
  // CHECK-NEXT: b: 65536 bytes, at {{.*}}:9
  // CHECK-NEXT: c: 65536 bytes, at {{.*}}:10
  // CHECK-NEXT: straw: 32 bytes, at {{.*}}:11
  pto.texpands ins(%zero : f32) outs(%straw : !small)
  pto.tadd ins(%a, %b : !third, !third) outs(%c : !third)
  return
}

// -----

module attributes {pto.target_arch = "a5"} {
  func.func @the_top_is_reserved() {
    // CHECK: error: the tiles that are live here take 262144 bytes of vec, which has 253952 on a5:
    %all = pto.alloc_tile : !pto.tile_buf<vec, 256x256xf32>
    return
  }
}

// -----

func.func @misaligned() {
  %at = arith.constant 3 : i64
  // CHECK: error: 'pto.alloc_tile' has the address 3, but vec needs a multiple of 32
  %x = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 16x64xf32>
  return
}

// -----

func.func @ends_outside() {
  %at = arith.constant 192544 : i64
  // CHECK: error: 'pto.alloc_tile' puts 4096 bytes at address 192544, but vec has 196608 bytes on a2a3
  %x = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 16x64xf32>
  return
}

// -----

// CHECK: error: 'func.func' has more than one block
func.func @unstructured() {
  %x = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
  cf.br ^next
^next:
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @overwrites_what_it_carries(%first: !tile, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> !tile {
    %new = pto.alloc_tile : !tile
    pto.texpands ins(%zero : f32) outs(%new : !tile)
    // CHECK: :[[@LINE+1]]:5: warning: this reads a tile from the previous iteration, which this iteration has already written
    pto.tadd ins(%old, %new : !tile, !tile) outs(%new : !tile)
    scf.yield %new : !tile
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func private @make() -> !tile

func.func @keeps_a_callees_tile() {
  // CHECK: error: 'func.call' gives a tile, whose life the planner cannot follow
  %x = call @make() : () -> !tile
  %y = pto.alloc_tile : !tile
  return
}

// -----

// They would fill vec, but the comparison reads 128 bytes past the last row.
// CHECK: error: the tiles that are live here take 196736 bytes of vec
func.func @leaves_room_for_a_comparison(%limit: f32) {
  %x = pto.alloc_tile : !pto.tile_buf<vec, 16x32xf32>
  %rest = pto.alloc_tile : !pto.tile_buf<vec, 1516x32xf32>
  %bits = pto.alloc_tile : !pto.tile_buf<vec, 16x32xui8, valid=16x4>
  pto.texpands ins(%limit : f32) outs(%rest : !pto.tile_buf<vec, 1516x32xf32>)
  pto.texpands ins(%limit : f32) outs(%x : !pto.tile_buf<vec, 16x32xf32>)
  pto.tcmps ins(%x, %limit : !pto.tile_buf<vec, 16x32xf32>, f32)
      outs(%bits : !pto.tile_buf<vec, 16x32xui8, valid=16x4>)
  pto.tabs ins(%rest : !pto.tile_buf<vec, 1516x32xf32>) outs(%rest : !pto.tile_buf<vec, 1516x32xf32>)
  return
}
