// RUN: pto-opt %s --canonicalize | FileCheck %s

// What changes neither a tile's type nor its extents goes.
// CHECK: %a = pto_tile.empty
// CHECK-NEXT: %narrow = pto_tile.set_valid %a valid [%n, %c16]
// CHECK-NEXT: pto_tile.store %narrow
!t = !pto_tile.tile<8x16xf32>
func.func @f(%x: memref<8x16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  pto_tile.task {
    %a = pto_tile.empty valid [%c8, %c16] : !t
    %b = pto_tile.reshape %a valid [%c8, %c16] : !t -> !t
    %c = pto_tile.broadcast %b valid [%c8, %c16] : !t -> !t
    %narrow = pto_tile.set_valid %c valid [%n, %c16] : !t -> !t
    %d = pto_tile.set_valid %narrow valid [%n, %c16] : !t -> !t
    pto_tile.store %d into %x[%c0, %c0] axes [0, 1] : !t, memref<8x16xf32>
  }
  return
}
