// RUN: pto-opt %s --pto-tile-to-block --pto-split-cores | FileCheck %s
// RUN: pto-opt %s --pto-pipeline=target=a5 | FileCheck %s --check-prefix=A5

!t = !pto_tile.tile<16x16xf32>
!w = memref<*xf32>

// Each core runs the loop. The slot is written only once the iteration before has read it.
// CHECK-LABEL: pto_block.kernel @work_cube cube
// CHECK: scf.for
// CHECK: pto_tile.matmul
// CHECK: pto_tile.sync "vector" "mte2"
// CHECK: pto_tile.store
// CHECK: pto_tile.sync "cube" "fix"
// CHECK-NOT: pto_tile.exp

// CHECK-LABEL: pto_block.kernel @work_vector vector
// CHECK: scf.for
// CHECK-NOT: pto_tile.matmul
// CHECK: pto_tile.sync "vector" "mte2"
// CHECK: pto_tile.sync "cube" "fix"
// CHECK: pto_tile.load
// CHECK: pto_tile.exp

// CHECK-LABEL: pto_block.kernel @work_second_vector vector
// CHECK-NOT: pto_tile.load
// CHECK: pto_tile.sync
// CHECK-NEXT: pto_tile.sync
// CHECK-NOT: pto_tile.load

// CHECK-LABEL: func.func @main
// CHECK: pto_exec.submit cube @work_cube vector @work_vector second_vector @work_second_vector

// The cube of an a5 hears from each vector core by itself.
// A5-LABEL: func.func @work_cube
// A5: pto.sync.wait {{.*}}, 1{{$}}
// A5-NEXT: pto.sync.wait {{.*}}, 17{{$}}
// A5-NOT: pto_tile
func.func @main(%x: memref<16x16xf32>, %y: memref<16x16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  pto_tile.task fixed blocks %c1 attributes {label = "work"} {
    %in = pto_tile.window %x at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> memref<*xf32>
    %out = pto_tile.window %y at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> memref<*xf32>
    scf.for %i = %c0 to %n step %c1 {
      %a = pto_tile.load %in valid [%c16, %c16] axes [0, 1] : !w -> !t
      %none = pto_tile.empty valid [%c16, %c16] : !t
      %p = pto_tile.matmul %a, %a into %none first %true : !t, !t -> !t
      %e = pto_tile.exp %p : !t
      pto_tile.store %e into %out axes [0, 1] : !t, !w
    }
  }
  return
}
