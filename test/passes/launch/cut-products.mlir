// RUN: pto-opt %s --pto-cut-products --canonicalize | FileCheck %s

!lhs = !pto_tile.tile<256x256xf16, mat>
!sum = !pto_tile.tile<256x256xf32, acc>

// The sum takes 256 KiB, twice what acc holds; and left holds half of an operand.
// CHECK-LABEL: @too_large
func.func @too_large(%a: !lhs, %out: memref<256x256xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %true = arith.constant true
  %w = pto_tile.window %out at %c0 sizes [%c256, %c256] strides [%c256, %c1] if %true : memref<256x256xf32> -> memref<*xf32>
  // CHECK: scf.for %[[N:.*]] = %c0 to %c256 step %c128
  // CHECK: scf.for %[[K:.*]] = %c0 to %c256 step %c64
  // CHECK: "extract"(%a, %c0, %[[K]]){{.*}}<256x64xf16, left>
  // CHECK: "extract"(%a, %[[K]], %[[N]]){{.*}}<64x128xf16, right>
  // CHECK: "matmul"{{.*}} -> !pto_tile.tile<256x128xf32, acc>
  // CHECK: "store"
  %p = pto_tile.apply "matmul"(%a, %a) valid [%c256, %c256] : (!lhs, !lhs) -> !sum
  pto_tile.perform "store"(%p, %w : !sum, memref<*xf32>)
  return
}
