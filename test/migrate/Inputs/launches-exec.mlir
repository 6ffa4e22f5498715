module attributes {pto.target_arch = "a2a3", ptoc.format = 1 : i64} {
  pto_block.kernel @layer_cube cube reads(%x: memref<32x32xf32>, %w: memref<16x32xf32>) writes(%from_cube: memref<?xf32>, %out: memref<32x16xf32>) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %true = arith.constant true
    %c512 = arith.constant 512 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    pto_tile.core {
    ^bb0(%arg4: index, %arg5: index):
      %0 = arith.muli %arg4, %c512 : index
      %1 = pto_tile.window %x at %0 sizes [%c16, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %2 = pto_tile.apply "load"(%1) valid [%c16, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32, mat>
      %3 = pto_tile.window %w at %c0 sizes [%c16, %c32] strides [%c32, %c1] if %true : memref<16x32xf32> -> memref<*xf32>
      %4 = pto_tile.apply "load"(%3) valid [%c16, %c32] : (memref<*xf32>) -> !pto_tile.tile<16x32xf32, mat>
      %5 = pto_tile.apply "transpose"(%4) valid [%c32, %c16] : (!pto_tile.tile<16x32xf32, mat>) -> !pto_tile.tile<32x16xf32, mat>
      %product = pto_tile.apply "extract"(%2, %c0, %c0) valid [%c16, %c32] : (!pto_tile.tile<16x32xf32, mat>, index, index) -> !pto_tile.tile<16x32xf32, left>
      %product_0 = pto_tile.apply "extract"(%5, %c0, %c0) valid [%c32, %c16] : (!pto_tile.tile<32x16xf32, mat>, index, index) -> !pto_tile.tile<32x16xf32, right>
      %product_1 = pto_tile.apply "matmul"(%product, %product_0) valid [%c16, %c16] : (!pto_tile.tile<16x32xf32, left>, !pto_tile.tile<32x16xf32, right>) -> !pto_tile.tile<16x16xf32, acc>
      %half = pto_tile.window %from_cube at %0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<?xf32> -> memref<*xf32>
      pto_tile.perform "store"(%product_1, %half : !pto_tile.tile<16x16xf32, acc>, memref<*xf32>)
      pto_tile.perform "signal"() {cores = 1 : i64, flag = 7 : i64, pipe = #pto.pipe<PIPE_FIX>}
    }
  }
  pto_block.kernel @layer_vector vector reads(%x: memref<32x32xf32>, %w: memref<16x32xf32>) writes(%from_cube: memref<?xf32>, %out: memref<32x16xf32>) {
    %c256 = arith.constant 256 : index
    %c8 = arith.constant 8 : index
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    %c512 = arith.constant 512 : index
    %c16 = arith.constant 16 : index
    pto_tile.core {
    ^bb0(%arg4: index, %arg5: index):
      %0 = arith.muli %arg4, %c512 : index
      %half = pto_tile.window %from_cube at %0 sizes [%c8, %c16] strides [%c16, %c1] if %true : memref<?xf32> -> memref<*xf32>
      pto_tile.perform "await"() {cores = 6 : i64, flag = 7 : i64}
      %half_0 = pto_tile.apply "load"(%half) valid [%c8, %c16] : (memref<*xf32>) -> !pto_tile.tile<8x16xf32, vec>
      %1 = pto_tile.apply "trowmax"(%half_0) valid [%c8, %c1] : (!pto_tile.tile<8x16xf32, vec>) -> !pto_tile.tile<8x1xf32, vec>
      %2 = pto_tile.apply "trowexpandsub"(%half_0, %1) valid [%c8, %c16] : (!pto_tile.tile<8x16xf32, vec>, !pto_tile.tile<8x1xf32, vec>) -> !pto_tile.tile<8x16xf32, vec>
      %3 = arith.muli %arg4, %c256 : index
      %4 = pto_tile.window %out at %3 sizes [%c8, %c16] strides [%c16, %c1] if %true : memref<32x16xf32> -> memref<*xf32>
      pto_tile.perform "store"(%2, %4 : !pto_tile.tile<8x16xf32, vec>, memref<*xf32>) {atomic, both_lanes}
    }
  }
  pto_block.kernel @layer_second_vector vector reads(%x: memref<32x32xf32>, %w: memref<16x32xf32>) writes(%from_cube: memref<?xf32>, %out: memref<32x16xf32>) {
    %c128 = arith.constant 128 : index
    %c8 = arith.constant 8 : index
    %true = arith.constant true
    %c512 = arith.constant 512 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    pto_tile.core {
    ^bb0(%arg4: index, %arg5: index):
      %0 = arith.muli %arg4, %c16 : index
      %1 = arith.muli %arg4, %c512 : index
      %2 = arith.addi %1, %c128 : index
      %half = pto_tile.window %from_cube at %2 sizes [%c8, %c16] strides [%c16, %c1] if %true : memref<?xf32> -> memref<*xf32>
      pto_tile.perform "await"() {cores = 6 : i64, flag = 7 : i64}
      %half_0 = pto_tile.apply "load"(%half) valid [%c8, %c16] : (memref<*xf32>) -> !pto_tile.tile<8x16xf32, vec>
      %3 = pto_tile.apply "trowmax"(%half_0) valid [%c8, %c1] : (!pto_tile.tile<8x16xf32, vec>) -> !pto_tile.tile<8x1xf32, vec>
      %4 = pto_tile.apply "trowexpandsub"(%half_0, %3) valid [%c8, %c16] : (!pto_tile.tile<8x16xf32, vec>, !pto_tile.tile<8x1xf32, vec>) -> !pto_tile.tile<8x16xf32, vec>
      %5 = arith.addi %0, %c8 : index
      %6 = arith.muli %5, %c16 : index
      %7 = pto_tile.window %out at %6 sizes [%c8, %c16] strides [%c16, %c1] if %true : memref<32x16xf32> -> memref<*xf32>
      pto_tile.perform "store"(%4, %7 : !pto_tile.tile<8x16xf32, vec>, memref<*xf32>) {atomic, both_lanes}
    }
  }
  pto_block.kernel @layer_0 vector reads(%x: memref<32x32xf32>) writes(%codes: memref<2x16xi8>) {
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %c16 = arith.constant 16 : index
    %c2 = arith.constant 2 : index
    %true = arith.constant true
    %c0 = arith.constant 0 : index
    pto_tile.core {
    ^bb0(%arg2: index, %arg3: index):
      %0 = pto_tile.window %x at %c0 sizes [%c2, %c16] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %1 = pto_tile.apply "load"(%0) valid [%c2, %c16] : (memref<*xf32>) -> !pto_tile.tile<2x16xf32, vec>
      %2 = pto_tile.apply "valid"(%1) valid [%c1, %c16] : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xf32, vec>
      %padded = pto_tile.apply "fillpad"(%2) valid [%c2, %c16] {pad = 1 : i64} : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xf32, vec>
      %3 = pto_tile.apply "tmuls"(%padded, %c4) valid [%c2, %c16] : (!pto_tile.tile<2x16xf32, vec>, index) -> !pto_tile.tile<2x16xf32, vec>
      %4 = pto_tile.apply "cast"(%3) valid [%c2, %c16] {mode = "floor"} : (!pto_tile.tile<2x16xf32, vec>) -> !pto_tile.tile<2x16xi8, vec>
      %5 = pto_tile.window %codes at %c0 sizes [%c2, %c16] strides [%c16, %c1] if %true : memref<2x16xi8> -> memref<*xi8>
      pto_tile.perform "store"(%4, %5 : !pto_tile.tile<2x16xi8, vec>, memref<*xi8>)
    }
  }
  func.func @layer(%x: memref<32x32xf32>, %w: memref<16x32xf32>, %out: memref<32x16xf32>, %codes: memref<2x16xi8>) attributes {pto_exec.entry} {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c1024 = arith.constant 1024 : index
    %from_cube = pto_exec.alloc[%c1024] : memref<?xf32>
    %0 = pto_exec.submit blocks %c2 reads(%x, %w : memref<32x32xf32>, memref<16x32xf32>) writes(%from_cube, %out : memref<?xf32>, memref<32x16xf32>) {cube = @layer_cube, second_vector = @layer_second_vector, vector = @layer_vector}
    %1 = pto_exec.submit blocks %c1 reads(%x : memref<32x32xf32>) writes(%codes : memref<2x16xi8>) {vector = @layer_0}
    return
  }
}
