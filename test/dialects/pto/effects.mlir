// MLIR's own passes see each op's effects.
// RUN: pto-opt %s --cse --canonicalize --loop-invariant-code-motion | FileCheck %s

!t = !pto.tile_buf<vec, 8x8xf32>

// Two tiles stay two, an unused one goes, and writes and flags stay.
// CHECK-LABEL: @tiles
// CHECK-NEXT: %a = pto.alloc_tile
// CHECK-NEXT: %b = pto.alloc_tile
// CHECK-NEXT: pto.texp ins(%a : {{.*}}) outs(%b :
// CHECK-NEXT: pto.barrier
// CHECK-NEXT: pto.barrier
// CHECK-NEXT: return
func.func @tiles() {
  %a = pto.alloc_tile : !t
  %b = pto.alloc_tile : !t
  %unused = pto.alloc_tile : !t
  pto.texp ins(%a : !t) outs(%b : !t)
  pto.barrier <PIPE_V>
  pto.barrier <PIPE_V>
  return
}

// Pure ops are shared and hoisted; a read is not moved across a write.
// CHECK-LABEL: @scalars
// CHECK: pto.addptr
// CHECK-NEXT: scf.for
// CHECK-NEXT: pto.load_scalar
// CHECK-NEXT: pto.store_scalar
// CHECK-NEXT: pto.load_scalar
func.func @scalars(%p: !pto.ptr<f32>, %n: index, %step: index) {
  scf.for %i = %step to %n step %step {
    %q = pto.addptr %p, %n : <f32> -> <f32>
    %r = pto.addptr %p, %n : <f32> -> <f32>
    %x = pto.load_scalar %q[%n] : !pto.ptr<f32> -> f32
    pto.store_scalar %x, %r[%i] : !pto.ptr<f32>, f32
    %y = pto.load_scalar %q[%n] : !pto.ptr<f32> -> f32
    pto.store_scalar %y, %p[%i] : !pto.ptr<f32>, f32
  }
  return
}
