// RUN: pto-opt %s --pto-split-matmuls --canonicalize | FileCheck %s

!lhs = !pto_tile.tile<256x64xf16>
!rhs = !pto_tile.tile<64x256xf16>
!sum = !pto_tile.tile<256x256xf32>

// The factors are loaded once, before the loops. Each part is read and written by itself.
// CHECK-LABEL: @added_in_place
// CHECK-COUNT-2: pto_tile.load
// CHECK: scf.for %m = %c0 to %c256 step %c128
// CHECK: scf.for %n = %c0 to %c256 step %c64
// CHECK: pto_tile.matmul {{.*}} !pto_tile.tile<128x64xf16>, !pto_tile.tile<64x64xf16> -> !pto_tile.tile<128x64xf32>
// CHECK: pto_tile.load {{.*}} -> !pto_tile.tile<128x64xf32>
// CHECK: pto_tile.add
// CHECK: pto_tile.store
func.func @added_in_place(%a: memref<256x256xf16>, %out: memref<256x256xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %true = arith.constant true
  %id = pto_tile.task fixed blocks %c1 {
    %left = pto_tile.window %a at %c0 sizes [%c256, %c64] strides [%c256, %c1] if %true : memref<256x256xf16> -> memref<*xf16>
    %right = pto_tile.window %a at %c0 sizes [%c64, %c256] strides [%c256, %c1] if %true : memref<256x256xf16> -> memref<*xf16>
    %all = pto_tile.window %out at %c0 sizes [%c256, %c256] strides [%c256, %c1] if %true : memref<256x256xf32> -> memref<*xf32>
    %x = pto_tile.load %left valid [%c256, %c64] axes [0, 1] : memref<*xf16> -> !lhs
    %y = pto_tile.load %right valid [%c64, %c256] axes [0, 1] : memref<*xf16> -> !rhs
    %none = pto_tile.empty valid [%c256, %c256] : !sum
    %product = pto_tile.matmul %x, %y into %none first %true : !lhs, !rhs -> !sum
    %old = pto_tile.load %all valid [%c256, %c256] axes [0, 1] : memref<*xf32> -> !sum
    %new = pto_tile.add %product, %old : !sum, !sum
    pto_tile.store %new into %all axes [0, 1] : !sum, memref<*xf32>
  }
  return
}
