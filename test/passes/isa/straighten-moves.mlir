// RUN: pto-opt %s --pto-set-target=target=a5 --pto-straighten-moves | FileCheck %s
// RUN: pto-opt %s --pto-straighten-moves | not grep treshape

!column = !pto.tile_buf<vec, 16x1xf32, valid=?x1, blayout=col_major>

// CHECK: %a_by_rows = pto.treshape %a : {{.*}} rows=1, cols=16, v_row=1, v_col=?, blayout=row_major
// CHECK-NEXT: %b_by_rows = pto.treshape %b
// CHECK-NEXT: pto.tmov ins(%a_by_rows : {{.*}}) outs(%b_by_rows :
func.func @f(%a: !column, %b: !column) {
  pto.tmov ins(%a : !column) outs(%b : !column)
  return
}
