// RUN: pto-opt %s --pto-plan-memory=reuse=false | FileCheck %s

!mat = !pto.tile_buf<loc=mat, dtype=i8, rows=32, cols=64, v_row=32, v_col=64, blayout=col_major, slayout=row_major, fractal=512, pad=0>
!right = !pto.tile_buf<loc=right, dtype=i8, rows=32, cols=48, v_row=32, v_col=48, blayout=row_major, slayout=col_major, fractal=512, pad=0, compact=1>

// Bytes are transposed in pairs of boxes, so a tile of three boxes takes four.
// CHECK: arith.constant 2048 : i64
func.func @transposed_bytes() attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %staged = pto.alloc_tile : !mat
  %a = pto.alloc_tile : !right
  %b = pto.alloc_tile : !right
  pto.textract ins(%staged, %c0, %c0 : !mat, index, index) outs(%a : !right)
  pto.textract ins(%staged, %c0, %c0 : !mat, index, index) outs(%b : !right)
  return
}

!src = !pto.tile_buf<vec, 8x64xf32>
!words = !pto.tile_buf<vec, 8x64xi32>
!row = !pto.tile_buf<vec, 1x8xi32>
!masks = !pto.tile_buf<vec, 8x32xui8>

// After the 256 bytes of masks come 2048 of positions and 256 of limits, also through a view.
// CHECK-LABEL: @matches
// CHECK: arith.constant 2560 : i64
func.func @matches(%x: !src, %limits: !row, %found: !words, %counts: !row) {
  %bytes = pto.alloc_tile : !pto.tile_buf<vec, 1x256xui8>
  %next = pto.alloc_tile : !row
  %tmp = pto.treshape %bytes : !pto.tile_buf<vec, 1x256xui8> -> !masks
  pto.tgather ins(%x, %limits, %tmp : !src, !row, !masks) outs(%found, %next : !words, !row)
  return
}
