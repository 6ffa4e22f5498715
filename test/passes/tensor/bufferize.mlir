// RUN: pto-opt %s --pto-bufferize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @boundary(%x: memref<4xf32>, %result: memref<4xf32>)
// CHECK-SAME: pto_exec.returned = 1
// CHECK: %[[V:.*]] = pto_tensor.view %x
// CHECK: pto_tensor.assemble %[[V]] into %result
func.func @boundary(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// CHECK-LABEL: @loop
// CHECK: %state = pto_tensor.declare : memref<4xf32>
// CHECK: %[[START:.*]] = pto_tensor.extent
// CHECK: pto_tensor.assemble {{.*}} into %state
// CHECK: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[EXTENT:.*]] = %[[START]]) -> (index)
// CHECK:   pto_tensor.view %state valid [%[[EXTENT]]] {in_bounds}
// CHECK:   pto_tensor.assemble %next into %state
// CHECK: pto_tensor.view %state valid [%[[LAST]]] {in_bounds}
func.func @loop(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %y = scf.for %i = %n to %n step %n iter_args(%state = %x) -> tensor<4xf32> {
    %next = pto_tensor.exp %state : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

// A dynamic result's buffer is sized before the branch.
// CHECK-LABEL: @branch
// CHECK: %y = pto_tensor.declare[%{{.*}}] : memref<?xf32>
// CHECK: scf.if %c -> (index)
// CHECK:   pto_tensor.assemble %e into %y[%c0]
// CHECK: else
// CHECK:   pto_tensor.assemble {{.*}} into %y[%c0]
func.func @branch(%x: tensor<?xf32>, %out: memref<?xf32>, %c: i1) {
  %y = scf.if %c -> tensor<?xf32> {
    %e = pto_tensor.exp %x : tensor<?xf32>
    scf.yield %e : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  pto_tensor.assemble %y into %out : tensor<?xf32>, memref<?xf32>
  return
}

// -----

// A bound follows through reshapes, and through sums of sizes.
// CHECK-LABEL: @reshaped_inside
// CHECK: %[[TWICE:.*]] = arith.addi
// CHECK: %[[ALL:.*]] = arith.muli %[[TWICE]], %c6
// CHECK: arith.divsi %[[ALL]], %c2
// CHECK: pto_tensor.declare
func.func @reshaped_inside(%x: tensor<?x2xf32>, %out: memref<?x2xf32>, %c: i1, %n: index, %v: f32) {
  %y = scf.if %c -> tensor<?x2xf32> {
    %twice = arith.addi %n, %n : index
    %six = arith.constant 6 : index
    %f = pto_tensor.full %v valid [%twice, %six] : f32 -> tensor<?x6xf32>
    %r = pto_tensor.reshape %f : tensor<?x6xf32> -> tensor<?x2xf32>
    scf.yield %r : tensor<?x2xf32>
  } else {
    scf.yield %x : tensor<?x2xf32>
  }
  pto_tensor.assemble %y into %out : tensor<?x2xf32>, memref<?x2xf32>
  return
}

// -----

func.func @sized_inside(%x: tensor<?xf32>, %out: memref<?xf32>, %c: i1, %n: index, %v: f32) {
  // expected-error @+1 {{whose size is not known before the branch}}
  %y = scf.if %c -> tensor<?xf32> {
    %square = arith.muli %n, %n : index
    %f = pto_tensor.full %v valid [%square] : f32 -> tensor<?xf32>
    scf.yield %f : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  pto_tensor.assemble %y into %out : tensor<?xf32>, memref<?xf32>
  return
}

// -----

func.func @dynamic_result(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{only tensors of static shape can be returned}}
  return %x : tensor<?xf32>
}
