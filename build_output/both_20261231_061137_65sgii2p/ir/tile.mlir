module attributes {pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 2 : i64} {
  func.func @both(%x: memref<32x32xf32>, %w: memref<32x32xf32>, %out: memref<32x32xf32>) {
    %0 = pto_exec.alloc : memref<32x32xf32>
    %1 = pto_exec.alloc : memref<32x32xf32>
    %c1 = arith.constant 1 : index
    %2 = pto_tile.task fixed blocks %c1 attributes {label = "both"} {
      %3 = pto_tile.block_index
      %4 = pto_tile.lane
      %c16 = arith.constant 16 : index
      %row = arith.muli %4, %c16 : index
      %c32 = arith.constant 32 : index
      %5 = arith.subi %c32, %row : index
      %c0 = arith.constant 0 : index
      %6 = arith.maxsi %5, %c0 : index
      %7 = arith.minsi %6, %c16 : index
      %8 = arith.muli %row, %c32 : index
      %c1_0 = arith.constant 1 : index
      %true = arith.constant true
      %9 = pto_tile.window %x at %8 sizes [%7, %c32] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %10 = pto_tile.load %9 valid [%7, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<16x32xf32>
      %11 = pto_tile.fillpad %10 with "zero" valid [%c16, %c32] : !pto_tile.tile<16x32xf32> -> !pto_tile.tile<16x32xf32>
      %12 = arith.muli %4, %c16 : index
      %13 = arith.muli %3, %c32 : index
      %14 = arith.muli %13, %c32 : index
      %15 = arith.subi %c32, %12 : index
      %16 = arith.maxsi %15, %c0 : index
      %17 = arith.minsi %16, %c16 : index
      %18 = arith.muli %12, %c32 : index
      %19 = arith.addi %14, %18 : index
      %20 = arith.minsi %c16, %17 : index
      %21 = pto_tile.window %0 at %19 sizes [%20, %c32] strides [%c32, %c1_0] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %11 into %21 axes [0, 1] : !pto_tile.tile<16x32xf32>, memref<*xf32>
      %22 = pto_tile.window %0 at %14 sizes [%c32, %c32] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %given = pto_tile.load %22 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32>
      %23 = pto_tile.window %w at %c0 sizes [%c32, %c32] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %24 = pto_tile.load %23 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32>
      %25 = pto_tile.empty valid [%c32, %c32] : !pto_tile.tile<32x32xf32>
      %26 = pto_tile.matmul %given, %24 into %25 first %true : !pto_tile.tile<32x32xf32>, !pto_tile.tile<32x32xf32> -> !pto_tile.tile<32x32xf32>
      %27 = arith.muli %4, %c16 : index
      %half = pto_tile.extract %26[%27, %c0] valid [%c16, %c32] : !pto_tile.tile<32x32xf32> -> !pto_tile.tile<16x32xf32>
      %28 = arith.index_cast %row : index to i64
      %29 = arith.sitofp %28 : i64 to f32
      %30 = pto_tile.add %half, %29 : !pto_tile.tile<16x32xf32>, f32
      %31 = arith.muli %4, %c16 : index
      %32 = arith.muli %3, %c32 : index
      %33 = arith.muli %32, %c32 : index
      %34 = arith.subi %c32, %31 : index
      %35 = arith.maxsi %34, %c0 : index
      %36 = arith.minsi %35, %c16 : index
      %37 = arith.muli %31, %c32 : index
      %38 = arith.addi %33, %37 : index
      %39 = arith.minsi %c16, %36 : index
      %40 = pto_tile.window %1 at %38 sizes [%39, %c32] strides [%c32, %c1_0] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %30 into %40 axes [0, 1] : !pto_tile.tile<16x32xf32>, memref<*xf32>
      %41 = pto_tile.window %1 at %33 sizes [%c32, %c32] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %given_1 = pto_tile.load %41 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32>
      %42 = pto_tile.window %w at %c0 sizes [%c32, %c32] strides [%c32, %c1_0] if %true : memref<32x32xf32> -> memref<*xf32>
      %43 = pto_tile.load %42 valid [%c32, %c32] axes [0, 1] : memref<*xf32> -> !pto_tile.tile<32x32xf32>
      %44 = pto_tile.empty valid [%c32, %c32] : !pto_tile.tile<32x32xf32>
      %45 = pto_tile.matmul %given_1, %43 into %44 first %true : !pto_tile.tile<32x32xf32>, !pto_tile.tile<32x32xf32> -> !pto_tile.tile<32x32xf32>
      %46 = arith.muli %4, %c16 : index
      %half_2 = pto_tile.extract %45[%46, %c0] valid [%c16, %c32] : !pto_tile.tile<32x32xf32> -> !pto_tile.tile<16x32xf32>
      %47 = arith.subi %c32, %row : index
      %48 = arith.maxsi %47, %c0 : index
      %49 = arith.minsi %48, %c16 : index
      %50 = arith.muli %row, %c32 : index
      %51 = arith.minsi %c16, %49 : index
      %52 = arith.cmpi sle, %c16, %51 : index
      pto_exec.require %52, "this would lose data: of {} valid rows, only {} remain"(%c16, %51)
      %53 = pto_tile.window %out at %50 sizes [%51, %c32] strides [%c32, %c1_0] if %true {per_lane} : memref<32x32xf32> -> memref<*xf32>
      pto_tile.store %half_2 into %53 axes [0, 1] : !pto_tile.tile<16x32xf32>, memref<*xf32>
    }
    return
  }
}
