// RUN: pto-opt %s --pto-legalize-types --split-input-file --verify-diagnostics

func.func @f(%x: tensor<4xf32>) -> tensor<4xf8E4M3FN> {
  // expected-error @+1 {{of 8-bit floats needs a5 or cpu, not a2a3}}
  %y = pto_tensor.cast %x : tensor<4xf32> -> tensor<4xf8E4M3FN>
  return %y : tensor<4xf8E4M3FN>
}

// -----

func.func @f(%x: tensor<4xui64>) -> tensor<4xf32> {
  // expected-error @+1 {{from ui64 to f32 is not supported}}
  %y = pto_tensor.cast %x : tensor<4xui64> -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xi64>) -> tensor<4xui32> {
  // expected-error @+1 {{from i64 to ui32 with saturation is not supported}}
  %y = pto_tensor.cast %x saturate : tensor<4xi64> -> tensor<4xui32>
  return %y : tensor<4xui32>
}

// -----

func.func @f(%x: tensor<1x1x1x2x4xi64>) -> tensor<1x1x1x4x2xi64> {
  // expected-error @+1 {{cannot move the last of five axes of i64}}
  %y = pto_tensor.transpose %x axes [3, 4] : tensor<1x1x1x2x4xi64> -> tensor<1x1x1x4x2xi64>
  return %y : tensor<1x1x1x4x2xi64>
}
