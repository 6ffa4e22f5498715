module attributes {pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 2 : i64} {
  pto_block.kernel @both_0 mixed reads(%x: memref<32x32xf32>, %w: memref<32x32xf32>) writes(%given: memref<32x32xf32>, %from_cube: memref<?xf32>, %given_0: memref<32x32xf32>, %out: memref<32x32xf32>) {
    %c16 = arith.constant 16 : index
    %c512 = arith.constant 512 : index
    %true = arith.constant true
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %c1024 = arith.constant 1024 : index
    %c0 = arith.constant 0 : index
    pto_tile.task fixed {
      %0 = pto_tile.block_index
      %1 = pto_tile.lane
      %row = arith.muli %1, %c16 : index
      %2 = arith.muli %1, %c512 : index
      %3 = pto_tile.window %x at %2 sizes [%c16, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %4 = pto_tile.load %3 valid [%c16, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<16x32xf32, vec>
      %5 = pto_tile.fillpad %4 with "zero" valid [%c16, %c32] : !pto_tile.tile<16x32xf32, vec> -> !pto_tile.tile<16x32xf32, vec>
      %6 = arith.muli %0, %c1024 : index
      %7 = arith.addi %6, %2 : index
      %8 = pto_tile.window %given at %7 sizes [%c16, %c32] strides [%c32, %c1] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %5 into %8 axes [0, 1] : !pto_tile.tile<16x32xf32, vec>, memref<*xf32>
      %9 = pto_tile.window %given at %6 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %given_1 = pto_tile.load %9 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32, mat>
      %10 = pto_tile.window %w at %c0 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %11 = pto_tile.load %10 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32, mat>
      %12 = pto_tile.empty valid [%c32, %c32] : !pto_tile.tile<32x32xf32, acc>
      %left = pto_tile.move %given_1 valid [%c32, %c32] : !pto_tile.tile<32x32xf32, mat> -> !pto_tile.tile<32x32xf32, left>
      %right = pto_tile.move %11 valid [%c32, %c32] : !pto_tile.tile<32x32xf32, mat> -> !pto_tile.tile<32x32xf32, right>
      %13 = pto_tile.matmul %left, %right into %12 first %true : !pto_tile.tile<32x32xf32, left>, !pto_tile.tile<32x32xf32, right> -> !pto_tile.tile<32x32xf32, acc>
      %half = pto_tile.window %from_cube at %6 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<?xf32> -> memref<*xf32>
      pto_tile.store %13 into %half axes [0, 1] : !pto_tile.tile<32x32xf32, acc>, memref<*xf32>
      %half_2 = pto_tile.window %from_cube at %7 sizes [%c16, %c32] strides [%c32, %c1] if %true : memref<?xf32> -> memref<*xf32>
      %half_3 = pto_tile.load %half_2 valid [%c16, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<16x32xf32, vec>
      %14 = arith.index_cast %row : index to i64
      %15 = arith.sitofp %14 : i64 to f32
      %16 = pto_tile.add %half_3, %15 : !pto_tile.tile<16x32xf32, vec>, f32
      %17 = pto_tile.window %given_0 at %7 sizes [%c16, %c32] strides [%c32, %c1] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %16 into %17 axes [0, 1] : !pto_tile.tile<16x32xf32, vec>, memref<*xf32>
      %18 = pto_tile.window %given_0 at %6 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %given_4 = pto_tile.load %18 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32, mat>
      %19 = pto_tile.window %w at %c0 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<32x32xf32> -> memref<*xf32>
      %20 = pto_tile.load %19 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32, mat>
      %21 = pto_tile.empty valid [%c32, %c32] : !pto_tile.tile<32x32xf32, acc>
      %left_5 = pto_tile.move %given_4 valid [%c32, %c32] : !pto_tile.tile<32x32xf32, mat> -> !pto_tile.tile<32x32xf32, left>
      %right_6 = pto_tile.move %20 valid [%c32, %c32] : !pto_tile.tile<32x32xf32, mat> -> !pto_tile.tile<32x32xf32, right>
      %22 = pto_tile.matmul %left_5, %right_6 into %21 first %true : !pto_tile.tile<32x32xf32, left>, !pto_tile.tile<32x32xf32, right> -> !pto_tile.tile<32x32xf32, acc>
      %half_7 = pto_tile.window %from_cube at %6 sizes [%c32, %c32] strides [%c32, %c1] if %true : memref<?xf32> -> memref<*xf32>
      pto_tile.store %22 into %half_7 axes [0, 1] : !pto_tile.tile<32x32xf32, acc>, memref<*xf32>
      %half_8 = pto_tile.window %from_cube at %7 sizes [%c16, %c32] strides [%c32, %c1] if %true : memref<?xf32> -> memref<*xf32>
      %half_9 = pto_tile.load %half_8 valid [%c16, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<16x32xf32, vec>
      %23 = pto_tile.window %out at %2 sizes [%c16, %c32] strides [%c32, %c1] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %half_9 into %23 axes [0, 1] : !pto_tile.tile<16x32xf32, vec>, memref<*xf32>
    }
  }
  func.func @both(%x: memref<32x32xf32>, %w: memref<32x32xf32>, %out: memref<32x32xf32>) attributes {pto_exec.entry} {
    %c1024 = arith.constant 1024 : index
    %c1 = arith.constant 1 : index
    %0 = pto_exec.alloc : memref<32x32xf32>
    %1 = pto_exec.alloc : memref<32x32xf32>
    %from_cube = pto_exec.alloc[%c1024] : memref<?xf32>
    %2 = pto_exec.submit cube @both_0 vector @both_0 second_vector @both_0 blocks %c1 reads(%x, %w : memref<32x32xf32>, memref<32x32xf32>) writes(%0, %from_cube, %1, %out : memref<32x32xf32>, memref<?xf32>, memref<32x32xf32>, memref<32x32xf32>)
    return
  }
}
