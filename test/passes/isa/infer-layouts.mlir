// RUN: pto-opt %s --verify-diagnostics --pto-infer-layouts | FileCheck %s

!v = !pto.tensor_view<?x?xf32>
!w = !pto.partition_tensor_view<16x1xf32>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>

func.func @f(%p: !pto.ptr<f32>, %n: index, %t: !column) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  // CHECK: %rows = {{.*}}layout<nd>
  %rows = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %c1] : !v
  // CHECK: %cols = {{.*}}layout<dn>
  %cols = pto.make_tensor_view %p, shape = [%n, %n], strides = [%c1, %n] : !v
  // One column is both; the tile that it goes to decides.
  // CHECK: %either = {{.*}}layout<nd>
  %either = pto.make_tensor_view %p, shape = [%c16, %c1], strides = [%c1, %c1] : !v
  // CHECK: %loaded = {{.*}}layout<dn>
  %loaded = pto.make_tensor_view %p, shape = [%c16, %c1], strides = [%c1, %c1] : !v
  %w = pto.partition_view %loaded, offsets = [%c0, %c0], sizes = [%c16, %c1] : !v -> !w
  pto.tload ins(%w : !w) outs(%t : !column)
  // expected-warning @+1 {{layout nd needs stride 1 in dimension 1 on the chip, not 8}}
  %given = pto.make_tensor_view %p, shape = [%n, %n], strides = [%c1, %c8] {layout = #pto.layout<nd>} : !v

  // CHECK: %boxes = {{.*}}layout<nz>
  %boxes = pto.make_tensor_view %p, shape = [%c1, %c1, %c1, %c16, %c8], strides = [%c128, %c128, %c128, %c8, %c1] : !pto.tensor_view<?x?x?x?x?xf32>
  %mat = pto.alloc_tile : <mat, 16x8xf32, blayout=col_major, slayout=row_major>
  pto.tload ins(%boxes : !pto.tensor_view<?x?x?x?x?xf32>) outs(%mat : <mat, 16x8xf32, blayout=col_major, slayout=row_major>)
  return
}
