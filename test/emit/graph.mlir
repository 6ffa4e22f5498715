// RUN: pto-translate --pto-to-dot %s | FileCheck %s
// RUN: pto-opt --pto-pipeline %s --mlir-use-nameloc-as-prefix | pto-translate --pto-to-dot > %t.dot
// RUN: FileCheck %s --check-prefix=ISA < %t.dot
// RUN: dot -Tsvg %t.dot -o %t.svg

// CHECK:      label="a \"b\" &amp; c";
// CHECK-NEXT: n0 [label="x\n[?, 8] f32"
// CHECK-NEXT: n1 [label="out\n[4, 8] f32"
// CHECK-NEXT: n2 [label="start = full\n[4, 8] f32", tooltip="{{.*}}graph.mlir:[[# @LINE + 20]]"
// CHECK:      label="for row";
// CHECK-NEXT: n3 [label="part = view
// CHECK-NEXT: n4 [label="next = add
// CHECK:      n5 [label="assemble\n→ out"
// CHECK-NEXT: n0 -> n3;
// CHECK-NEXT: n2 -> n4;
// CHECK-NEXT: n4 -> n4 [style=dashed
// CHECK-NEXT: n3 -> n4;
// CHECK-NEXT: n4 -> n5;

// ISA: [[FILL:n[0-9]+]] [label="texpands
// ISA: [[STORE:n[0-9]+]] [label="tstore
// ISA: [[FILL]] -> [[STORE]];

func.func @"a \22b\22 & c"(%x: memref<?x8xf32>, %out: memref<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %x, %c0 : memref<?x8xf32>
  %start = pto_tensor.full %zero : f32 -> tensor<4x8xf32>
  %total = scf.for %row = %c0 to %rows step %c4 iter_args(%sum = %start) -> tensor<4x8xf32> {
    %part = pto_tensor.view %x[%row, %c0] : memref<?x8xf32> -> tensor<4x8xf32>
    %next = pto_tensor.add %sum, %part : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
    scf.yield %next : tensor<4x8xf32>
  }
  pto_tensor.assemble %total into %out : tensor<4x8xf32>, memref<4x8xf32>
  return
}
