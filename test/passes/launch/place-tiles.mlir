// RUN: pto-opt %s --pto-place-tiles --canonicalize | FileCheck %s

!t = !pto_tile.tile<16x16xf32>
!w = memref<*xf32>

// A load is made where each reader wants it, and a product reaches vec through workspace.
// CHECK-LABEL: @mixed
func.func @mixed(%x: memref<16x16xf32>, %blocks: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  // CHECK: %[[SLOTS:.*]] = pto_exec.alloc
  %id = pto_tile.launch "mixed" blocks %blocks {
  ^bb0(%block: index, %count: index, %lane: index):
    %w = pto_tile.window %x at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> !w
    // CHECK: %[[VEC:.*]] = pto_tile.apply "load"{{.*}}vec>
    // CHECK: %[[MAT:.*]] = pto_tile.apply "load"{{.*}}mat>
    %a = pto_tile.apply "load"(%w) valid [%c16, %c16] : (!w) -> !t
    // CHECK: %[[TURNED:.*]] = pto_tile.apply "transpose"(%[[MAT]]){{.*}}mat>
    %b = pto_tile.apply "transpose"(%a) valid [%c16, %c16] : (!t) -> !t
    // CHECK: %[[ACC:.*]] = pto_tile.apply "matmul"(%[[MAT]], %[[TURNED]]){{.*}}acc>
    // CHECK: %[[SLOT:.*]] = pto_tile.window %[[SLOTS]]
    // CHECK: pto_tile.perform "store"(%[[ACC]], %[[SLOT]]
    // CHECK: %[[PRODUCT:.*]] = pto_tile.apply "load"(%[[SLOT]]){{.*}}vec>
    %p = pto_tile.apply "matmul"(%a, %b) valid [%c16, %c16] : (!t, !t) -> !t
    // CHECK: "tadd"(%[[PRODUCT]], %[[VEC]])
    %s = pto_tile.apply "tadd"(%p, %a) valid [%c16, %c16] : (!t, !t) -> !t
    pto_tile.perform "store"(%s, %w : !t, !w)
  }
  return
}

// A carried sum stays in acc, and narrows as it is stored.
// CHECK-LABEL: @carried
// CHECK-NOT: pto_exec.alloc
func.func @carried(%x: memref<16x16xf32>, %y: memref<16x16xbf16>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  %id = pto_tile.launch "carried" blocks %c1 {
  ^bb0(%block: index, %count: index, %lane: index):
    %w = pto_tile.window %x at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xf32> -> !w
    %out = pto_tile.window %y at %c0 sizes [%c16, %c16] strides [%c16, %c1] if %true : memref<16x16xbf16> -> memref<*xbf16>
    %none = pto_tile.apply "empty"() valid [%c16, %c16] : () -> !t
    // CHECK: %[[SUM:.*]] = scf.for {{.*}} -> (!pto_tile.tile<16x16xf32, acc>)
    %sum = scf.for %k = %c0 to %n step %c1 iter_args(%so_far = %none) -> !t {
      %a = pto_tile.apply "load"(%w) valid [%c16, %c16] : (!w) -> !t
      %first = arith.cmpi eq, %k, %c0 : index
      %next = pto_tile.apply "matmul"(%a, %a, %so_far, %first) valid [%c16, %c16] : (!t, !t, !t, i1) -> !t
      scf.yield %next : !t
    }
    // CHECK-NOT: "cast"
    // CHECK: "store"(%[[SUM]],
    %narrow = pto_tile.apply "cast"(%sum) valid [%c16, %c16] {mode = "rint"} : (!t) -> !pto_tile.tile<16x16xbf16>
    pto_tile.perform "store"(%narrow, %out : !pto_tile.tile<16x16xbf16>, memref<*xbf16>)
  }
  return
}
