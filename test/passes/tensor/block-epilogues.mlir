// RUN: pto-opt %s --pto-block-epilogues | FileCheck %s
// RUN: pto-opt %s --pto-pipeline | FileCheck %s --check-prefix=TASKS
!square = tensor<1024x1024xf32>
!half = tensor<1024x1024xf16>

// CHECK-LABEL: @gated
// CHECK: scf.for {{.*}} step %c128
// CHECK: scf.for {{.*}} step %c512
// CHECK-COUNT-2: pto_tensor.matmul {{.*}} -> tensor<128x512xf32>
// CHECK: pto_tensor.mul {{.*}} -> tensor<128x512xf32>
// CHECK-NEXT: pto_tensor.assemble {{.*}} into %out
// TASKS-LABEL: func.func @gated(
// TASKS: pto_exec.submit
// TASKS-NOT: pto_exec.submit
// TASKS: return
func.func @gated(%x: !half, %gate: !half, %up: !half, %out: memref<1024x1024xf32>) {
  %a = pto_tensor.matmul %x, %gate {tile = array<i64: 128, 128, 64, 256, 256, 256>} : !half, !half -> !square
  %b = pto_tensor.matmul %x, %up : !half, !half -> !square
  %c = pto_tensor.mul %a, %b : !square, !square -> !square
  pto_tensor.assemble %c into %out : !square, memref<1024x1024xf32>
  return
}
