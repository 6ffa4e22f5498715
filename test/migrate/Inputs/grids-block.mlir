module attributes {pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 1 : i64} {
  pto_block.kernel @layer_p cube reads(%x: memref<40x48xf32>, %w: memref<48x16xf32>) writes(%p: memref<40x16xf32>) {
    %c40 = arith.constant 40 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    %c48 = arith.constant 48 : index
    %c32 = arith.constant 32 : index
    pto_tile.grid [%row, %rows] in %c40 by 16 {
      %p_0 = pto_tile.accumulator valid [%rows, %c16] : !pto_tile.tile<16x16xf32, acc>
      %p_1 = scf.for %k = %c0 to %c48 step %c32 iter_args(%p_2 = %p_0) -> (!pto_tile.tile<16x16xf32, acc>) {
        %0 = arith.subi %c48, %k : index
        %1 = arith.minsi %0, %c32 : index
        %x_tile = pto_tile.load %x[%row, %k] valid [%rows, %1] axes [0, 1] : memref<40x48xf32> -> !pto_tile.tile<16x32xf32, mat>
        %w_tile = pto_tile.load %w[%k, %c0] valid [%1, %c16] axes [0, 1] : memref<48x16xf32> -> !pto_tile.tile<32x16xf32, mat>
        %p_3 = scf.for %k_4 = %c0 to %1 step %c16 iter_args(%p_5 = %p_2) -> (!pto_tile.tile<16x16xf32, acc>) {
          %2 = arith.subi %1, %k_4 : index
          %3 = arith.minsi %2, %c16 : index
          %4 = arith.addi %k, %k_4 : index
          %left = pto_tile.extract %x_tile[%c0, %k_4] valid [%rows, %3] : !pto_tile.tile<16x32xf32, mat> -> !pto_tile.tile<16x16xf32, left>
          %right = pto_tile.extract %w_tile[%k_4, %c0] valid [%3, %c16] : !pto_tile.tile<32x16xf32, mat> -> !pto_tile.tile<16x16xf32, right>
          %5 = arith.cmpi eq, %4, %c0 : index
          %p_6 = pto_tile.matmul %left, %right into %p_5 first %5 : !pto_tile.tile<16x16xf32, left>, !pto_tile.tile<16x16xf32, right> -> !pto_tile.tile<16x16xf32, acc>
          scf.yield %p_6 : !pto_tile.tile<16x16xf32, acc>
        }
        scf.yield %p_3 : !pto_tile.tile<16x16xf32, acc>
      }
      pto_tile.store %p_1 into %p[%row, %c0] axes [0, 1] : !pto_tile.tile<16x16xf32, acc>, memref<40x16xf32>
    }
  }
  pto_block.kernel @layer_y vector reads(%p: memref<40x16xf32>) writes(%result: memref<40x16xf32>) {
    %c40 = arith.constant 40 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    pto_tile.grid {
      %p_tile = pto_tile.load %p[%c0, %c0] valid [%c40, %c16] axes [0, 1] : memref<40x16xf32> -> !pto_tile.tile<40x16xf32, vec>
      %top = pto_tile.amax %p_tile axis 1 : !pto_tile.tile<40x16xf32, vec> -> !pto_tile.tile<40x1xf32, vec>
      %y = pto_tile.sub %p_tile, %top : !pto_tile.tile<40x16xf32, vec>, !pto_tile.tile<40x1xf32, vec>
      pto_tile.store %y into %result[%c0, %c0] axes [0, 1] : !pto_tile.tile<40x16xf32, vec>, memref<40x16xf32>
    }
  }
  func.func @layer(%x: memref<40x48xf32>, %w: memref<48x16xf32>, %result: memref<40x16xf32>) attributes {pto_exec.returned = 1 : i64} {
    %c32 = arith.constant 32 : index
    %c0 = arith.constant 0 : index
    %c40 = arith.constant 40 : index
    %c48 = arith.constant 48 : index
    %c16 = arith.constant 16 : index
    %p = pto_exec.alloc : memref<40x16xf32>
    pto_block.call @layer_p reads(%x, %w : memref<40x48xf32>, memref<48x16xf32>) writes(%p : memref<40x16xf32>) {pto.grid = array<i64: 16, 40, -1>, pto.hints = {order = 0 : i64, root = 0 : i64}, pto.key = "func0_0"}
    pto_block.call @layer_y reads(%p : memref<40x16xf32>) writes(%result : memref<40x16xf32>) {pto.grid = array<i64>, pto.hints = {root = 0 : i64}, pto.key = "func0_0"}
    return
  }
}
