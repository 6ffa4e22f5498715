// RUN: pto-opt %s --pto-tile-matmuls --canonicalize | FileCheck %s

!lhs = !pto_tile.tile<256x256xf16, mat>
!sum = !pto_tile.tile<256x256xf32, acc>

// The sum takes 256 KiB, twice what acc holds; and left holds half of an operand.
// CHECK-LABEL: @too_large
// CHECK: scf.for %[[N:.*]] = %c0 to %c256 step %c128
// CHECK: scf.for %k = %c0 to %c256 step %c64
// CHECK: pto_tile.extract %a[%c0, %k]{{.*}}<256x64xf16, left>
// CHECK: pto_tile.extract %a[%k, %[[N]]]{{.*}}<64x128xf16, right>
// CHECK: pto_tile.matmul {{.*}} -> !pto_tile.tile<256x128xf32, acc>
// CHECK: pto_tile.store
func.func @too_large(%out: memref<256x256xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %true = arith.constant true
  pto_tile.task fixed blocks %c1 {
    %w = pto_tile.window %out at %c0 sizes [%c256, %c256] strides [%c256, %c1] if %true : memref<256x256xf32> -> memref<*xf32>
    %a = pto_tile.empty valid [%c256, %c256] : !lhs
    %none = pto_tile.empty valid [%c256, %c256] : !sum
    %p = pto_tile.matmul %a, %a into %none first %true : !lhs, !lhs -> !sum
    pto_tile.store %p into %w axes [0, 1] : !sum, memref<*xf32>
  }
  return
}

!part = !pto_tile.tile<64x64xf16, mat>
!small = !pto_tile.tile<64x64xf32, acc>

// A given depth holds, and a part of an operand is taken from the whole.
// CHECK-LABEL: @given
// CHECK: scf.for %k = %c0 to %c64 step %c16
// CHECK: %[[AT:.*]] = arith.addi %k, %c64
// CHECK: pto_tile.extract %a[%c0, %[[AT]]]{{.*}}<64x16xf16, left>
// CHECK: pto_tile.extract %a[%k, %c64]{{.*}}<16x64xf16, right>
func.func @given(%out: memref<64x64xf32>, %first: i1) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  pto_tile.task {
    %a = pto_tile.empty valid [%c64, %c64] : !lhs
    %b = pto_tile.extract %a[%c0, %c64] valid [%c64, %c64] : !lhs -> !part
    %none = pto_tile.empty valid [%c64, %c64] : !small
    %p = pto_tile.matmul %b, %b into %none first %first {depth = 16} : !part, !part -> !small
    pto_tile.store %p into %out[%c0, %c0] axes [0, 1] : !small, memref<64x64xf32>
  }
  return
}
