// RUN: pto-translate --pto-to-cpp %s -o %t.cpp
// RUN: FileCheck %s < %t.cpp
// RUN: echo 'int main() { return !(fibonacci(10) == 55 && fibonacci(0) == 0 && gcd(84, 36) == 12 &&' >> %t.cpp
// RUN: echo '  from_below() == -3 && distance(3, 8) == 5 && distance(8, 3) == 5); }' >> %t.cpp
// RUN: clang++ -Wall -Werror -I%include %t.cpp -o %t && %t

// Carried values change all at once.
// CHECK-LABEL: fibonacci(
// CHECK-NEXT: int64_t b = 1;
// CHECK-NEXT: int64_t a = 0;
// CHECK-NEXT: for (int64_t i = 0; i < n; i++) {
// CHECK-NEXT:   int64_t next_a = b;
// CHECK-NEXT:   b = a + b;
// CHECK-NEXT:   a = next_a;
// CHECK-NEXT: }
// CHECK-NEXT: return a;
func.func @fibonacci(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%b = %c1, %a = %c0) -> (index, index) {
    %0 = arith.addi %a, %b : index
    scf.yield %0, %b : index, index
  }
  return %r#1 : index
}

// CHECK-LABEL: from_below(
// CHECK: for (int64_t i = -2; i < 1; i++) {
func.func @from_below() -> index {
  %start = arith.constant -2 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %start to %c1 step %c1 iter_args(%sum = %c0) -> index {
    %0 = arith.addi %sum, %i : index
    scf.yield %0 : index
  }
  return %r : index
}

// CHECK-LABEL: gcd(
// CHECK: while (true) {
// CHECK: if (!(y != 0)) break;
func.func @gcd(%m: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %r:2 = scf.while (%x = %m, %y = %n) : (index, index) -> (index, index) {
    %0 = arith.cmpi ne, %y, %c0 : index
    scf.condition(%0) %x, %y : index, index
  } do {
  ^bb0(%p: index, %q: index):
    %0 = arith.remsi %p, %q : index
    scf.yield %q, %0 : index, index
  }
  return %r#0 : index
}

// CHECK-LABEL: distance(
// CHECK-NEXT: int64_t gap;
// CHECK-NEXT: if (a < b) {
// CHECK-NEXT:   gap = b - a;
// CHECK-NEXT: } else {
// CHECK-NEXT:   gap = a - b;
// CHECK-NEXT: }
func.func @distance(%a: index, %b: index) -> index {
  %0 = arith.cmpi slt, %a, %b : index
  %gap = scf.if %0 -> index {
    %1 = arith.subi %b, %a : index
    scf.yield %1 : index
  } else {
    %1 = arith.subi %a, %b : index
    scf.yield %1 : index
  }
  return %gap : index
}
