module attributes {pto.target_arch = "cpu", ptoc.device_rules = true, ptoc.format = 1 : i64} {
  func.func @layer_p(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %p: !pto.ptr<f32>, %block: index, %blocks: index) {
    %c40 = arith.constant 40 : index
    %c48 = arith.constant 48 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi eq, %block, %c0 : index
    scf.if %0 {
      %x_view = pto.make_tensor_view %x, shape = [%c40, %c48], strides = [%c48, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %x_part = pto.partition_view %x_view, offsets = [%c0, %c0], sizes = [%c40, %c48] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x48xf32>
      %w_view = pto.make_tensor_view %w, shape = [%c48, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %w_part = pto.partition_view %w_view, offsets = [%c0, %c0], sizes = [%c48, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<48x16xf32>
      %p_view = pto.make_tensor_view %p, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %p_part = pto.partition_view %p_view, offsets = [%c0, %c0], sizes = [%c40, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x16xf32>
      pto.tgemm ins(%x_part, %w_part : !pto.partition_tensor_view<40x48xf32>, !pto.partition_tensor_view<48x16xf32>) outs(%p_part : !pto.partition_tensor_view<40x16xf32>)
    }
    return
  }
  func.func @layer_y(%p: !pto.ptr<f32>, %result: !pto.ptr<f32>, %block: index, %blocks: index) {
    %c40 = arith.constant 40 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi eq, %block, %c0 : index
    scf.if %0 {
      %p_view = pto.make_tensor_view %p, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %p_part = pto.partition_view %p_view, offsets = [%c0, %c0], sizes = [%c40, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x16xf32>
      %result_view = pto.make_tensor_view %result, shape = [%c40, %c16], strides = [%c16, %c1] {layout = #pto.layout<nd>} : !pto.tensor_view<?x?xf32>
      %result_part = pto.partition_view %result_view, offsets = [%c0, %c0], sizes = [%c40, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<40x16xf32>
      pto.tfused ins(%p_part, %c40 : !pto.partition_tensor_view<40x16xf32>, index) outs(%result_part : !pto.partition_tensor_view<40x16xf32>) {program = "over #10; get %0; rowmax t0; over #10; get %0; sub t0; put %2"}
    }
    return
  }
  func.func @layer(%x: memref<40x48xf32>, %w: memref<48x16xf32>, %result: memref<40x16xf32>) attributes {pto_exec.entry, pto_exec.returned = 1 : i64} {
    %c1 = arith.constant 1 : index
    %p = pto_exec.alloc : memref<40x16xf32>
    pto_exec.task @layer_p blocks %c1 reads(%x, %w : memref<40x48xf32>, memref<48x16xf32>) writes(%p : memref<40x16xf32>)
    pto_exec.task @layer_y blocks %c1 reads(%p : memref<40x16xf32>) writes(%result : memref<40x16xf32>)
    return
  }
}
