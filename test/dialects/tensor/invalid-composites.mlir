// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x8xf32>) {
  // expected-error @+1 {{expects exponent from 1 to 64, not 0}}
  %y = pto_tensor.powi %a {exponent = 0}
      : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4xui32>) {
  // expected-error @+1 {{of ui32 to -1 places is not supported}}
  %y = pto_tensor.round_decimals %a {decimals = -1}
      : (tensor<4xui32>) -> tensor<4xui32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>) {
  // expected-error @+1 {{of [4, 8] expects factors with one axis less, not [4, 8]}}
  %y = pto_tensor.quantize %a, %b {axis = 0}
      : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xi8>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %b: tensor<8xf32>) {
  // expected-error @+1 {{to i32 is not supported; it gives i8 or ui8}}
  %y = pto_tensor.quantize %a, %b {axis = 0}
      : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xi32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>) {
  // expected-error @+1 {{expects its axes in rising order}}
  %y = pto_tensor.variance %a {axes = array<i64: 1, 0>, correction = 0}
      : (tensor<4x8xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>) {
  // expected-error @+1 {{expects k from 1 to 4, not 5}}
  %y:2 = pto_tensor.topk %a {axis = 0, k = 5}
      : (tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xi32>)
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>) {
  // expected-error @+1 {{gives tensor<4x8xi32>, not tensor<4x8xf32>}}
  %y:2 = pto_tensor.topk %a {axis = 0, k = 4}
      : (tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>)
  return
}

// -----

func.func @f(%a: tensor<1x1x1x1x1xi32>) {
  // expected-error @+1 {{expects a rank from 1 to 4, not 5}}
  %y = pto_tensor.one_hot %a {classes = 2}
      : (tensor<1x1x1x1x1xi32>) -> tensor<4x8xi32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>) {
  // expected-error @+1 {{expects a multiple of 3 elements on the last axis, not 8}}
  %y = pto_tensor.strided %a {first = 0, step = 3}
      : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a static shape}}
  %y = pto_tensor.random {key = 0, counter = array<i64: 0, 0>}
      : () -> tensor<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects 2 halves of a counter, not 1}}
  %y = pto_tensor.random {key = 0, counter = array<i64: 0>}
      : () -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>) {
  // expected-error @+1 {{expects one of the last two of up to 4 axes, not 0}}
  %y:2 = pto_tensor.quantize_mx %a {axis = 0}
      : (tensor<1x4x8xf32>) -> (tensor<4x64xf8E4M3FN>, tensor<4x64xf8E4M3FN>)
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  // expected-error @+1 {{along a dynamic axis is not supported}}
  %y:2 = pto_tensor.quantize_mx %a {axis = 0}
      : (tensor<?xf32>) -> (tensor<4x64xf8E4M3FN>, tensor<4x64xf8E4M3FN>)
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>) {
  // expected-error @+1 {{expects scales of i64 or ui64, not f32}}
  %y = pto_tensor.fused_matmul %a, %a scales %b {b_trans}
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x64xf8E4M3FN>, %b: tensor<4x8xf8E8M0FNU>) {
  // expected-error @+1 {{cannot take [4, 8] as the scales of [4, 64]}}
  %y = pto_tensor.scaled_matmul %a, %a, %b, %b {b_trans}
      : (tensor<4x64xf8E4M3FN>, tensor<4x64xf8E4M3FN>, tensor<4x8xf8E8M0FNU>, tensor<4x8xf8E8M0FNU>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x4x3xf32>) {
  // expected-error @+1 {{cannot apply [2, 4, 3] to [1, 4, 8] in 2 groups}}
  %y = pto_tensor.conv %a, %b {strides = array<i64: 1>, padding = array<i64: 0, 0>, dilations = array<i64: 1>, groups = 2}
      : (tensor<1x4x8xf32>, tensor<2x4x3xf32>) -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x4x9xf32>) {
  // expected-error @+1 {{cannot fit the window of [2, 4, 9] in [1, 4, 8]}}
  %y = pto_tensor.conv %a, %b {strides = array<i64: 1>, padding = array<i64: 0, 0>, dilations = array<i64: 1>, groups = 1}
      : (tensor<1x4x8xf32>, tensor<2x4x9xf32>) -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x4x3xf32>) {
  // expected-error @+1 {{expects strides from 1 to}}
  %y = pto_tensor.conv %a, %b {strides = array<i64: 0>, padding = array<i64: 0, 0>, dilations = array<i64: 1>, groups = 1}
      : (tensor<1x4x8xf32>, tensor<2x4x3xf32>) -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x4x3xf32>) {
  // expected-error @+1 {{expects 2 padding amounts, not 1}}
  %y = pto_tensor.conv %a, %b {strides = array<i64: 1>, padding = array<i64: 0>, dilations = array<i64: 1>, groups = 1}
      : (tensor<1x4x8xf32>, tensor<2x4x3xf32>) -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x?xf32>, %b: tensor<2x4x3xf32>) {
  // expected-error @+1 {{with a dynamic axis other than the batch}}
  %y = pto_tensor.conv %a, %b {strides = array<i64: 1>, padding = array<i64: 0, 0>, dilations = array<i64: 1>, groups = 1}
      : (tensor<1x4x?xf32>, tensor<2x4x3xf32>) -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x4x3xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{has 2 filters, but a bias of shape [3]}}
  %y = pto_tensor.conv %a, %b bias %c {strides = array<i64: 1>, padding = array<i64: 0, 0>, dilations = array<i64: 1>, groups = 1}
      : (tensor<1x4x8xf32>, tensor<2x4x3xf32>, tensor<3xf32>) -> tensor<1x2x6xf32>
  return
}
