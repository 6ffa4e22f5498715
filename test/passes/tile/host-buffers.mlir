// RUN: pto-opt %s --pto-set-target=target=cpu --pto-tensor-to-tile --pto-fuse-grids \
// RUN:   --pto-shrink-buffers --pto-work-in-place | FileCheck %s
// RUN: pto-opt %s --pto-tensor-to-tile --pto-fuse-grids --pto-shrink-buffers --pto-work-in-place \
// RUN:   | FileCheck %s --check-prefix=CHIP

// The halves and the whole are one grid, whose points each join their own rows.
// CHECK-LABEL: func.func @turned
// CHECK-NOT: pto_exec.alloc
// CHECK: pto_tile.task
// CHECK-NEXT: %[[OWN:.*]] = pto_exec.alloc : memref<128x128xf32>
// CHECK: into %[[OWN]][%c0{{.*}}, %c0
// CHECK: into %[[OWN]][%c0{{.*}}, %c64
// CHECK: load %[[OWN]]
// CHECK-NOT: pto_tile.task
// CHIP-LABEL: func.func @turned
// CHIP-COUNT-3: pto_tile.task
func.func @turned(%x: memref<1024x128xf32>, %y: memref<1024x128xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %low = pto_tensor.view %x[%c0, %c0] : memref<1024x128xf32> -> tensor<1024x64xf32>
  %high = pto_tensor.view %x[%c0, %c64] : memref<1024x128xf32> -> tensor<1024x64xf32>
  %joined = pto_tensor.concat %high, %low axis 1
      : tensor<1024x64xf32>, tensor<1024x64xf32> -> tensor<1024x128xf32>
  %e = pto_tensor.exp %joined : tensor<1024x128xf32>
  pto_tensor.assemble %e into %y : tensor<1024x128xf32>, memref<1024x128xf32>
  return
}

// The branch works on the product where it lies, so the arm that changes nothing does nothing.
// CHECK-LABEL: func.func @branch
// CHECK: %[[P:.*]] = pto_exec.alloc
// CHECK-NOT: pto_exec.alloc
// CHECK: scf.if
// CHECK: load %[[P]]
// CHECK: into %[[P]]
// CHECK: } else {
// CHECK-NEXT: }
!square = tensor<64x64xf32>
func.func @branch(%x: !square, %masked: i1) -> !square {
  %p = pto_tensor.matmul %x, %x : !square, !square -> !square
  %r = scf.if %masked -> !square {
    %n = pto_tensor.neg %p : !square
    scf.yield %n : !square
  } else {
    scf.yield %p : !square
  }
  %q = pto_tensor.matmul %r, %x : !square, !square -> !square
  return %q : !square
}

// The product is still needed.
// CHECK-LABEL: func.func @alive
// CHECK-COUNT-2: pto_exec.alloc
func.func @alive(%x: !square) -> !square {
  %p = pto_tensor.matmul %x, %x : !square, !square -> !square
  %n = pto_tensor.neg %p : !square
  %q = pto_tensor.matmul %n, %p : !square, !square -> !square
  return %q : !square
}

// A branch whose result the loop carries on writes the loop's buffer.
// CHECK-LABEL: func.func @carried
// CHECK: scf.for
// CHECK-NEXT: scf.if
// CHECK-COUNT-2: pto_tile.task
// CHECK-NOT: {{pto_tile.task|else}}
// CHECK: pto_tile.store
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func @carried(%x: !square, %n: index, %turns: i1) -> !square {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !square {
    %next = scf.if %turns -> !square {
      %p = pto_tensor.matmul %state, %x : !square, !square -> !square
      scf.yield %p : !square
    } else {
      scf.yield %state : !square
    }
    scf.yield %next : !square
  }
  return %last : !square
}
