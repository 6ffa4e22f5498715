// RUN: pto-opt %s --pto-legalize-tiles | FileCheck %s --check-prefixes=CHECK,A2A3
// RUN: pto-opt %s --pto-set-target=target=a5 --pto-legalize-tiles | FileCheck %s --check-prefixes=CHECK,A5

!half = !pto_tile.tile<8x16xbf16>

// a2a3 adds no bf16, and no chip has a sine.
// CHECK-LABEL: @f
// A2A3: pto_tile.add {{.*}}xf32>
// A5: pto_tile.add {{.*}}xbf16>
// CHECK-NOT: pto_tile.sin
// CHECK: pto_tile.choose
// CHECK-NOT: pto_tile.sin
// CHECK: pto_tile.store
func.func @f(%x: memref<8x16xbf16>, %n: index) {
  pto_tile.task fixed blocks %n {
    %a = pto_tile.load %x[%n, %n] valid [%n, %n] axes [0, 1] : memref<8x16xbf16> -> !half
    %b = pto_tile.add %a, %a : !half, !half
    %c = pto_tile.sin %b : !half
    pto_tile.store %c into %x[%n, %n] axes [0, 1] : !half, memref<8x16xbf16>
  }
  return
}
