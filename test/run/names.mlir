// RUN: %check-values

// Names that C++, its headers or a file system would otherwise read as their own.
// ARG x = normal(3, 8)
// ARG n = 2
// WANT 2 = np.exp(-x)
func.func @"../main */ \22;\0A#error"(%int: tensor<3x8xf32>, %task: index) -> tensor<3x8xf32> {
  %c0 = arith.constant 0 : index
  %any = arith.cmpi sgt, %task, %c0 : index
  pto_exec.require %any, "%s %n \22 \\ {}"(%task) loc("%s\22\0A.py":1:1)
  %TLOAD = pto_tensor.neg %int {tile = array<i64: 1, 8>} : tensor<3x8xf32>
  %ChipTensor = pto_tensor.copy %TLOAD {tile = array<i64: 2, 8>} : tensor<3x8xf32>
  %kernel_entry = pto_tensor.exp %ChipTensor : tensor<3x8xf32> loc("a\0A#error b"("f.py":2:1))
  return %kernel_entry : tensor<3x8xf32>
}
