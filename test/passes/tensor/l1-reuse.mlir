// RUN: pto-opt %s --pto-tensor-to-tile --split-input-file --verify-diagnostics | FileCheck %s

// Three tiles of n share the left operand, loaded along all of k before their loop.
// CHECK-LABEL: @by_label
// CHECK: pto_tile.task [%row, %rows] in %c64 by 32, [%col, %cols] in %c256 by 96
// CHECK-NEXT: %a_tile = pto_tile.load %a[%row, %c0] {{.*}} -> !pto_tile.tile<32x128xf16>
// CHECK-NEXT: scf.for %n = %c0 to %cols step %c32
// CHECK-NOT: pto_tile.load %a
// CHECK: pto_tile.extract %a_tile
// CHECK: pto_tile.load %b
func.func @by_label(%a: tensor<64x100xf16>, %b: tensor<100x256xf16>) -> tensor<64x256xf32> {
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 32, 32, 32, 64, 32, 32>,
      pto.hints = {label = "qk", cube_l1_reuse = {DEFAULT = 1, qk = 3}}}
      : tensor<64x100xf16>, tensor<100x256xf16> -> tensor<64x256xf32>
  return %c : tensor<64x256xf32>
}

// -----

// CHECK-LABEL: @by_key_and_side
// CHECK: pto_tile.task [%col, %cols] in %c256 by 32
// CHECK-NEXT: pto_tile.load %b
func.func @by_key_and_side(%a: tensor<64x100xf16>, %b: tensor<100x256xf16>) -> tensor<64x256xf32> {
  // expected-warning @+1 {{the key 'func3_0' of cube_l1_reuse_setting matches nothing; there are DEFAULT, func0_0}}
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 32, 32, 32, 64, 32, 32>,
      pto.hints = {cube_l1_reuse = {func0_0 = [2, "right"], func3_0 = 2}}}
      : tensor<64x100xf16>, tensor<100x256xf16> -> tensor<64x256xf32>
  return %c : tensor<64x256xf32>
}

// -----

// With tiles to spare, it needs no setting.
// CHECK-LABEL: @automatic
// CHECK: in %c4096 by 512, [%col, %cols] in %c1024 by 256
// CHECK-NEXT: pto_tile.load %b
func.func @automatic(%a: tensor<4096x256xf16>, %b: tensor<256x1024xf16>) -> tensor<4096x1024xf32> {
  %c = pto_tensor.matmul %a, %b {tile = array<i64: 128, 128, 64, 256, 256, 256>}
      : tensor<4096x256xf16>, tensor<256x1024xf16> -> tensor<4096x1024xf32>
  return %c : tensor<4096x1024xf32>
}

// -----

func.func @too_deep(%a: tensor<128x?xf16>, %b: tensor<?x512xf16>) -> tensor<128x512xf32> {
  // expected-warning @+1 {{the left operand, along all of k, is not known to fit}}
  %c = pto_tensor.matmul %a, %b {pto.hints = {cube_l1_reuse = {"0" = 2}}}
      : tensor<128x?xf16>, tensor<?x512xf16> -> tensor<128x512xf32>
  return %c : tensor<128x512xf32>
}
