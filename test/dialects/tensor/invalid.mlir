// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{expects a rank from 1 to 5, not 0}}
  %y = pto_tensor.exp %x : tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{expects a rank from 1 to 5, not 6}}
  %y = pto_tensor.exp %x : tensor<1x1x1x1x1x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf64>) {
  // expected-error @+1 {{elements, not f64}}
  %y = pto_tensor.exp %x : tensor<4xf64>
  return
}

// -----

func.func @f(%x: tensor<4294967296xf32>) {
  // expected-error @+1 {{cannot address a tensor as large as [4294967296]}}
  %y = pto_tensor.exp %x : tensor<4294967296xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi32>) {
  // expected-error @+1 {{expects floating-point elements, not i32}}
  %y = pto_tensor.exp %x : tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xi32>) {
  // expected-error @+1 {{expects floating-point elements, not i32}}
  %y = pto_tensor.sigmoid %x : tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{has a tile size of 0}}
  %y = pto_tensor.exp %x {tile = array<i64: 0>} : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %y: tensor<4x9xf32>) {
  // expected-error @+1 {{cannot broadcast [4, 8] with [4, 9]}}
  %z = pto_tensor.add %x, %y : tensor<4x8xf32>, tensor<4x9xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<4xf16>) {
  // expected-error @+1 {{expects one element type, not f32 and f16}}
  %z = pto_tensor.add %x, %y : tensor<4xf32>, tensor<4xf16> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi32>, %y: f32) {
  // expected-error @+1 {{expects an i32 scalar for i32 elements, not f32}}
  %z = pto_tensor.add %x, %y : tensor<4xi32>, f32 -> tensor<4xi32>
  return
}

// -----

func.func @f(%x: f32, %y: f32) {
  // expected-error @+1 {{expects a tensor, not f32}}
  %z = pto_tensor.add %x, %y : f32, f32 -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: memref<4xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{expects a tensor, not memref<4xf32>}}
  %z = pto_tensor.add %x, %y : memref<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x1xf32>, %y: tensor<8xf32>) {
  // expected-error @+1 {{gives tensor<4x8xf32>, not tensor<4x1xf32>}}
  %z = pto_tensor.add %x, %y : tensor<4x1xf32>, tensor<8xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi32>, %y: tensor<4xi32>) {
  // expected-error @+1 {{expects floating-point elements}}
  %z = pto_tensor.div %x, %y : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{names axis 2, but [4, 8] has axes 0 to 1}}
  %y = pto_tensor.sum %x axis 2 : tensor<4x8xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{'mode' failed to satisfy constraint: one of none, rint}}
  %y = pto_tensor.cast %x mode "up" : tensor<4xf32> -> tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects 2 axes, not 1}}
  %y = pto_tensor.transpose %x axes [0] : tensor<4x8xf32> -> tensor<8x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{names axis -1}}
  %y = pto_tensor.transpose %x axes [0, -1] : tensor<4x8xf32> -> tensor<8x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{names axis 1}}
  %n = pto_tensor.extent %x axis 1 : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %y: tensor<9x4xf32>) {
  // expected-error @+1 {{has k = 8 in [4, 8], but k = 9 in [9, 4]}}
  %z = pto_tensor.matmul %x, %y : tensor<4x8xf32>, tensor<9x4xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %y: tensor<8xf32>) {
  // expected-error @+1 {{expects operands of one rank, 2 or more}}
  %z = pto_tensor.matmul %x, %y : tensor<4x8xf32>, tensor<8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xi32>, %y: tensor<4x4xi32>) {
  // expected-error @+1 {{f8E4M3FN or f8E5M2 elements, not i32}}
  %z = pto_tensor.matmul %x, %y : tensor<4x4xi32>, tensor<4x4xi32> -> tensor<4x4xi32>
  return
}

// -----

func.func @f(%x: tensor<2x4x4xf32>, %y: tensor<3x4x4xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  %z = pto_tensor.matmul %x, %y : tensor<2x4x4xf32>, tensor<3x4x4xf32> -> tensor<2x4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>) {
  // expected-error @+1 {{expects 6 tile sizes, not 2}}
  %z = pto_tensor.matmul %x, %y {tile = array<i64: 16, 16>} : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>) {
  // expected-error @+1 {{has the k tile [32, 48]: L1 must be a multiple of L0}}
  %z = pto_tensor.matmul %x, %y {tile = array<i64: 16, 16, 32, 48, 16, 16>} : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%v: f32) {
  // expected-error @+1 {{expects 1 valid extents, not 0}}
  %y = pto_tensor.full %v : f32 -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{cannot turn [4, 8], of 32 elements, into [5, 6]}}
  %y = pto_tensor.reshape %x : tensor<4x8xf32> -> tensor<5x6xf32>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{cannot infer the dynamic sizes of [?, ?] from [?]}}
  %y = pto_tensor.reshape %x : tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects one rank, not [4] and [4, 8]}}
  %y = pto_tensor.slice %x : tensor<4x8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: memref<4x8xf32>, %i: index) {
  // expected-error @+1 {{expects 2 offsets, not 1}}
  %y = pto_tensor.view %x[%i] : memref<4x8xf32> -> tensor<2x8xf32>
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{expects 1 valid extents, not 0}}
  %y = pto_tensor.view %x {in_bounds} : memref<4xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: memref<4xf32, strided<[2]>>) {
  // expected-error @+1 {{expects a dense row-major buffer}}
  %y = pto_tensor.view %x : memref<4xf32, strided<[2]>> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %out: memref<4xf32>) {
  // expected-error @+1 {{cannot assign [2] to the whole of [4]}}
  pto_tensor.assemble %x into %out : tensor<2xf32>, memref<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf16>, %out: memref<4xf32>) {
  // expected-error @+1 {{expects one element type}}
  pto_tensor.assemble %x into %out : tensor<4xf16>, memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 1 dynamic sizes, not 0}}
  %b = pto_tensor.declare : memref<?x4xf32>
  return
}

