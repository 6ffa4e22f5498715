// RUN: pto-translate --pto-to-cpp %s -o %t.cpp
// RUN: FileCheck %s < %t.cpp
// RUN: clang++ -fsyntax-only -D__DAV_VEC__ -D__DAV_CUBE__ -I%include %t.cpp

// CHECK: #include <stdint.h>
// CHECK-NEXT: #include "pto/pto-inst.hpp"
// CHECK-NEXT: using namespace pto;

!t = !pto.tile_buf<vec, 8x8xf32>

// Callees come first, and take tiles by reference.
// CHECK: static AICORE void helper(Tile<TileType::Vec, float, 8, 8> &t) {
// CHECK-NEXT: TEXP(t, t);
// CHECK: __global__ AICORE void kernel(__gm__ float *out) {
// CHECK-NEXT: #if defined(__DAV_VEC__)
// CHECK-NEXT: set_mask_norm();
// CHECK-NEXT: set_vector_mask(-1, -1);
// CHECK: helper(t);
// CHECK-NEXT: #endif
func.func @kernel(%out: !pto.ptr<f32>) attributes {pto.entry, pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : i64
  %t = pto.alloc_tile addr = %c0 : !t
  call @helper(%t) : (!t) -> ()
  return
}

func.func private @helper(%t: !t) {
  pto.texp ins(%t : !t) outs(%t : !t)
  return
}

// No name can be a keyword, a macro, a name from the header, another's, or anything but a name.
// CHECK: {{^}}AICORE void class_(int64_t int_, int64_t TADD_, int64_t Tile_, int64_t helper_2, int64_t a_b, int64_t a_b_2, int64_t v__gm__, int64_t x___exit_1__, int64_t size_t_) {
func.func @class(%int: index, %TADD: index, %Tile: index, %helper: index, %a.b: index, %a_b: index,
                 %__gm__: index, %0: index loc("x); exit(1);"), %size_t: index) {
  return
}

// CHECK: AICORE void TOPK(int64_t N, int64_t PIPE_V_) {
func.func @TOPK(%N: index, %PIPE_V: index) { return }

// CHECK: AICORE void v1_odd_name() {
// CHECK: AICORE void v1_odd_name_2() {
func.func @"1 odd name"() { return }
func.func @"1.odd.name"() { return }
