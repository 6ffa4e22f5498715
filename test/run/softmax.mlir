// RUN: %check-values
// Every level's text runs too, and so does a saved program.
// RUN: pto-run %s --save %t.program %t/x.npy %t/out.npy --target a5
// RUN: %check-values %t.program
// RUN: %check-values %t.program/ir/tile.mlir
// RUN: %check-values %t.program/ir/block.mlir
// RUN: %check-values %t.program/ir/exec.mlir
// RUN: %check-values %t.program/ir/isa.mlir --check
// RUN: pto-opt %s --pto-pipeline="target=cpu" --emit-bytecode -o %t.bc
// RUN: %check-values %t.bc

// ARG x = normal(301, 100)
// ARG out = filled(7, 301, 100)
// WANT 0 = x
// WANT 1 = np.exp(x) / np.exp(x).sum(1, keepdims=True)
func.func @softmax(%x: memref<?x100xf32>, %out: memref<?x100xf32>) {
  %v = pto_tensor.view %x : memref<?x100xf32> -> tensor<?x100xf32>
  %top = pto_tensor.amax %v axis 1 : tensor<?x100xf32> -> tensor<?x1xf32>
  %shifted = pto_tensor.sub %v, %top : tensor<?x100xf32>, tensor<?x1xf32> -> tensor<?x100xf32>
  %e = pto_tensor.exp %shifted : tensor<?x100xf32>
  %total = pto_tensor.sum %e axis 1 : tensor<?x100xf32> -> tensor<?x1xf32>
  %y = pto_tensor.div %e, %total : tensor<?x100xf32>, tensor<?x1xf32> -> tensor<?x100xf32>
  pto_tensor.assemble %y into %out : tensor<?x100xf32>, memref<?x100xf32>
  return
}
