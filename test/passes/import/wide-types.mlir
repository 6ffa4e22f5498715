// RUN: %check-values %s --check
// RUN: sed 's/np.arange(-4, 4)/np.arange(8) << 20/' %s > %t.mlir
// RUN: not %python %S/../../run/check_values.py %t.mlir %t.scratch 2>&1 | FileCheck %s
// CHECK: an i64 value is not between -2^30 and 2^30

// ARG x = normal(8)
// ARG i = np.arange(-4, 4)
// WANT 2 = np.exp(x) * np.arange(8)
// WANT 3 = np.where(i < 0, i * i, i - 7)
!F = tensor<8xf32>
!D = tensor<8xf64>
!I = tensor<8xi64>
func.func @wide(%x: !F, %i: !I) -> (!F, !I) {
  %wide = arith.extf %x : !F to !D
  %powers = math.exp %wide : !D
  %ramp = arith.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : !D
  %scaled = arith.mulf %powers, %ramp : !D
  %y = arith.truncf %scaled : !D to !F

  %zero = arith.constant dense<0> : !I
  %seven = arith.constant dense<7> : !I
  %negative = arith.cmpi slt, %i, %zero : !I
  %square = arith.muli %i, %i : !I
  %less = arith.subi %i, %seven : !I
  %j = arith.select %negative, %square, %less : tensor<8xi1>, !I
  return %y, %j : !F, !I
}
