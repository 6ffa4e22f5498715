// RUN: pto-opt %s --pto-import-linalg --split-input-file --verify-diagnostics

#id = affine_map<(i) -> (i)>
func.func @in_a_body(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : tensor<4xi32>) {
  ^bb0(%a: i32):
    // expected-error @+1 {{'math.ctpop' cannot be imported: pto_tensor has nothing like it}}
    %bits = math.ctpop %a : i32
    linalg.yield %bits : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// -----
func.func @not_lowered(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'tosa.exp' cannot be imported: lower TOSA to linalg}}
  %y = tosa.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----
func.func @buffers(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'linalg.copy' cannot be imported: it works on buffers}}
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----
// expected-error @+1 {{only intermediates may be f64}}
func.func @doubles(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = math.exp %x : tensor<4xf64>
  return %y : tensor<4xf64>
}

// -----
func.func @wide(%x: tensor<4xi64>) -> tensor<4xi64> {
  // expected-error @+2 {{'pto_tensor.shift_left' expects}}
  // expected-error @+1 {{'arith.shli' cannot be imported}}
  %y = arith.shli %x, %x : tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----
func.func @elided() -> tensor<4xf32> {
  // expected-error @+1 {{its elements are elided}}
  %y = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----
func.func @size_from_data(%x: tensor<i32>) -> tensor<?xf32> {
  %count = tensor.extract %x[] : tensor<i32>
  %size = arith.index_cast %count : i32 to index
  %y = tensor.empty(%size) : tensor<?xf32>
  // expected-error @+1 {{the size of a result must follow from those of the arguments}}
  return %y : tensor<?xf32>
}

// -----
func.func @diagonal(%x: tensor<4x4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the map of operand 0 has one loop on two axes}}
  %z = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<4x4xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %z : tensor<4xf32>
}
