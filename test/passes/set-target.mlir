// RUN: pto-opt %s --pto-set-target | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: pto-opt %s --pto-set-target=target=cpu | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: not pto-opt %s --pto-set-target=target=gpu 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: echo 'module attributes {ptoc.format = 3} {}' | not pto-opt --pto-set-target 2>&1 \
// RUN: | FileCheck %s --check-prefix=NEWER

// NEWER: error: this ptoc reads IR of formats 1 to 2
// DEFAULT: pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 2
// CPU: pto.target_arch = "cpu"
// UNKNOWN: error: unknown target 'gpu'; use a2a3, a5 or cpu

// The source's names survive the iteration.
// CHECK: @double(%x: f32)
// CHECK-NEXT: %twice = arith.addf %x, %x
func.func @double(%x: f32) -> f32 {
  %twice = arith.addf %x, %x : f32
  return %twice : f32
}
