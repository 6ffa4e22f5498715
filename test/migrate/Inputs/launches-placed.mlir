module attributes {pto.target_arch = "a2a3", ptoc.format = 1 : i64} {
  func.func @layer(%x: memref<32x32xf32>, %w: memref<16x32xf32>, %out: memref<32x16xf32>, %codes: memref<2x16xi8>) {
    %c2 = arith.constant 2 : index
    %c512 = arith.constant 512 : index
    %c1 = arith.constant 1 : index
    %0 = arith.muli %c2, %c512 : index
    %from_cube = pto_exec.alloc[%0] : memref<?xf32>
    %1 = pto_tile.launch "layer" blocks %c2 {
    ^bb0(%block: index, %blocks: index, %lane: index):
      %c16 = arith.constant 16 : index
      %3 = arith.muli %block, %c16 : index
      %c0 = arith.constant 0 : index
      %4 = arith.cmpi sle, %c0, %3 : index
      %c32 = arith.constant 32 : index
      %5 = arith.subi %c32, %3 : index
      %6 = arith.maxsi %5, %c0 : index
      %7 = arith.minsi %6, %c16 : index
      %8 = arith.muli %3, %c32 : index
      %9 = arith.cmpi eq, %7, %c0 : index
      %10 = arith.ori %4, %9 : i1
      %c1_1 = arith.constant 1 : index
      %11 = pto_tile.window %x at %8 sizes [%7, %c32] strides [%c32, %c1_1] if %10 : memref<32x32xf32> -> memref<*xf32>
      %12 = pto_tile.apply "load"(%11) valid [%7, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32, mat>
      %true = arith.constant true
      %13 = pto_tile.window %w at %c0 sizes [%c16, %c32] strides [%c32, %c1_1] if %true : memref<16x32xf32> -> memref<*xf32>
      %14 = pto_tile.apply "load"(%13) valid [%c16, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32, mat>
      %15 = pto_tile.apply "transpose"(%14) valid [%c32, %c16] : (!pto_tile.tile<16x32xf32, mat>) -> !pto_tile.tile<32x16xf32, mat>
      %c0_2 = arith.constant 0 : index
      %c0_3 = arith.constant 0 : index
      %c32_4 = arith.constant 32 : index
      %product = pto_tile.apply "extract"(%12, %c0_2, %c0_3) valid [%7, %c32] : (!pto_tile.tile<16x32xf32, mat>, index, index) -> !pto_tile.tile<16x32xf32, left>
      %product_5 = pto_tile.apply "extract"(%15, %c0_3, %c0_2) valid [%c32, %c16] : (!pto_tile.tile<32x16xf32, mat>, index, index) -> !pto_tile.tile<32x16xf32, right>
      %product_6 = pto_tile.apply "matmul"(%product, %product_5) valid [%7, %c16] : (!pto_tile.tile<16x32xf32, left>, !pto_tile.tile<32x16xf32, right>) -> !pto_tile.tile<16x16xf32, acc>
      %c8 = arith.constant 8 : index
      %16 = arith.muli %lane, %c8 : index
      %17 = arith.subi %7, %16 : index
      %18 = arith.maxsi %17, %c0 : index
      %19 = arith.minsi %18, %c8 : index
      %true_7 = arith.constant true
      %half = arith.muli %block, %c512 : index
      %c16_8 = arith.constant 16 : index
      %c1_9 = arith.constant 1 : index
      %half_10 = pto_tile.window %from_cube at %half sizes [%7, %c16] strides [%c16_8, %c1_9] if %true_7 : memref<?xf32> -> memref<*xf32>
      pto_tile.perform "store"(%product_6, %half_10 : !pto_tile.tile<16x16xf32, acc>, memref<*xf32>)
      %20 = arith.muli %16, %c16_8 : index
      %21 = arith.addi %half, %20 : index
      %half_11 = pto_tile.window %from_cube at %21 sizes [%19, %c16] strides [%c16_8, %c1_9] if %true_7 : memref<?xf32> -> memref<*xf32>
      %half_12 = pto_tile.apply "load"(%half_11) valid [%19, %c16] : (memref<*xf32>) -> !pto_tile.tile<8x16xf32, vec>
      %22 = pto_tile.apply "trowmax"(%half_12) valid [%19, %c1_1] : (!pto_tile.tile<8x16xf32, vec>) -> !pto_tile.tile<8x1xf32, vec>
      %23 = pto_tile.apply "trowexpandsub"(%half_12, %22) valid [%19, %c16] : (!pto_tile.tile<8x16xf32, vec>, !pto_tile.tile<8x1xf32, vec>) -> !pto_tile.tile<8x16xf32, vec>
      %24 = arith.muli %block, %c16 : index
      %25 = arith.muli %lane, %c8 : index
      %26 = arith.addi %24, %25 : index
      %27 = arith.cmpi sle, %c0, %26 : index
      %28 = arith.subi %c32, %26 : index
      %29 = arith.maxsi %28, %c0 : index
      %30 = arith.minsi %29, %c8 : index
      %31 = arith.muli %26, %c16 : index
      %32 = arith.maxsi %19, %c0 : index
      %33 = arith.minsi %32, %30 : index
      %34 = arith.cmpi eq, %33, %c0 : index
      %35 = arith.ori %27, %34 : i1
      %36 = pto_tile.window %out at %31 sizes [%33, %c16] strides [%c16, %c1_1] if %35 : memref<32x16xf32> -> memref<*xf32>
      pto_tile.perform "store"(%23, %36 : !pto_tile.tile<8x16xf32, vec>, memref<*xf32>) {atomic, both_lanes}
    }
    %c1_0 = arith.constant 1 : index
    %2 = pto_tile.launch "layer" blocks %c1_0 {
    ^bb0(%block: index, %blocks: index, %lane: index):
      %c0 = arith.constant 0 : index
      %true = arith.constant true
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %c1_1 = arith.constant 1 : index
      %3 = pto_tile.window %x at %c0 sizes [%c2, %c16] strides [%c32, %c1_1] if %true : memref<32x32xf32> -> memref<*xf32>
      %4 = pto_tile.apply "load"(%3) valid [%c2, %c16] : (memref<*xf32>) -> !pto_tile.tile<2x16xf32, vec>
      %5 = pto_tile.apply "valid"(%4) valid [%c1_1, %c16] : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xf32, vec>
      %padded = pto_tile.apply "fillpad"(%5) valid [%c2, %c16] {pad = 1 : i64} : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xf32, vec>
      %c4 = arith.constant 4 : index
      %6 = pto_tile.apply "tmuls"(%padded, %c4) valid [%c2, %c16] : (!pto_tile.tile<2x16xf32, vec>, index) -> !pto_tile.tile<2x16xf32, vec>
      %7 = pto_tile.apply "cast"(%6) valid [%c2, %c16] {mode = "floor"} : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xi8, vec>
      %8 = pto_tile.window %codes at %c0 sizes [%c2, %c16] strides [%c16, %c1_1] if %true : memref<2x16xi8> -> memref<*xi8>
      pto_tile.perform "store"(%7, %8 : !pto_tile.tile<2x16xi8, vec>, memref<*xi8>)
    }
    return
  }
}

