// RUN: pto-as %s | FileCheck %s

!small = !pto.tile_buf<left, 1x16xf16>
!none = !pto.tile_buf<vec, 8x8xf32, valid=0x0>
module {
  module attributes {pto.backend = "emitc", pto.kernel_kind = #pto.kernel_kind<cube>} {
    func.func private @helper(index)
    func.func @kernel(%n: index) attributes {pto.entry} {
      func.call @helper(%n) : (index) -> ()
      return
    }
  }
  module {
    // CHECK-LABEL: void helper(int64_t n) {
    func.func @helper(%n: index) {
      %ring = pto.alloc_multi_tile : !pto.multi_tile_buf<!small, count=2>
      %slot = scf.execute_region -> !small {
        // Each slot is aligned, however small.
        // CHECK: 512
        %chosen = pto.multi_tile_get %ring[%n] : !pto.multi_tile_buf<!small, count=2> -> !small
        scf.yield %chosen : !small
      }
      %empty = pto.alloc_tile : !none
      // CHECK-NOT: TEXP
      pto.texp ins(%empty : !none) outs(%empty : !none)
      return
    }
  }
  // CHECK-LABEL: void kernel(
  // CHECK-NEXT: __DAV_CUBE__
}
