// RUN: pto-opt %s --pto-print-liveness --pto-print-overlap --pto-print-hazards -o /dev/null \
// RUN:   | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
!half = !pto.tile_buf<vec, 8x64xf32>

func.func @k(%in: !window, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %idle = pto.alloc_tile : !tile
  %x = pto.alloc_tile : !tile
  %y = pto.alloc_tile : !tile
  %top = pto.subview %y[%c0, %c0] sizes [8, 64] : !tile -> !half
  %bottom = pto.subview %y[%c8, %c0] sizes [8, 64] : !tile -> !half
  scf.for %i = %c0 to %n step %c1 {
    pto.tload ins(%in : !window) outs(%x : !tile)
    pto.texp ins(%x : !tile) outs(%y : !tile)
  }
  pto.texp ins(%top : !half) outs(%bottom : !half)
  return
}

// CHECK: Liveness in k
// CHECK-NEXT: idle: 4096 bytes of vec, unused
// CHECK-NEXT: x: 4096 bytes of vec, from tload ({{.*}}:18) to texp ({{.*}}:19)
// CHECK-NEXT: y: 4096 bytes of vec, from for ({{.*}}:17) to texp ({{.*}}:21)

// CHECK-NEXT: Overlap in k
// CHECK-NEXT: in: any bytes of in
// CHECK-NEXT: x: bytes 0 to 4095 of x
// CHECK-NEXT: y: bytes 0 to 4095 of y
// CHECK-NEXT: top: bytes 0 to 2047 of y; may overlap y{{$}}
// CHECK-NEXT: bottom: bytes 2048 to 4095 of y; may overlap y{{$}}

// CHECK-NEXT: Hazards in k
// CHECK-NEXT: texp ({{.*}}:19) on PIPE_V follows tload ({{.*}}:18) on PIPE_MTE2
// CHECK-NEXT: texp ({{.*}}:21) on PIPE_V follows texp ({{.*}}:19) on PIPE_V
// CHECK-NEXT: tload ({{.*}}:18) on PIPE_MTE2 follows texp ({{.*}}:19) on PIPE_V, 1 iteration back
