// RUN: pto-opt %s --pto-launches-to-exec | FileCheck %s
// RUN: pto-opt %s --pto-launches-to-exec=target=a5 --pto-lower-to-isa | FileCheck %s --check-prefix=A5
// RUN: pto-opt %s --pto-launches-to-exec --pto-lower-to-isa -o %t
// RUN: pto-opt %s --pto-pipeline | diff %t -

!t = !pto_tile.tile<16x16xf32>
!w = memref<*xf32>

// Each core runs the loop. The slot is written only once the trip before has read it.
// CHECK-LABEL: pto_block.kernel @work_cube cube
// CHECK: scf.for
// CHECK: "matmul"
// CHECK: "await"{{.*}}flag = 1
// CHECK: "store"
// CHECK: "signal"{{.*}}flag = 7 {{.*}}PIPE_FIX
// CHECK-NOT: texp

// CHECK-LABEL: pto_block.kernel @work_vector vector
// CHECK: scf.for
// CHECK-NOT: matmul
// CHECK: "signal"{{.*}}flag = 1 {{.*}}PIPE_MTE2
// CHECK: "await"{{.*}}flag = 7
// CHECK: "load"
// CHECK: "texp"

// CHECK-LABEL: pto_block.kernel @work_second_vector vector
// CHECK-NOT: pto_tile.apply
// CHECK: "signal"
// CHECK-NEXT: "await"
// CHECK-NOT: pto_tile.apply

// CHECK-LABEL: func.func @main
// CHECK: %[[ID:.*]] = pto_exec.submit blocks {{.*}} reads(%x : {{.*}} scalars(%n : index)
// CHECK-SAME: cube = @work_cube, second_vector = @work_second_vector, vector = @work_vector
// CHECK: pto_exec.submit blocks %c1 after(%[[ID]]){{$}}

// The cube of an a5 hears from each vector core by itself.
// A5-LABEL: func.func @work_cube
// A5: pto.sync.wait {{.*}}, 1{{$}}
// A5-NEXT: pto.sync.wait {{.*}}, 17{{$}}
func.func @main(%x: memref<16x16xf32>, %y: memref<16x16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  %trips = arith.muli %n, %c16 : index
  %id = pto_tile.launch "work" blocks %c1 {
  ^bb0(%block: index, %count: index, %lane: index):
    %in = pto_tile.window %x at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> !w
    %out = pto_tile.window %y at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> !w
    scf.for %i = %c0 to %trips step %c1 {
      %a = pto_tile.apply "load"(%in) valid [%c16, %c16] : (!w) -> !t
      %p = pto_tile.apply "matmul"(%a, %a) valid [%c16, %c16] : (!t, !t) -> !t
      %e = pto_tile.apply "texp"(%p) valid [%c16, %c16] : (!t) -> !t
      pto_tile.perform "store"(%e, %out : !t, !w)
    }
  }
  %both = pto_tile.launch "nothing" blocks %c1 after(%id) {
  ^bb0(%block: index, %count: index, %lane: index):
  }
  return
}
