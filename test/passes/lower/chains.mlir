// RUN: pto-opt %s --pto-lower-kernels --canonicalize | FileCheck %s
!tile = !pto_tile.tile<8x64xf32, vec>
!column = !pto_tile.tile<8x1xf32, vec>
!halves = !pto_tile.tile<8x64xf16, vec>
!matrix = memref<16x64xf32>

module attributes {pto.target_arch = "cpu"} {
// A fold ends a loop. No tile is needed at all.
// CHECK-LABEL: func.func @softmax
// CHECK-NOT: alloc_tile
// CHECK: pto.tfused ins(%{{.*}} : !pto.partition_tensor_view<8x64xf32>, index) outs(%{{.*}} : !pto.partition_tensor_view<8x64xf32>)
// CHECK-SAME: "over #40; get %0; rowmax t0; over #40; get %0; sub t0; exp; put t1; rowsum t2; over #40; get t1; div t2; put %2"
pto_block.kernel @softmax vector reads(%x: !matrix) writes(%y: !matrix) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  pto_tile.task {
    %t = pto_tile.load %x[%c0, %c0] valid [%c8, %c64] axes [0, 1] : !matrix -> !tile
    %top = pto_tile.amax %t axis 1 : !tile -> !column
    %d = pto_tile.sub %t, %top : !tile, !column
    %e = pto_tile.exp %d : !tile
    %sum = pto_tile.sum %e axis 1 : !tile -> !column
    %q = pto_tile.div %e, %sum : !tile, !column
    pto_tile.store %q into %y[%c0, %c0] axes [0, 1] : !tile, !matrix
  }
}

// A difference is cheaper to take again than to keep.
// CHECK-LABEL: func.func @centred
// CHECK: "over #40; get %0; rowsum t0; over #40; get %0; sub t0; square; rowsum t1; over #40; get %0; sub t0; div t1; put %2"
pto_block.kernel @centred vector reads(%x: !matrix) writes(%y: !matrix) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  pto_tile.task {
    %t = pto_tile.load %x[%c0, %c0] valid [%c8, %c64] axes [0, 1] : !matrix -> !tile
    %sum = pto_tile.sum %t axis 1 : !tile -> !column
    %d = pto_tile.sub %t, %sum : !tile, !column
    %squares = pto_tile.mul %d, %d : !tile, !tile
    %spread = pto_tile.sum %squares axis 1 : !tile -> !column
    %q = pto_tile.div %d, %spread : !tile, !column
    pto_tile.store %q into %y[%c0, %c0] axes [0, 1] : !tile, !matrix
  }
}

// What no chain can do passes through tiles. The load is read where it lies, by both chains.
// CHECK-LABEL: func.func @parted
// CHECK-NOT: pto.tload
// CHECK: pto.tfused {{.*}} outs(%[[ABS:.*]] : !pto.tile_buf{{.*}} "over #40; get %0; abs; put %2"
// CHECK: pto.trecip ins(%[[ABS]]
// CHECK-NOT: pto.tload
// CHECK: pto.tfused {{.*}} "over #40; get %1; mul %0; put %3"
pto_block.kernel @parted vector reads(%x: !matrix) writes(%y: memref<8x64xf16>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  pto_tile.task {
    %t = pto_tile.load %x[%c0, %c0] valid [%c8, %c64] axes [0, 1] : !matrix -> !tile
    %a = pto_tile.abs %t : !tile
    %l = pto_tile.trecip %a valid [%c8, %c64] : (!tile) -> !tile
    %m = pto_tile.mul %l, %t : !tile, !tile
    %h = pto_tile.cast %m : !tile -> !halves
    pto_tile.store %h into %y[%c0, %c0] axes [0, 1] : !halves, memref<8x64xf16>
  }
}

// What is overwritten in place is read first. What is overwritten a row further on is loaded whole.
// CHECK-LABEL: func.func @overwritten
// CHECK: pto.tload
// CHECK: pto.tfused {{.*}} "over #40; get %0; neg; put %3; get %1; rsub %0; put %4"
pto_block.kernel @overwritten vector writes(%x: !matrix, %y: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  pto_tile.task {
    %t = pto_tile.load %x[%c0, %c0] valid [%c8, %c64] axes [0, 1] : !matrix -> !tile
    %u = pto_tile.load %y[%c0, %c0] valid [%c8, %c64] axes [0, 1] : !matrix -> !tile
    %n = pto_tile.neg %t : !tile
    pto_tile.store %n into %x[%c1, %c0] axes [0, 1] : !tile, !matrix
    %s = pto_tile.sub %t, %u : !tile, !tile
    pto_tile.store %s into %y[%c0, %c0] axes [0, 1] : !tile, !matrix
  }
}
}
