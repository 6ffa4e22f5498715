module attributes {pto.target_arch = "a2a3", ptoc.format = 1 : i64} {
  func.func @layer(%x: memref<32x32xf32>, %w: memref<16x32xf32>, %out: memref<32x16xf32>, %codes: memref<2x16xi8>) {
    %c2 = arith.constant 2 : index
    %0 = pto_tile.launch "layer" blocks %c2 {
    ^bb0(%block: index, %blocks: index, %lane: index):
      %c16 = arith.constant 16 : index
      %2 = arith.muli %block, %c16 : index
      %c0 = arith.constant 0 : index
      %3 = arith.cmpi sle, %c0, %2 : index
      %c32 = arith.constant 32 : index
      %4 = arith.subi %c32, %2 : index
      %5 = arith.maxsi %4, %c0 : index
      %6 = arith.minsi %5, %c16 : index
      %7 = arith.muli %2, %c32 : index
      %8 = arith.cmpi eq, %6, %c0 : index
      %9 = arith.ori %3, %8 : i1
      %c1_0 = arith.constant 1 : index
      %10 = pto_tile.window %x at %7 sizes [%6, %c32] strides [%c32, %c1_0] if %9 : memref<32x32xf32> -> memref<*xf32>
      %11 = pto_tile.apply "load"(%10) valid [%6, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32>
      %true = arith.constant true
      %12 = pto_tile.window %w at %c0 sizes [%c16, %c32] strides [%c32, %c1_0] if %true : memref<16x32xf32> -> memref<*xf32>
      %13 = pto_tile.apply "load"(%12) valid [%c16, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32>
      %14 = pto_tile.apply "transpose"(%13) valid [%c32, %c16] : (!pto_tile.tile<16x32xf32>) -> !pto_tile.tile<32x16xf32>
      %product = pto_tile.apply "matmul"(%11, %14) valid [%6, %c16] : (!pto_tile.tile<16x32xf32>, !pto_tile.tile<32x16xf32>) -> !pto_tile.tile<16x16xf32>
      %c8 = arith.constant 8 : index
      %15 = arith.muli %lane, %c8 : index
      %16 = arith.subi %6, %15 : index
      %17 = arith.maxsi %16, %c0 : index
      %18 = arith.minsi %17, %c8 : index
      %half = pto_tile.apply "extract"(%product, %15, %c0) valid [%18, %c16] : (!pto_tile.tile<16x16xf32>, index, index) -> !pto_tile.tile<8x16xf32>
      %19 = pto_tile.apply "trowmax"(%half) valid [%18, %c1_0] : (!pto_tile.tile<8x16xf32>) -> !pto_tile.tile<8x1xf32>
      %20 = pto_tile.apply "trowexpandsub"(%half, %19) valid [%18, %c16] : (!pto_tile.tile<8x16xf32>, !pto_tile.tile<8x1xf32>) -> !pto_tile.tile<8x16xf32>
      %21 = arith.muli %block, %c16 : index
      %22 = arith.muli %lane, %c8 : index
      %23 = arith.addi %21, %22 : index
      %24 = arith.cmpi sle, %c0, %23 : index
      %25 = arith.subi %c32, %23 : index
      %26 = arith.maxsi %25, %c0 : index
      %27 = arith.minsi %26, %c8 : index
      %28 = arith.muli %23, %c16 : index
      %29 = arith.maxsi %18, %c0 : index
      %30 = arith.minsi %29, %27 : index
      %31 = arith.cmpi eq, %30, %c0 : index
      %32 = arith.ori %24, %31 : i1
      %33 = pto_tile.window %out at %28 sizes [%30, %c16] strides [%c16, %c1_0] if %32 : memref<32x16xf32> -> memref<*xf32>
      pto_tile.perform "store"(%20, %33 : !pto_tile.tile<8x16xf32>, memref<*xf32>) {atomic, both_lanes}
    }
    %c1 = arith.constant 1 : index
    %1 = pto_tile.launch "layer" blocks %c1 {
    ^bb0(%block: index, %blocks: index, %lane: index):
      %c0 = arith.constant 0 : index
      %true = arith.constant true
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %c1_0 = arith.constant 1 : index
      %2 = pto_tile.window %x at %c0 sizes [%c2, %c16] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %3 = pto_tile.apply "load"(%2) valid [%c2, %c16] : (memref<*xf32>) -> !pto_tile.tile<2x16xf32>
      %4 = pto_tile.apply "valid"(%3) valid [%c1_0, %c16] : (!pto_tile.tile<2x16xf32>) -> !pto_tile.tile<2x16xf32>
      %padded = pto_tile.apply "fillpad"(%4) valid [%c2, %c16] {pad = 1 : i64} : (!pto_tile.tile<2x16xf32>) -> !pto_tile.tile<2x16xf32>
      %c4 = arith.constant 4 : index
      %5 = pto_tile.apply "tmuls"(%padded, %c4) valid [%c2, %c16] : (!pto_tile.tile<2x16xf32>, index) -> !pto_tile.tile<2x16xf32>
      %6 = pto_tile.apply "cast"(%5) valid [%c2, %c16] {mode = "floor"} : (!pto_tile.tile<2x16xf32>) -> !pto_tile.tile<2x16xi8>
      %7 = pto_tile.window %codes at %c0 sizes [%c2, %c16] strides [%c16, %c1_0] if %true : memref<2x16xi8> -> memref<*xi8>
      pto_tile.perform "store"(%6, %7 : !pto_tile.tile<2x16xi8>, memref<*xi8>)
    }
    return
  }
}
