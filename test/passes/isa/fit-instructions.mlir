// RUN: pto-opt %s --pto-fit-instructions | FileCheck %s
// RUN: pto-opt %s --pto-fit-instructions -o %t && pto-opt %t --pto-fit-instructions | diff - %t
// RUN: pto-opt %s --pto-set-target=target=a5 --pto-fit-instructions | FileCheck %s --check-prefix=A5
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-fit-instructions | not grep subview

!whole = !pto.tile_buf<vec, 16x64xf32>
!short = !pto.tile_buf<vec, 16x64xf32, valid=16x9>
!open = !pto.tile_buf<vec, 8x32xf32, valid=?x?>
!bytes = !pto.tile_buf<vec, 17x32xui8>

// a2a3 would fill 16 x 9 elements in one run.
// CHECK-LABEL: @fill
// CHECK: %[[OPEN:.*]] = pto.subview {{.*}} sizes [16, 64] valid [{{.*}} -> {{.*}}?
// CHECK-NEXT: pto.texpands ins({{.*}}) outs(%[[OPEN]] :
// A5-LABEL: @fill
// A5-NOT: subview
func.func @fill(%t: !short, %x: f32) {
  pto.texpands ins(%x : f32) outs(%t : !short)
  return
}

// CHECK-LABEL: @cut
// CHECK: pto.subview {{.*}} sizes [8, 32] valid [%[[N:.*]], %[[N]]]
// CHECK-COUNT-2: pto.bitcast {{.*}} -> {{.*}}i32
// CHECK: pto.tadds
// CHECK-NEXT: pto.tinsert
// CHECK-NEXT: pto.textract
// A5-LABEL: @cut
// A5-NOT: tadds
func.func @cut(%t: !whole, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %part = pto.alloc_tile valid_row = %n valid_col = %n : !open
  pto.textract ins(%t, %c8, %c0 : !whole, index, index) outs(%part : !open)
  pto.tinsert ins(%part, %c8, %c8 : !open, index, index) outs(%t : !whole)
  pto.textract ins(%t, %n, %c0 : !whole, index, index) outs(%part : !open)
  return
}

// CHECK-LABEL: @prelu
// CHECK: pto.tmul
// CHECK-NEXT: pto.barrier
// CHECK: pto.tcmps
// CHECK-NEXT: pto.barrier
// CHECK-NEXT: pto.tsel
// A5-LABEL: @prelu
// A5-NEXT: pto.tprelu
func.func @prelu(%x: !whole, %slope: !whole, %tmp: !bytes, %y: !whole) {
  pto.tprelu ins(%x, %slope, %tmp : !whole, !whole, !bytes) outs(%y : !whole)
  return
}
