// RUN: pto-opt %s | FileCheck %s
// RUN: pto-opt %s --mlir-print-op-generic | pto-opt | FileCheck %s

!square = !pto_tile.tile<16x16xf32>
!column = !pto_tile.tile<16x1xf32>
func.func @every_form(%x: memref<?x?xf32>, %n: index, %s: f32, %first: i1) {
  // CHECK: pto_tile.task [%i, %rows] in %n by 16, [%j, %cols] in %n by 16 {
  pto_tile.task [%i, %rows] in %n by 16, [%j, %cols] in %n by 16 {
    // CHECK: %a = pto_tile.load %x[%i, %j] valid [%rows, %cols] axes [0, 1]
    %a = pto_tile.load %x[%i, %j] valid [%rows, %cols] axes [0, 1] : memref<?x?xf32> -> !square
    // CHECK: %f = pto_tile.full %s valid [%rows, %cols]
    %f = pto_tile.full %s valid [%rows, %cols] : f32 -> !square
    // CHECK: %top = pto_tile.amax %a axis 1
    %top = pto_tile.amax %a axis 1 : !square -> !column
    // CHECK: %wide = pto_tile.broadcast %top valid [%rows, %cols]
    %wide = pto_tile.broadcast %top valid [%rows, %cols] : !column -> !square
    // CHECK: %d = pto_tile.sub %f, %top
    %d = pto_tile.sub %f, %top : !square, !column
    // CHECK: %t = pto_tile.transpose %d
    %t = pto_tile.transpose %d : !square -> !square
    // CHECK: %h = pto_tile.cast %t mode "odd"
    %h = pto_tile.cast %t mode "odd" : !square -> !pto_tile.tile<16x16xf16, vec>
    // CHECK: %m = pto_tile.move %a valid [%rows, %cols]
    %m = pto_tile.move %a valid [%rows, %cols] : !square -> !pto_tile.tile<16x16xf32, left>
    // CHECK: %p = pto_tile.extract %a[%i, %j] valid [%rows, %cols]
    %p = pto_tile.extract %a[%i, %j] valid [%rows, %cols] : !square -> !column
    // CHECK: %sum = pto_tile.empty valid [%rows, %cols]
    %sum = pto_tile.empty valid [%rows, %cols] : !square
    // CHECK: %c = pto_tile.matmul %a, %wide into %sum first %first
    %c = pto_tile.matmul %a, %wide into %sum first %first : !square, !square -> !square
    // CHECK: pto_tile.store %c into %x[%i, %j] axes [0, 1]
    pto_tile.store %c into %x[%i, %j] axes [0, 1] : !square, memref<?x?xf32>
  }
  return
}
