// RUN: pto-opt %s --pto-check-level=level=tile
// RUN: not pto-opt %s --pto-check-level=level=block 2>&1 | FileCheck %s
// RUN: not pto-opt %s --pto-block-to-exec 2>&1 | FileCheck %s --check-prefix=SKIPPED
// RUN: not pto-opt %s --pto-check-level=level=attic 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK: 'pto_tile.task' is left after lowering to the block level; it belongs to the tile level
// SKIPPED: 'pto_tile.task' is left after lowering to the exec level
// UNKNOWN: the level is tile, block, exec or isa, not 'attic'
func.func @f(%x: memref<8xf32>, %n: index) {
  pto_tile.task {
    %a = pto_tile.empty valid [%n, %n] : !pto_tile.tile<1x8xf32>
    pto_tile.store %a into %x[%n] axes [-1, 0] : !pto_tile.tile<1x8xf32>, memref<8xf32>
  }
  return
}
