// What only the values can show is an error at its line, and saves nothing.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as n; [n.save(f'{k}.npy', n.ones((k, 4), 'f4')) for k in (2, 3)]"
// RUN: pto-run %s --save program 2.npy 2.npy 0 1 1
// RUN: not pto-run program 2.npy 3.npy 0 1 1 --out 0=out.npy 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: not pto-run program 2.npy 2.npy -1 1 1 2>&1 | FileCheck %s --check-prefix=OFFSET
// RUN: not pto-run program 2.npy 2.npy 0 0 1 2>&1 | FileCheck %s --check-prefix=DIVISOR
// RUN: not pto-run program 2.npy 2.npy 0 1 0 2>&1 | FileCheck %s --check-prefix=STEP
// RUN: not ls out.npy

func.func @faults(%x: memref<?x4xf32>, %y: memref<?x4xf32>, %at: index, %by: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  // DIVISOR: errors.mlir:[[@LINE+1]]: division by zero
  %stop = arith.divsi %c2, %by : index
  // STEP: errors.mlir:[[@LINE+1]]: a loop's step must be positive
  scf.for %i = %c0 to %stop step %step {
    %a = pto_tensor.view %x : memref<?x4xf32> -> tensor<?x4xf32>
    %b = pto_tensor.view %y : memref<?x4xf32> -> tensor<?x4xf32>
    // SIZES: errors.mlir:[[@LINE+1]]: the operands have sizes 2 and 3 on axis 0
    %sum = pto_tensor.add %a, %b : tensor<?x4xf32>, tensor<?x4xf32> -> tensor<?x4xf32>
    // OFFSET: errors.mlir:[[@LINE+1]]: the offset on axis 0 is -1, which is negative
    pto_tensor.assemble %sum into %x[%at, %c0] : tensor<?x4xf32>, memref<?x4xf32>
  }
  return
}
