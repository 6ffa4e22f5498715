module attributes {pto.target_arch = "cpu", ptoc.device_rules = true, ptoc.format = 1 : i64} {
  pto_block.kernel @layer_p cube reads(%x: memref<40x48xf32>, %w: memref<48x16xf32>) writes(%p: memref<40x16xf32>) {
    %c40 = arith.constant 40 : index
    %c16 = arith.constant 16 : index
    %c48 = arith.constant 48 : index
    %c0 = arith.constant 0 : index
    %true = arith.constant true
    pto_tile.grid {
      %p_0 = pto_tile.accumulator valid [%c40, %c16] : !pto_tile.tile<40x16xf32, acc>
      %x_tile = pto_tile.load %x[%c0, %c0] valid [%c40, %c48] axes [0, 1] : memref<40x48xf32> -> !pto_tile.tile<40x48xf32, left>
      %w_tile = pto_tile.load %w[%c0, %c0] valid [%c48, %c16] axes [0, 1] : memref<48x16xf32> -> !pto_tile.tile<48x16xf32, right>
      %p_1 = pto_tile.matmul %x_tile, %w_tile into %p_0 first %true : !pto_tile.tile<40x48xf32, left>, !pto_tile.tile<48x16xf32, right> -> !pto_tile.tile<40x16xf32, acc>
      pto_tile.store %p_1 into %p[%c0, %c0] axes [0, 1] : !pto_tile.tile<40x16xf32, acc>, memref<40x16xf32>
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
    %true = arith.constant true
    %c0 = arith.constant 0 : index
    %c40 = arith.constant 40 : index
    %c48 = arith.constant 48 : index
    %c16 = arith.constant 16 : index
    %p = pto_exec.alloc : memref<40x16xf32>
    pto_block.call @layer_p reads(%x, %w : memref<40x48xf32>, memref<48x16xf32>) writes(%p : memref<40x16xf32>)
    pto_block.call @layer_y reads(%p : memref<40x16xf32>) writes(%result : memref<40x16xf32>)
    return
  }
}
