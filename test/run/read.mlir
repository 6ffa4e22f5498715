// The host reads iteration counts, offsets and factors out of tensors, some of which tasks compute.
// RUN: %check-values
// RUN: not pto-run %s %t/table.npy %t/x.npy %t/out.npy 4 2>&1 | FileCheck %s

// ARG table = np.array([2, 5, 0, 3], np.int64)
// ARG x = normal(6, 8).astype(np.float16)
// ARG out = filled(7, 4, 8)
// ARG at = 0
// WANT 2 = np.concatenate([(x[[5, 0, 3]] + np.arange(8)) * x[1, 1].astype(float), out[3:]])
func.func @pages(%table: memref<?xi64>, %x: memref<6x8xf16>, %out: memref<4x8xf32>, %at: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %pages = pto_tensor.view %table : memref<?xi64> -> tensor<8xi64>
  %narrow = pto_tensor.cast %pages : tensor<8xi64> -> tensor<8xui8>
  %ends = pto_tensor.add %narrow, %two : tensor<8xui8>, i32 -> tensor<8xui8>
  // CHECK: read.mlir:[[@LINE+1]]: the index 4 is outside axis 0, which has 4 elements
  %end = pto_tensor.read %ends[%at] : tensor<8xui8> -> index
  %all = pto_tensor.view %x : memref<6x8xf16> -> tensor<6x8xf16>
  %factor = pto_tensor.read %all[%c1, %c1] : tensor<6x8xf16> -> f32
  %count = pto_tensor.iota {tile = array<i64: 3>} : tensor<8xi32>
  %ramp = pto_tensor.cast %count : tensor<8xi32> -> tensor<8xf32>
  scf.for %i = %c1 to %end step %c1 {
    %page = pto_tensor.read %pages[%i] : tensor<8xi64> -> index
    %row = pto_tensor.view %x[%page, %c0] : memref<6x8xf16> -> tensor<1x8xf16>
    %wide = pto_tensor.cast %row : tensor<1x8xf16> -> tensor<1x8xf32>
    %sum = pto_tensor.add %wide, %ramp : tensor<1x8xf32>, tensor<8xf32> -> tensor<1x8xf32>
    %y = pto_tensor.mul %sum, %factor : tensor<1x8xf32>, f32 -> tensor<1x8xf32>
    %place = arith.subi %i, %c1 : index
    pto_tensor.assemble %y into %out[%place, %c0] : tensor<1x8xf32>, memref<4x8xf32>
  }
  return
}
