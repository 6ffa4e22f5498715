// RUN: %check-values

// ARG x = normal(6, 4, 10).astype(bf16)
// ARG flat = filled(7, 24, 10).astype(bf16)
// ARG scale = 0.5
// WANT 1 = np.concatenate([x[4:].reshape(8, 10), flat[8:]])
// WANT 3 = (0.5 / (1 + np.exp(-x.astype(float)))).reshape(6, 40).T
func.func @shapes(%x: memref<?x4x10xbf16>, %flat: memref<24x10xbf16>, %scale: f32)
    -> tensor<40x6xbf16> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  // Two of the three planes are valid, so eight of the twelve rows are.
  %tail = pto_tensor.view %x[%c4, %c0, %c0] : memref<?x4x10xbf16> -> tensor<3x4x10xbf16>
  %rows = pto_tensor.reshape %tail : tensor<3x4x10xbf16> -> tensor<12x10xbf16>
  pto_tensor.assemble %rows into %flat[%c0, %c0] : tensor<12x10xbf16>, memref<24x10xbf16>

  %wide = pto_tensor.alias %x : memref<?x4x10xbf16> -> memref<6x40xbf16>
  %all = pto_tensor.view %wide : memref<6x40xbf16> -> tensor<6x40xbf16>
  %gate = pto_tensor.sigmoid %all : tensor<6x40xbf16>
  %scaled = pto_tensor.mul %scale, %gate : f32, tensor<6x40xbf16> -> tensor<6x40xbf16>
  %turned = pto_tensor.transpose %scaled axes [0, 1] : tensor<6x40xbf16> -> tensor<40x6xbf16>
  return %turned : tensor<40x6xbf16>
}
