module attributes {pto.target_arch = "a2a3", ptoc.device_rules = true, ptoc.format = 1 : i64} {
  func.func @layer(%x: tensor<40x48xf32>, %w: tensor<48x16xf32>) -> tensor<40x16xf32> {
    %p = pto_tensor.matmul %x, %w {tile = array<i64: 16, 16, 16, 32, 16, 16>} : tensor<40x48xf32>, tensor<48x16xf32> -> tensor<40x16xf32>
    %top = pto_tensor.amax %p axis 1 : tensor<40x16xf32> -> tensor<40x1xf32>
    %y = pto_tensor.sub %p, %top : tensor<40x16xf32>, tensor<40x1xf32> -> tensor<40x16xf32>
    return %y : tensor<40x16xf32>
  }
}
