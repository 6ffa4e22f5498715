// Stock mlir-opt loads the dialects and the passes, and lowers as pto-opt does.
// RUN: %plugin-host %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(pto-pipeline{target=a5})' -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: %check-values %t.mlir

// CHECK: pto.target_arch = "a5"
// CHECK: pto.texp

// ARG x = normal(5, 40)
// WANT 1 = np.exp(x)
func.func @powers(%x: tensor<5x40xf32>) -> tensor<5x40xf32> {
  %y = pto_tensor.exp %x : tensor<5x40xf32>
  return %y : tensor<5x40xf32>
}
