// RUN: pto-opt %s --pto-assign-spaces --canonicalize | FileCheck %s --check-prefixes=CHECK,CHIP
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-assign-spaces --canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU

!t = !pto_tile.tile<16x16xf32>
!w = memref<*xf32>

// A load is made where each reader expects it, and a matmul reaches vec through workspace.
// CHECK-LABEL: @mixed
// CHECK: %[[SLOTS:.*]] = pto_exec.alloc
// CHECK: %[[VEC:.*]] = pto_tile.load{{.*}}vec>
// CHIP: %[[LHS:.*]] = pto_tile.load{{.*}}mat>
// CHIP: %[[RHS:.*]] = pto_tile.transpose %[[LHS]]{{.*}}mat>
// CPU: %[[RHS:.*]] = pto_tile.load{{.*}}axes [1, 0]{{.*}}right>
// CPU: %[[LHS:.*]] = pto_tile.load{{.*}}left>
// CHECK: %[[ACC:.*]] = pto_tile.matmul %[[LHS]], %[[RHS]] {{.*}}acc>
// CHECK: %[[SLOT:.*]] = pto_tile.window %[[SLOTS]]
// CHECK: pto_tile.store %[[ACC]] into %[[SLOT]]
// CHECK: %[[PRODUCT:.*]] = pto_tile.load{{.*}}vec>
// CHECK: pto_tile.add %[[PRODUCT]], %[[VEC]]
func.func @mixed(%x: memref<16x16xf32>, %blocks: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  pto_tile.task fixed blocks %blocks {
    %w = pto_tile.window %x at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> memref<*xf32>
    %a = pto_tile.load %w valid [%c16, %c16] axes [0, 1] : !w -> !t
    %b = pto_tile.transpose %a : !t -> !t
    %none = pto_tile.empty valid [%c16, %c16] : !t
    %p = pto_tile.matmul %a, %b into %none first %true : !t, !t -> !t
    %s = pto_tile.add %p, %a : !t, !t
    pto_tile.store %s into %w axes [0, 1] : !t, !w
  }
  return
}

// A carried sum stays in acc, and narrows as it is stored.
// CHECK-LABEL: @carried
// CHECK-NOT: pto_exec.alloc
// CHECK: %[[SUM:.*]] = scf.for {{.*}} -> (!pto_tile.tile<16x16xf32, acc>)
// CHECK-NOT: pto_tile.cast
// CHECK: pto_tile.store %[[SUM]]
func.func @carried(%x: memref<16x16xf32>, %y: memref<16x16xbf16>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  pto_tile.task {
    %none = pto_tile.empty valid [%c16, %c16] : !t
    %sum = scf.for %k = %c0 to %n step %c1 iter_args(%so_far = %none) -> !t {
      %a = pto_tile.load %x[%c0, %c0] valid [%c16, %c16] axes [0, 1] : memref<16x16xf32> -> !t
      %first = arith.cmpi eq, %k, %c0 : index
      %next = pto_tile.matmul %a, %a into %so_far first %first : !t, !t -> !t
      scf.yield %next : !t
    }
    %narrow = pto_tile.cast %sum : !t -> !pto_tile.tile<16x16xbf16>
    pto_tile.store %narrow into %y[%c0, %c0] axes [0, 1] : !pto_tile.tile<16x16xbf16>, memref<16x16xbf16>
  }
  return
}
