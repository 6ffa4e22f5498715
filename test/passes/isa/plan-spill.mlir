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
