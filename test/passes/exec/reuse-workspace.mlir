// RUN: pto-opt %s --pto-reuse-workspace | FileCheck %s

!buffer = memref<4xf32>
pto_block.kernel @copy vector reads(%from: !buffer) writes(%to: !buffer) {
}

// CHECK-LABEL: @chain
// CHECK-COUNT-2: pto_exec.alloc
// CHECK-NOT: pto_exec.alloc
// CHECK: reads(%b {{.*}} writes(%a
// CHECK-NEXT: reads(%a {{.*}} writes(%b
func.func @chain(%x: !buffer) {
  %a = pto_exec.alloc : !buffer
  %b = pto_exec.alloc : !buffer
  %c = pto_exec.alloc : !buffer
  %d = pto_exec.alloc : !buffer
  pto_block.call @copy reads(%x : !buffer) writes(%a : !buffer)
  pto_block.call @copy reads(%a : !buffer) writes(%b : !buffer)
  pto_block.call @copy reads(%b : !buffer) writes(%c : !buffer)
  pto_block.call @copy reads(%c : !buffer) writes(%d : !buffer)
  pto_block.call @copy reads(%d : !buffer) writes(%x : !buffer)
  return
}

// The second branch could run beside the first, so it keeps its own.
// CHECK-LABEL: @branches
// CHECK-COUNT-2: pto_exec.alloc
func.func @branches(%x: !buffer, %y: !buffer, %z: !buffer) {
  %a = pto_exec.alloc : !buffer
  %b = pto_exec.alloc : !buffer
  pto_block.call @copy reads(%x : !buffer) writes(%a : !buffer)
  pto_block.call @copy reads(%a : !buffer) writes(%y : !buffer)
  pto_block.call @copy reads(%x : !buffer) writes(%b : !buffer)
  pto_block.call @copy reads(%b : !buffer) writes(%z : !buffer)
  return
}
