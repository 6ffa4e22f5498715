// RUN: pto-opt %s --pto-order-readers | FileCheck %s

!buffer = memref<4xf32>
pto_block.kernel @copy vector reads(%from: !buffer) writes(%to: !buffer) {
  pto_tile.task {}
}

func.func @f(%x: !buffer, %state: !buffer, %out: !buffer, %n: index) {
  scf.for %i = %n to %n step %n {
    %fresh = pto_exec.alloc : !buffer
    // Nothing writes x.
    // CHECK: reads(%x {{.*}}){{$}}
    pto_exec.submit vector @copy blocks %n reads(%x : !buffer) writes(%fresh : !buffer)
    // The next iteration has a buffer of its own.
    // CHECK: reads(%fresh {{.*}}){{$}}
    pto_exec.submit vector @copy blocks %n reads(%fresh : !buffer) writes(%state : !buffer)
    // The next iteration overwrites this one.
    // CHECK: reads(%state {{.*}} {ordered = array<i64: 0>}
    pto_exec.submit vector @copy blocks %n reads(%state : !buffer) writes(%out : !buffer)
  }
  // CHECK: reads(%state {{.*}}){{$}}
  pto_exec.submit vector @copy blocks %n reads(%state : !buffer) writes(%out : !buffer)
  return
}
