module attributes {pto.target_arch = "cpu", ptoc.device_rules = true, ptoc.format = 2 : i64} {
  func.func @both_0_cube(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %given: !pto.ptr<f32>, %from_cube: !pto.ptr<f32>, %from_cube_size0: index, %given_0: !pto.ptr<f32>, %out: !pto.ptr<f32>, %block: index, %blocks: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    pto.sync.wait <PIPE_S>, 2
    pto.sync.set <PIPE_S>, 4
    pto.sync.wait <PIPE_S>, 3
    pto.sync.set <PIPE_S>, 4
    pto.sync.wait <PIPE_S>, 2
    pto.sync.set <PIPE_S>, 4
    pto.sync.wait <PIPE_S>, 1
    pto.sync.set <PIPE_S>, 4
    pto.sync.wait <PIPE_S>, 3
    pto.sync.set <PIPE_S>, 4
    return
  }
  func.func @both_0_vector(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %given: !pto.ptr<f32>, %from_cube: !pto.ptr<f32>, %from_cube_size0: index, %given_0: !pto.ptr<f32>, %out: !pto.ptr<f32>, %block: index, %blocks: index) {
    %c0_i64 = arith.constant 0 : i64
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c1024 = arith.constant 1024 : index
    %c0 = arith.constant 0 : index
    %0 = pto.addptr %x, %c0 : !pto.ptr<f32> -> !pto.ptr<f32>
    %1 = pto.make_tensor_view %0, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %2 = pto.partition_view %1, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    %load = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tload ins(%2 : !pto.partition_tensor_view<16x32xf32>) outs(%load : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    %fillpad = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>
    pto.tfillpad ins(%load : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%fillpad : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>)
    %3 = arith.muli %block, %c1024 : index
    %4 = pto.addptr %given, %3 : !pto.ptr<f32> -> !pto.ptr<f32>
    %5 = pto.make_tensor_view %4, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %6 = pto.partition_view %5, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%fillpad : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>) outs(%6 : !pto.partition_tensor_view<16x32xf32>)
    pto.sync.set <PIPE_MTE3>, 2
    pto.sync.wait <PIPE_S>, 4
    %empty = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    %7 = pto.make_tensor_view %4, shape = [%c32, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %8 = pto.partition_view %7, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<32x32xf32>
    %9 = pto.addptr %w, %c0 : !pto.ptr<f32> -> !pto.ptr<f32>
    %10 = pto.make_tensor_view %9, shape = [%c32, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %11 = pto.partition_view %10, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<32x32xf32>
    pto.tgemm ins(%8, %11 : !pto.partition_tensor_view<32x32xf32>, !pto.partition_tensor_view<32x32xf32>) outs(%empty : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    %12 = pto.addptr %from_cube, %3 : !pto.ptr<f32> -> !pto.ptr<f32>
    %13 = pto.make_tensor_view %12, shape = [%c32, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %14 = pto.partition_view %13, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<32x32xf32>
    pto.tstore ins(%empty : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%14 : !pto.partition_tensor_view<32x32xf32>)
    pto.sync.set <PIPE_FIX>, 3
    pto.sync.wait <PIPE_S>, 4
    %15 = pto.make_tensor_view %12, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %16 = pto.partition_view %15, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    %add = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tfused ins(%16, %c16 : !pto.partition_tensor_view<16x32xf32>, index) outs(%add : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) {program = "over #20; get %0; add #0; put %2"}
    %17 = pto.addptr %given_0, %3 : !pto.ptr<f32> -> !pto.ptr<f32>
    %18 = pto.make_tensor_view %17, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %19 = pto.partition_view %18, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%add : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%19 : !pto.partition_tensor_view<16x32xf32>)
    pto.sync.set <PIPE_MTE3>, 2
    pto.sync.wait <PIPE_S>, 4
    %empty_1 = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    %20 = pto.make_tensor_view %17, shape = [%c32, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %21 = pto.partition_view %20, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<32x32xf32>
    pto.tgemm ins(%21, %11 : !pto.partition_tensor_view<32x32xf32>, !pto.partition_tensor_view<32x32xf32>) outs(%empty_1 : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    pto.sync.set <PIPE_MTE2>, 1
    pto.sync.wait <PIPE_S>, 4
    pto.tstore ins(%empty_1 : !pto.tile_buf<loc=acc, dtype=f32, rows=32, cols=48, v_row=32, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%14 : !pto.partition_tensor_view<32x32xf32>)
    pto.sync.set <PIPE_FIX>, 3
    pto.sync.wait <PIPE_S>, 4
    %half = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tload ins(%16 : !pto.partition_tensor_view<16x32xf32>) outs(%half : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    %22 = pto.addptr %out, %c0 : !pto.ptr<f32> -> !pto.ptr<f32>
    %23 = pto.make_tensor_view %22, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %24 = pto.partition_view %23, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%half : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%24 : !pto.partition_tensor_view<16x32xf32>)
    return
  }
  func.func @both_0_second_vector(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %given: !pto.ptr<f32>, %from_cube: !pto.ptr<f32>, %from_cube_size0: index, %given_0: !pto.ptr<f32>, %out: !pto.ptr<f32>, %block: index, %blocks: index) {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %c512 = arith.constant 512 : index
    %c16 = arith.constant 16 : index
    %c1024 = arith.constant 1024 : index
    %0 = pto.addptr %x, %c512 : !pto.ptr<f32> -> !pto.ptr<f32>
    %1 = pto.make_tensor_view %0, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %2 = pto.partition_view %1, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    %load = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tload ins(%2 : !pto.partition_tensor_view<16x32xf32>) outs(%load : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    %fillpad = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>
    pto.tfillpad ins(%load : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%fillpad : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>)
    %3 = arith.muli %block, %c1024 : index
    %4 = arith.addi %3, %c512 : index
    %5 = pto.addptr %given, %4 : !pto.ptr<f32> -> !pto.ptr<f32>
    %6 = pto.make_tensor_view %5, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %7 = pto.partition_view %6, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%fillpad : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=1>) outs(%7 : !pto.partition_tensor_view<16x32xf32>)
    pto.sync.set <PIPE_MTE3>, 2
    pto.sync.wait <PIPE_S>, 4
    pto.sync.set <PIPE_FIX>, 3
    pto.sync.wait <PIPE_S>, 4
    %8 = pto.addptr %from_cube, %4 : !pto.ptr<f32> -> !pto.ptr<f32>
    %9 = pto.make_tensor_view %8, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %10 = pto.partition_view %9, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    %add = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tfused ins(%10, %c16 : !pto.partition_tensor_view<16x32xf32>, index) outs(%add : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) {program = "over #20; get %0; add #41800000; put %2"}
    %11 = pto.addptr %given_0, %4 : !pto.ptr<f32> -> !pto.ptr<f32>
    %12 = pto.make_tensor_view %11, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %13 = pto.partition_view %12, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%add : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%13 : !pto.partition_tensor_view<16x32xf32>)
    pto.sync.set <PIPE_MTE3>, 2
    pto.sync.wait <PIPE_S>, 4
    pto.sync.set <PIPE_MTE2>, 1
    pto.sync.wait <PIPE_S>, 4
    pto.sync.set <PIPE_FIX>, 3
    pto.sync.wait <PIPE_S>, 4
    %half = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>
    pto.tload ins(%10 : !pto.partition_tensor_view<16x32xf32>) outs(%half : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>)
    %14 = pto.addptr %out, %c512 : !pto.ptr<f32> -> !pto.ptr<f32>
    %15 = pto.make_tensor_view %14, shape = [%c16, %c32], strides = [%c32, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
    %16 = pto.partition_view %15, offsets = [%c0, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
    pto.tstore ins(%half : !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=32, v_row=16, v_col=32, blayout=row_major, slayout=none_box, fractal=512, pad=0>) outs(%16 : !pto.partition_tensor_view<16x32xf32>)
    return
  }
  func.func @both(%x: memref<32x32xf32>, %w: memref<32x32xf32>, %out: memref<32x32xf32>) attributes {pto_exec.entry} {
    %c1024 = arith.constant 1024 : index
    %c1 = arith.constant 1 : index
    %0 = pto_exec.alloc : memref<32x32xf32>
    %1 = pto_exec.alloc : memref<32x32xf32>
    %from_cube = pto_exec.alloc[%c1024] : memref<?xf32>
    %2 = pto_exec.submit cube @both_0_cube vector @both_0_vector second_vector @both_0_second_vector blocks %c1 reads(%x, %w : memref<32x32xf32>, memref<32x32xf32>) writes(%0, %from_cube, %1, %out : memref<32x32xf32>, memref<?xf32>, memref<32x32xf32>, memref<32x32xf32>)
    return
  }
}
