// RUN: %check-values

// Two carried tensors change places on odd iterations, and the last block overhangs.
// ARG x = np.arange(19 * 5, dtype=np.int32).reshape(19, 5)
// ARG gain = 3
// ARG out = np.full((4, 7), -1, np.int32)
// WANT 2 = np.pad(3 * np.stack([x[16:].sum(0), x[:16].sum(0)]), 1, constant_values=-1)
func.func @sums(%x: memref<?x5xi32>, %gain: i32, %out: memref<4x7xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %rows = memref.dim %x, %c0 : memref<?x5xi32>
  %start = pto_tensor.full %zero : i32 -> tensor<1x5xi32>
  %a, %b = scf.for %row = %c0 to %rows step %c8 iter_args(%first = %start, %second = %start)
      -> (tensor<1x5xi32>, tensor<1x5xi32>) {
    %block = pto_tensor.view %x[%row, %c0] : memref<?x5xi32> -> tensor<8x5xi32>
    %sum = pto_tensor.sum %block axis 0 : tensor<8x5xi32> -> tensor<1x5xi32>
    %scaled = pto_tensor.mul %sum, %gain : tensor<1x5xi32>, i32 -> tensor<1x5xi32>
    %next = pto_tensor.add %first, %scaled : tensor<1x5xi32>, tensor<1x5xi32> -> tensor<1x5xi32>
    %odd = arith.cmpi eq, %row, %c8 : index
    %p, %q = scf.if %odd -> (tensor<1x5xi32>, tensor<1x5xi32>) {
      scf.yield %second, %next : tensor<1x5xi32>, tensor<1x5xi32>
    } else {
      scf.yield %next, %second : tensor<1x5xi32>, tensor<1x5xi32>
    }
    scf.yield %p, %q : tensor<1x5xi32>, tensor<1x5xi32>
  }
  pto_tensor.assemble %a into %out[%c1, %c1] : tensor<1x5xi32>, memref<4x7xi32>
  pto_tensor.assemble %b into %out[%c2, %c1] : tensor<1x5xi32>, memref<4x7xi32>
  return
}
