// RUN: pto-opt %s --pto-set-target=target=cpu --pto-sink-loops | FileCheck %s
// RUN: pto-opt %s --pto-set-target=target=cpu --pto-sink-loops --pto-make-tasks \
// RUN:   --pto-lower-kernels --canonicalize | FileCheck %s --check-prefix=ISA
// RUN: pto-opt %s --pto-sink-loops | FileCheck %s --check-prefix=CHIP
// CHIP-NOT: pto_exec.threads
!whole = memref<?x64xf32>
!part = memref<8x32xf32, strided<[64, 1], offset: ?>>
!own = memref<8x32xf32>

pto_block.kernel @take vector reads(%x: !part) writes(%y: !own) {
}
pto_block.kernel @pass vector reads(%x: !own) writes(%y: !own) {
}
pto_block.kernel @give vector reads(%x: !own) writes(%y: !part) {
}

// Both loops become axes of one grid.
// CHECK: pto_block.kernel @nest_loop vector reads(%{{.*}}: memref<?x64xf32>) writes(%{{.*}}: memref<?x64xf32>)
// CHECK: pto_tile.task [{{.*}} by 1, [{{.*}} by 1
// CHECK-NOT: scf.for
// CHECK: pto_block.call @give
// CHECK-LABEL: func.func @nest
// CHECK: pto_exec.threads
// CHECK: scf.if
// CHECK-NEXT: pto_block.call @nest_loop
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for

// The third temporary takes the place of the first, which is dead by then.
// ISA-LABEL: func.func @nest_loop
// ISA: %[[A:.*]] = pto.core_workspace %c2097152, %c1024
// ISA: %[[B:.*]] = pto.core_workspace %c2098496, %c1024
// ISA: call @pass(%[[A]], %[[B]], %c0, %c1)
// ISA: %[[C:.*]] = pto.core_workspace %c2097152, %c1024
// ISA: call @pass(%[[B]], %[[C]], %c0, %c1)
func.func @nest(%x: !whole, %y: !whole, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  scf.for %row = %c0 to %n step %c8 {
    scf.for %col = %c0 to %c64 step %c32 {
      %from = pto_exec.view %x[%row, %col] sizes [%c8, %c32] : !whole -> !part
      %to = pto_exec.view %y[%row, %col] sizes [%c8, %c32] : !whole -> !part
      %a = pto_exec.alloc : !own
      %b = pto_exec.alloc : !own
      %c = pto_exec.alloc : !own
      pto_block.call @take reads(%from : !part) writes(%a : !own)
      pto_block.call @pass reads(%a : !own) writes(%b : !own)
      pto_block.call @pass reads(%b : !own) writes(%c : !own)
      pto_block.call @give reads(%c : !own) writes(%to : !part)
    }
  }
  return
}

// The iterations overlap; read what the one before wrote; and share a temporary.
// CHECK-LABEL: func.func @dependent
// CHECK-NOT: pto_exec.threads
func.func @dependent(%y: !whole, %n: index) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %shared = pto_exec.alloc : !own
  scf.for %row = %c0 to %n step %c7 {
    %to = pto_exec.view %y[%row, %c0] sizes [%c8, %c32] : !whole -> !part
    pto_block.call @give reads(%shared : !own) writes(%to : !part)
  }
  scf.for %row = %c0 to %n step %c8 {
    %next = arith.addi %row, %c8 : index
    %from = pto_exec.view %y[%row, %c0] sizes [%c8, %c32] : !whole -> !part
    %to = pto_exec.view %y[%next, %c0] sizes [%c8, %c32] : !whole -> !part
    %a = pto_exec.alloc : !own
    pto_block.call @take reads(%from : !part) writes(%a : !own)
    pto_block.call @give reads(%a : !own) writes(%to : !part)
  }
  scf.for %row = %c0 to %n step %c8 {
    %from = pto_exec.view %y[%row, %c0] sizes [%c8, %c32] : !whole -> !part
    pto_block.call @take reads(%from : !part) writes(%shared : !own)
  }
  return
}

// A task cannot be given an i1, so it computes the condition again.
// CHECK-LABEL: pto_block.kernel @takes_a_condition_loop
// CHECK: arith.cmpi sgt
// CHECK-LABEL: func.func @takes_a_condition
// CHECK: pto_block.call @takes_a_condition_loop
func.func @takes_a_condition(%x: !whole, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %many = arith.cmpi sgt, %n, %c8 : index
  scf.for %i = %c0 to %n step %c8 {
    %own = pto_exec.alloc : !own
    %other = pto_exec.alloc : !own
    scf.if %many {
      pto_block.call @pass reads(%own : !own) writes(%other : !own)
    }
  }
  return
}
