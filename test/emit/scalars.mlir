// RUN: pto-translate --pto-to-cpp %s | FileCheck %s
// RUN: %python %S/Inputs/compare_scalars.py %t

// What has a name keeps it, and what has neither a name nor a second use is written in place.
// CHECK-LABEL: AICORE int64_t inlining(int64_t a, int64_t b) {
// CHECK-NEXT: const int64_t area = (a + b) * (a - (b - 3));
// CHECK-NEXT: const int64_t v = area * 3;
// CHECK-NEXT: const int64_t v_2 = v + v;
// CHECK-NEXT: return v_2 / 3 - (v_2 % 3 < 0);
func.func @inlining(%a: index, %b: index) -> index {
  %three = arith.constant 3 : index
  %0 = arith.addi %a, %b : index
  %1 = arith.subi %b, %three : index
  %2 = arith.subi %a, %1 : index
  %area = arith.muli %0, %2 : index
  %3 = arith.muli %area, %three : index
  %4 = arith.addi %3, %3 : index
  %5 = arith.floordivsi %4, %three : index
  %unused = arith.muli %a, %a : index
  return %5 : index
}

// Literals are ints in C++, and their product must not be.
// CHECK-LABEL: wide(
// CHECK-NEXT: return int64_t(c ? 100000 : 7) * 100000;
func.func @wide(%c: i1) -> index {
  %big = arith.constant 100000 : index
  %small = arith.constant 7 : index
  %0 = arith.select %c, %big, %small : index
  %1 = arith.muli %0, %big : index
  return %1 : index
}

func.func private @take(f32, f32, f32, f32, f32, f64, f16, i64)

// CHECK-LABEL: literals(
// CHECK-NEXT: take(0.1f, 100.0f, -0.0f, -__builtin_inff(), __builtin_nanf(""), 0.30000000000000004, half(1.5f), INT64_MIN);
func.func @literals() {
  %0 = arith.constant 0.1 : f32
  %1 = arith.constant 100.0 : f32
  %2 = arith.constant -0.0 : f32
  %3 = arith.constant 0xFF800000 : f32
  %4 = arith.constant 0x7FC00000 : f32
  %5 = arith.constant 0.30000000000000004 : f64
  %6 = arith.constant 1.5 : f16
  %7 = arith.constant -9223372036854775808 : i64
  call @take(%0, %1, %2, %3, %4, %5, %6, %7) : (f32, f32, f32, f32, f32, f64, f16, i64) -> ()
  return
}

// CHECK-LABEL: casts(
// CHECK-NEXT: return int64_t(uint32_t(int32_t(float(half(float(h) * float(h))))));
func.func @casts(%h: f16) -> index {
  %0 = arith.mulf %h, %h : f16
  %1 = arith.fptosi %0 : f16 to i32
  %2 = arith.index_castui %1 : i32 to index
  return %2 : index
}
