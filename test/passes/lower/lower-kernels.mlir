// RUN: pto-opt %s --pto-lower-kernels --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @center(%x: !pto.ptr<f32>, %x_size0: index, %x_size1: index, %x_stride0: index,
// CHECK-SAME: %n: index, %m: index, %block: index, %blocks: index)
// CHECK-SAME: #pto.kernel_kind<vector>
// CHECK: scf.for %point = %first to %end
// CHECK:   pto.make_tensor_view %x, shape = [%x_size0, %x_size1], strides = [%x_stride0, %c1
// CHECK:   %t = pto.alloc_tile valid_row = %rows valid_col = %m
// CHECK:   pto.tload
// The row may be empty.
// CHECK:   scf.if
// CHECK:     pto.trowmax ins(%t, %scratch
// CHECK:   else
// CHECK:     pto.texpands
// CHECK:   pto.trowexpand ins(%top {{.*}} outs(%widened
// CHECK:   pto.trowexpandsub ins(%t, %widened
// CHECK:   pto.tstore ins(%d
!tile = !pto_tile.tile<8x20xf32, vec>
!column = !pto_tile.tile<8x1xf32, vec>
pto_block.kernel @center vector writes(%x: memref<?x?xf32>) scalars(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  pto_tile.task [%row, %rows] in %n by 8 {
    %t = pto_tile.load %x[%row, %c0] valid [%rows, %m] axes [0, 1] : memref<?x?xf32> -> !tile
    %top = pto_tile.amax %t axis 1 : !tile -> !column
    %d = pto_tile.sub %t, %top : !tile, !column
    pto_tile.store %d into %x[%row, %c0] axes [0, 1] : !tile, memref<?x?xf32>
  }
}

// -----

pto_block.kernel @allocates vector {
  pto_tile.task {
    // expected-error @+1 {{is not supported in a kernel}}
    %b = pto_exec.alloc : memref<4xf32>
  }
}

// -----

pto_block.kernel @scoped vector {
  pto_tile.task {
    // expected-error @+1 {{'pto_exec.scope' is not supported in a kernel}}
    pto_exec.scope
  }
}

// -----

pto_block.kernel @k vector {
  pto_tile.task {}
}
func.func @too_soon() {
  // expected-error @+1 {{is not yet a task; run pto-block-to-exec first}}
  pto_block.call @k
  return
}
