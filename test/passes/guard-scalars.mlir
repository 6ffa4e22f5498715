// RUN: pto-opt %s --pto-guard-scalars | FileCheck %s

// CHECK-LABEL: @guards
func.func @guards(%n: index, %step: index) {
  %c4 = arith.constant 4 : index
  // CHECK-NOT: require
  // CHECK: %safe = arith.divsi
  %safe = arith.divsi %n, %c4 : index
  // CHECK: arith.cmpi ne, %step
  // CHECK-NEXT: require {{.*}} "division by zero"
  // CHECK-NEXT: %rest = arith.remsi
  %rest = arith.remsi %n, %step : index
  // CHECK: arith.cmpi sgt, %step
  // CHECK-NEXT: require {{.*}} "a loop's step must be positive"
  // CHECK-NEXT: scf.for
  scf.for %i = %safe to %rest step %step {
  }
  return
}
