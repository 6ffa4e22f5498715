// RUN: pto-opt %s --pto-pipeline="target=a2a3" --mlir-print-debuginfo -o %t.mlir
// RUN: pto-translate %t.mlir --pto-exec-to-cpp | FileCheck %s --check-prefixes=CHECK,A2A3
// RUN: pto-translate %t.mlir --pto-to-cpp | FileCheck %s --check-prefix=KERNELS
// RUN: pto-opt %s --pto-pipeline="target=a5" --mlir-print-debuginfo \
// RUN: | pto-translate --pto-exec-to-cpp | FileCheck %s --check-prefixes=CHECK,A5
// RUN: not pto-translate %s --pto-exec-to-cpp 2>&1 | FileCheck %s --check-prefix=TOO-SOON

// TOO-SOON: error: no function is a pto_exec.entry; run pto-block-to-exec first

// KERNELS: void layer_hidden(
// KERNELS: TMATMUL(hidden_2, left, right);
// KERNELS: void layer_scaled(
// KERNELS: TMULS(scaled, hidden_tile, gain);

// CHECK: return PTO2OrchestrationConfig{3};
// CHECK: const ChipTensor &x = arguments.tensor(0).ref();
// CHECK-NEXT: const float gain = from_u64<float>(arguments.scalar(0));
// CHECK-NEXT: const ChipTensor &weights = arguments.tensor(1).ref();
// CHECK: for (int64_t row = 0; row < tokens; row += 16) {
// CHECK:   PTO2_SCOPE_GUARD();
// CHECK:   TensorCreateInfo hidden_info(hidden_shape, 2, DataType::FLOAT32);
// CHECK:   const ChipTensor [[PART:.*]] = x.view(
// CHECK:     task.add_inout([[PART]]);
// CHECK-NEXT: task.add_input(weights);
// CHECK-NEXT: task.add_inout(hidden);
// A2A3:      task.launch_spec.set_block_num(1);
// A5:        task.launch_spec.set_core_num(1);
// CHECK-NEXT: rt_submit_aic_task(0, task);
// CHECK:     task.add_scalar(to_u64<float>(gain));
// CHECK:     rt_submit_aiv_task(1, task);
func.func @layer(%x: memref<?x32xf32>, %gain: f32, %weights: tensor<32x32xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %tokens = memref.dim %x, %c0 : memref<?x32xf32>
  scf.for %row = %c0 to %tokens step %c16 {
    %part = pto_tensor.view %x[%row, %c0] : memref<?x32xf32> -> tensor<16x32xf32>
    %hidden = pto_tensor.matmul %part, %weights {pto.hints = {fuse_loops = 0}}
        : tensor<16x32xf32>, tensor<32x32xf32> -> tensor<16x32xf32>
    %scaled = pto_tensor.mul %hidden, %gain : tensor<16x32xf32>, f32 -> tensor<16x32xf32>
    pto_tensor.assemble %scaled into %x[%row, %c0] : tensor<16x32xf32>, memref<?x32xf32>
  }
  return
}
