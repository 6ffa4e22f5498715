module attributes {pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 1 : i64} {
  func.func @layer_p(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %p: !pto.ptr<f32>, %block: index, %blocks: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %c0_i64 = arith.constant 0 : i64
    %c2048_i64 = arith.constant 2048 : i64
    %c4096_i64 = arith.constant 4096 : i64
    %c1024_i64 = arith.constant 1024 : i64
    %c40 = arith.constant 40 : index
    %c48 = arith.constant 48 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c3 = arith.constant 3 : index
    %0 = arith.muli %block, %c3 : index
    %first = arith.divsi %0, %blocks : index
    %1 = arith.addi %block, %c1 : index
    %2 = arith.muli %1, %c3 : index
    %end = arith.divsi %2, %blocks : index
    pto.set_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID6>]
    pto.set_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID7>]
    scf.for %point = %first to %end step %c1 {
      %3 = arith.subi %point, %first : index
      %c2 = arith.constant 2 : index
      %turn = arith.remsi %3, %c2 : index
      %4 = arith.subi %point, %first : index
      %c2_0 = arith.constant 2 : index
      %5 = arith.remsi %4, %c2_0 : index
      %turn_1 = arith.index_cast %5 : index to i64
      %row = arith.muli %point, %c16 : index
      %6 = arith.subi %c40, %row : index
      %rows = arith.minsi %6, %c16 : index
      %7 = arith.muli %turn_1, %c1024_i64 : i64
      %8 = arith.addi %c0_i64, %7 : i64
      %p_2 = pto.alloc_tile addr = %8 valid_row = %rows : !pto.tile_buf<loc=acc, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=1024, pad=0, compact=1>
      pto.set_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
      %c6 = arith.constant 6 : index
      %9 = arith.addi %turn, %c6 : index
      pto.wait_flag_dyn[<PIPE_FIX>, <PIPE_M>, %9]
      scf.for %k = %c0 to %c48 step %c32 {
        %11 = arith.divsi %k, %c32 : index
        %c2_4 = arith.constant 2 : index
        %12 = arith.remsi %11, %c2_4 : index
        %turn_5 = arith.index_cast %12 : index to i64
        %13 = arith.subi %c48, %k : index
        %14 = arith.minsi %13, %c32 : index
        %x_view = pto.make_tensor_view %x, shape = [%c40, %c48], strides = [%c48, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
        %x_part = pto.partition_view %x_view, offsets = [%row, %k], sizes = [%rows, %14] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<?x?xf32>
        %15 = arith.muli %turn_5, %c2048_i64 : i64
        %16 = arith.addi %c0_i64, %15 : i64
        %x_tile = pto.alloc_tile addr = %16 valid_row = %rows valid_col = %14 : !pto.tile_buf<loc=mat, dtype=f32, rows=16, cols=32, v_row=?, v_col=?, blayout=col_major, slayout=row_major, fractal=512, pad=0>
        pto.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
        pto.tload ins(%x_part : !pto.partition_tensor_view<?x?xf32>) outs(%x_tile : !pto.tile_buf<loc=mat, dtype=f32, rows=16, cols=32, v_row=?, v_col=?, blayout=col_major, slayout=row_major, fractal=512, pad=0>)
        %w_view = pto.make_tensor_view %w, shape = [%c48, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
        %w_part = pto.partition_view %w_view, offsets = [%k, %c0], sizes = [%14, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<?x16xf32>
        %17 = arith.muli %turn_5, %c2048_i64 : i64
        %18 = arith.addi %c4096_i64, %17 : i64
        %w_tile = pto.alloc_tile addr = %18 valid_row = %14 : !pto.tile_buf<loc=mat, dtype=f32, rows=32, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=512, pad=0>
        pto.tload ins(%w_part : !pto.partition_tensor_view<?x16xf32>) outs(%w_tile : !pto.tile_buf<loc=mat, dtype=f32, rows=32, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=512, pad=0>)
        pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
        pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
        pto.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
        scf.for %k_6 = %c0 to %14 step %c16 {
          %19 = arith.divsi %k_6, %c16 : index
          %c2_7 = arith.constant 2 : index
          %20 = arith.remsi %19, %c2_7 : index
          %turn_8 = arith.index_cast %20 : index to i64
          %21 = arith.subi %14, %k_6 : index
          %22 = arith.minsi %21, %c16 : index
          %23 = arith.addi %k, %k_6 : index
          %24 = arith.muli %turn_8, %c1024_i64 : i64
          %25 = arith.addi %c0_i64, %24 : i64
          %left = pto.alloc_tile addr = %25 valid_row = %rows valid_col = %22 : !pto.tile_buf<loc=left, dtype=f32, rows=16, cols=16, v_row=?, v_col=?, blayout=row_major, slayout=row_major, fractal=512, pad=0, compact=1>
          pto.textract ins(%x_tile, %c0, %k_6 : !pto.tile_buf<loc=mat, dtype=f32, rows=16, cols=32, v_row=?, v_col=?, blayout=col_major, slayout=row_major, fractal=512, pad=0>, index, index) outs(%left : !pto.tile_buf<loc=left, dtype=f32, rows=16, cols=16, v_row=?, v_col=?, blayout=row_major, slayout=row_major, fractal=512, pad=0, compact=1>)
          %26 = arith.muli %turn_8, %c1024_i64 : i64
          %27 = arith.addi %c0_i64, %26 : i64
          %right = pto.alloc_tile addr = %27 valid_row = %22 : !pto.tile_buf<loc=right, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=row_major, slayout=col_major, fractal=512, pad=0, compact=1>
          pto.textract ins(%w_tile, %k_6, %c0 : !pto.tile_buf<loc=mat, dtype=f32, rows=32, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=512, pad=0>, index, index) outs(%right : !pto.tile_buf<loc=right, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=row_major, slayout=col_major, fractal=512, pad=0, compact=1>)
          pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
          %28 = arith.cmpi eq, %23, %c0 : index
          pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
          pto.barrier <PIPE_M>
          scf.if %28 {
            pto.tmatmul ins(%left, %right : !pto.tile_buf<loc=left, dtype=f32, rows=16, cols=16, v_row=?, v_col=?, blayout=row_major, slayout=row_major, fractal=512, pad=0, compact=1>, !pto.tile_buf<loc=right, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=row_major, slayout=col_major, fractal=512, pad=0, compact=1>) outs(%p_2 : !pto.tile_buf<loc=acc, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=1024, pad=0, compact=1>)
          } else {
            pto.tmatmul.acc ins(%p_2, %left, %right : !pto.tile_buf<loc=acc, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=1024, pad=0, compact=1>, !pto.tile_buf<loc=left, dtype=f32, rows=16, cols=16, v_row=?, v_col=?, blayout=row_major, slayout=row_major, fractal=512, pad=0, compact=1>, !pto.tile_buf<loc=right, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=row_major, slayout=col_major, fractal=512, pad=0, compact=1>) outs(%p_2 : !pto.tile_buf<loc=acc, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=1024, pad=0, compact=1>)
          }
        }
      }
      pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      %p_view = pto.make_tensor_view %p, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %p_part = pto.partition_view %p_view, offsets = [%row, %c0], sizes = [%rows, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<?x16xf32>
      pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      pto.tstore ins(%p_2 : !pto.tile_buf<loc=acc, dtype=f32, rows=16, cols=16, v_row=?, v_col=16, blayout=col_major, slayout=row_major, fractal=1024, pad=0, compact=1>) outs(%p_part : !pto.partition_tensor_view<?x16xf32>)
      %c6_3 = arith.constant 6 : index
      %10 = arith.addi %turn, %c6_3 : index
      pto.set_flag_dyn[<PIPE_FIX>, <PIPE_M>, %10]
    }
    pto.wait_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID6>]
    pto.wait_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID7>]
    pto.barrier <PIPE_ALL>
    return
  }
  func.func @layer_y(%p: !pto.ptr<f32>, %result: !pto.ptr<f32>, %block: index, %blocks: index) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0_i64 = arith.constant 0 : i64
    %c2560_i64 = arith.constant 2560 : i64
    %c5120_i64 = arith.constant 5120 : i64
    %c7680_i64 = arith.constant 7680 : i64
    %c8960_i64 = arith.constant 8960 : i64
    %c40 = arith.constant 40 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi eq, %block, %c0 : index
    scf.if %0 {
      %p_view = pto.make_tensor_view %p, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %p_part = pto.partition_view %p_view, offsets = [%c0, %c0], sizes = [%c40, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x16xf32>
      %p_tile = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>
      pto.tload ins(%p_part : !pto.partition_tensor_view<40x16xf32>) outs(%p_tile : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      %top = pto.alloc_tile addr = %c2560_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=1, blayout=row_major, slayout=none_box, fractal=512, pad=0>
      %scratch = pto.alloc_tile addr = %c5120_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.trowmax ins(%p_tile, %scratch : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>, !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%top : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=1, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
      %widened = pto.alloc_tile addr = %c7680_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=8, v_row=40, v_col=8, blayout=row_major, slayout=none_box, fractal=512, pad=0>
      pto.barrier <PIPE_V>
      pto.trowexpand ins(%top : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=1, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%widened : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=8, v_row=40, v_col=8, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
      %y = pto.alloc_tile addr = %c8960_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>
      pto.barrier <PIPE_V>
      pto.trowexpandsub ins(%p_tile, %widened : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>, !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=8, v_row=40, v_col=8, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%y : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      %result_view = pto.make_tensor_view %result, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %result_part = pto.partition_view %result_view, offsets = [%c0, %c0], sizes = [%c40, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x16xf32>
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.tstore ins(%y : !pto.tile_buf<loc=vec, dtype=f32, rows=40, cols=16, v_row=40, v_col=16, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%result_part : !pto.partition_tensor_view<40x16xf32>)
    }
    pto.barrier <PIPE_ALL>
    return
  }
  func.func @layer(%x: memref<40x48xf32>, %w: memref<48x16xf32>, %result: memref<40x16xf32>) attributes {pto_exec.entry, pto_exec.returned = 1 : i64} {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %p = pto_exec.alloc : memref<40x16xf32>
    pto_exec.task @layer_p blocks %c3 reads(%x, %w : memref<40x48xf32>, memref<48x16xf32>) writes(%p : memref<40x16xf32>) {pto.grid = array<i64: 16, 40, -1>, pto.key = "func0_0"}
    pto_exec.task @layer_y blocks %c1 reads(%p : memref<40x16xf32>) writes(%result : memref<40x16xf32>) {pto.grid = array<i64>, pto.key = "func0_0"}
    return
  }
}
