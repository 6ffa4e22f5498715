// RUN: pto-translate --pto-to-cpp %s -o %t.cpp
// RUN: FileCheck %s < %t.cpp
// RUN: clang++ -fsyntax-only -I%include %t.cpp

!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>
!tile = !pto.tile_buf<vec, 16x64xf32, valid=?x64>
!turned = !pto.tile_buf<vec, 16x64xf32, valid=?x64, blayout=col_major>

// Constants go into the type, and offsets are worked out in 64 bits.
// CHECK-LABEL: windows(
// CHECK: using Global_16x64_f32 = GlobalTensor<float, pto::Shape<1, 1, 1, 16, 64>, pto::Stride<1024, 1024, 1024, 64, 1>>;
// CHECK: using Global_Nx64_f32 = GlobalTensor<float, pto::Shape<1, 1, 1, -1, 64>, pto::Stride<0, 0, 0, 1, -1>, pto::Layout::DN>;
// CHECK: Global_16x64_f32 far(p + 6400000016);
// CHECK: Global_Nx64_f32 tail(p + n + int64_t(16) * n, {n}, {n});
func.func @windows(%p: !pto.ptr<f32>, %n: index, %t: !tile, %turned: !turned) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %row = arith.constant 100000000 : index
  %rows = pto.make_tensor_view %p, shape = [%n, %c64], strides = [%c64, %c1] : !tensor
  %far = pto.partition_view %rows, offsets = [%row, %c16], sizes = [%c16, %c64] : !tensor -> !window
  pto.tload ins(%far : !window) outs(%t : !tile)
  %cols = pto.make_tensor_view %p, shape = [%n, %n], strides = [%c1, %n] {layout = #pto.layout<dn>} : !tensor
  %tail = pto.partition_view %cols, offsets = [%n, %c16], sizes = [%n, %c64] : !tensor -> !window
  pto.tstore ins(%turned : !turned) outs(%tail : !window)
  return
}

// Views that share a variable share a type, which is static where they agree.
// CHECK-LABEL: carried(
// CHECK: using Global_Nx64_f32 = GlobalTensor<float, pto::Shape<1, 1, 1, -1, 64>, pto::Stride<0, 0, 0, -1, 1>>;
// CHECK: Global_Nx64_f32 dense(p, {16}, {64});
// CHECK-NEXT: Global_Nx64_f32 sparse(p, {n}, {n});
// CHECK-NEXT: Global_Nx64_f32 view = dense;
// CHECK: w(view.data() + i * view.GetStride(3) + i, {}, {view.GetStride(3)});
// CHECK: view = sparse;
func.func @carried(%p: !pto.ptr<f32>, %n: index, %t: !tile) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %dense = pto.make_tensor_view %p, shape = [%c16, %c64], strides = [%c64, %c1] : !tensor
  %sparse = pto.make_tensor_view %p, shape = [%n, %c64], strides = [%n, %c1] : !tensor
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%view = %dense) -> !tensor {
    %w = pto.partition_view %view, offsets = [%i, %i], sizes = [%c16, %c64] : !tensor -> !window
    pto.tload ins(%w : !window) outs(%t : !tile)
    scf.yield %sparse : !tensor
  }
  return
}

!whole = !pto.tile_buf<vec, 16x128xf32, valid=?x128>
!half = !pto.tile_buf<vec, 8x64xf32, valid=?x64>
!boxed = !pto.tile_buf<mat, 32x64xf16, blayout=col_major, slayout=row_major>
!box = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>

// A part of a tile keeps the line length of the whole, and is valid as far as the whole is.
// CHECK-LABEL: parts(
// CHECK: using Vec_8x128_f32 = Tile<TileType::Vec, float, 8, 128, BLayout::RowMajor, -1, 64>;
// CHECK: using Mat_32x16_f16 = Tile<TileType::Mat, half, 32, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor, 512>;
// CHECK: Vec_16x128_f32 whole((int64_t(rows)));
// CHECK: const int64_t rows_left = int64_t(whole.GetValidRow()) - 8;
// CHECK-NEXT: Vec_8x128_f32 half_(rows_left < 0 ? 0 : rows_left < 8 ? rows_left : 8);
// CHECK-NEXT: TASSIGN(half_, 1024 + 8 * 512 + 64 * 4);
// CHECK: TASSIGN(box, 1024 + 16 * 32 + 16 * 64);
func.func @parts(%rows: i32) {
  %at = arith.constant 1024 : i64
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %0 = arith.index_cast %rows : i32 to index
  %whole = pto.alloc_tile addr = %at valid_row = %0 : !whole
  %half = pto.subview %whole[%c8, %c64] sizes [8, 64] : !whole -> !half
  %boxed = pto.alloc_tile addr = %at : !boxed
  %box = pto.subview %boxed[%c16, %c16] sizes [16, 16] : !boxed -> !box
  return
}

// A left tile has the chip's order of boxes, whatever its type says.
// CHECK-LABEL: left(
// CHECK-SAME: Tile<TileType::Left, half, 16, 16, BLayout::RowMajor, 16, 16, SLayout::RowMajor, 512> &
func.func @left(%l: !pto.tile_buf<left, 16x16xf16, blayout=col_major, slayout=row_major>) { return }
