// RUN: pto-opt %s --pto-tensor-to-tile --pto-tile-to-block | FileCheck %s
!all = memref<4096x64xf32>
!part = tensor<64x64xf32>

// The vector stage runs an iteration behind the cube's, from a ring of two slots and a spare.
// CHECK-LABEL: pto_block.kernel @skewed_loop mixed
// CHECK: scf.for
// CHECK:   pto_tile.await "vector" 0
// CHECK:     pto_tile.stage
// CHECK:       pto_tile.matmul
// CHECK:   pto_tile.signal "cube" 0
// CHECK-LABEL: func.func @skewed
// CHECK: %[[SIZE:.*]] = arith.muli %{{.*}}, %c12288
// CHECK: pto_exec.alloc[%[[SIZE]]]
// CHECK-NOT: scf.for
// CHECK: pto_block.call @skewed_loop
// CHECK-NEXT: return
func.func @skewed(%x: !all, %out: !all) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  scf.for %row = %c0 to %c4096 step %c64 {
    %a = pto_tensor.view %x[%row, %c0] : !all -> !part
    %b = pto_tensor.matmul %a, %a : !part, !part -> !part
    %c = pto_tensor.exp %b : !part
    pto_tensor.assemble %c into %out[%row, %c0] : !part, !all
  }
  return
}

// A scalar would be read through a cache that knows nothing of the task's stores.
// CHECK-LABEL: func.func @reads_its_own_store
// CHECK: scf.for
// CHECK: pto_block.call
func.func @reads_its_own_store(%x: !all) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  scf.for %row = %c0 to %c4096 step %c64 {
    %a = pto_tensor.view %x[%c0, %c0] : !all -> !part
    %first = pto_tensor.read %a[%c0, %c0] : !part -> f32
    %b = pto_tensor.add %a, %first : !part, f32 -> !part
    pto_tensor.assemble %b into %x[%row, %c0] : !part, !all
  }
  return
}