// -----

func.func @f(%x: memref<4x8xf32>) {
  // expected-error @+1 {{cannot see [4, 8] as [33]}}
  %b = pto_tensor.alias %x : memref<4x8xf32> -> memref<33xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{ui32 or i1 elements, not f32}}
  %y = pto_tensor.bitwise_and %x, %x : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi64>) {
  // expected-error @+1 {{elements, not i64}}
  %y = pto_tensor.neg %x : tensor<4xi64>
  return
}

// -----

func.func @f(%x: tensor<4xi32>) {
  // expected-error @+1 {{expects floating-point elements, not i32}}
  %y = pto_tensor.sin %x : tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4x4xi8>) {
  // expected-error @+1 {{expects i32 elements, not f32}}
  %y = pto_tensor.matmul %x, %x : tensor<4x4xi8>, tensor<4x4xi8> -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<6xi8>) {
  // expected-error @+1 {{cannot see rows of 6 bytes as elements of 4}}
  %y = pto_tensor.bitcast %x : tensor<6xi8> -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{'predicate' failed to satisfy constraint: one of eq, ne}}
  %y = pto_tensor.compare %x "less" %x : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xi1>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects i1 elements, not f32}}
  %y = pto_tensor.where %x, %x, %x : tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%c: tensor<4xi1>, %s: f32) {
  // expected-error @+1 {{expects an i32 scalar for i32 elements}}
  %y = pto_tensor.where %c, %s, %s : tensor<4xi1>, f32, f32 -> tensor<4xi32>
  return
}

// -----

func.func @f(%c: tensor<4xi1>, %x: tensor<4x8xf32>) {
  // expected-error @+1 {{cannot broadcast [4] with [4, 8]}}
  %y = pto_tensor.where %c, %x, %x : tensor<4xi1>, tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %z: tensor<4x9xf32>) {
  // expected-error @+1 {{cannot join [4, 9] to [4, 8] along axis 0}}
  %y = pto_tensor.concat %x, %z axis 0 : tensor<4x8xf32>, tensor<4x9xf32> -> tensor<8x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{names axis 2}}
  %y = pto_tensor.cumsum %x axis 2 : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{gives tensor<4x1xi32>}}
  %y = pto_tensor.argmax %x axis 1 : tensor<4x8xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %s: i32) {
  // expected-error @+1 {{expects an f32 scalar}}
  %y = pto_tensor.fillpad %x, %s : tensor<4x8xf32>, i32
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{elements, not f32}}
  %y = pto_tensor.gather %x at %x axis 0 : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %i: tensor<4xi32>) {
  // expected-error @+1 {{expects one rank, not [4, 8] and [4]}}
  %y = pto_tensor.gather %x at %i axis 0 : tensor<4x8xf32>, tensor<4xi32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %i: tensor<9x3xi32>) {
  // expected-error @+1 {{cannot broadcast [9, 3] with [4, 8]}}
  %y = pto_tensor.gather %x at %i axis 0 : tensor<4x8xf32>, tensor<9x3xi32> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects a count from 1 to 8, not 9}}
  %y = pto_tensor.argsort %x first 9 : tensor<4x8xf32> -> tensor<4x9xi32>
  return
}

// -----

func.func @f(%x: tensor<4xi64>) {
  // expected-error @+1 {{elements, not i64}}
  %y = pto_tensor.argsort %x : tensor<4xi64> -> tensor<4xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 1 axis, not 2}}
  %y = pto_tensor.iota : tensor<4x4xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 1 valid extents, not 0}}
  %y = pto_tensor.iota : tensor<?xi32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{cannot repeat [4, 8] to fill [8, 8]}}
  %y = pto_tensor.broadcast %x : tensor<4x8xf32> -> tensor<8x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %i: index) {
  // expected-error @+1 {{expects 2 offsets, not 1}}
  %y = pto_tensor.read %x[%i] : tensor<4x8xf32> -> f32
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %i: index) {
  // expected-error @+1 {{elements, not f32}}
  %y = pto_tensor.read %x[%i, %i] : tensor<4x8xf32> -> index
  return
}

// -----

func.func @f(%x: tensor<1xf32>, %b: memref<9xf32>, %i: tensor<4xi32>) {
  // expected-error @+1 {{has positions of shape [4] for only [1]}}
  pto_tensor.scatter %x into %b at %i axis 0 : tensor<1xf32>, memref<9xf32>, tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %b: memref<9xf32>, %i: tensor<4xi32>) {
  // expected-error @+1 {{reduces by 'sub'}}
  pto_tensor.scatter %x into %b at %i axis 0 reduce "sub" : tensor<4xf32>, memref<9xf32>, tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xi8>, %b: memref<9xi8>, %i: tensor<4xi32>) {
  // expected-error @+1 {{elements, not i8}}
  pto_tensor.scatter %x into %b at %i axis 0 reduce "mul" : tensor<4xi8>, memref<9xi8>, tensor<4xi32>
  return
}
