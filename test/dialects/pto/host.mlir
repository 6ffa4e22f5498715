// The cpu target takes what no chip does.
// RUN: pto-translate --pto-to-cpp %s | FileCheck %s
// RUN: sed 's/get %%0/hello world/' %s | not pto-opt 2>&1 | FileCheck %s --check-prefix=STEP
// RUN: sed 's/"cpu"/"a5"/' %s | not pto-opt 2>&1 | FileCheck %s --check-prefix=CHIP

!left = !pto.tile_buf<left, 5x48xf32, valid=5x33>
!right = !pto.tile_buf<right, 48x64xf32, valid=33x7, blayout=col_major, slayout=row_major, fractal=4096>
!acc = !pto.tile_buf<acc, 5x16xf32, valid=5x7>
!vec = !pto.tile_buf<vec, 5x7xf32>
!halves = !pto.partition_tensor_view<?x?xbf16>

// CHECK: using Left_5x48_f32 = Tile<TileType::Left, float, 5, 48, BLayout::RowMajor, 5, 33>;
// CHECK: BLayout::ColMajor, 33, 7, SLayout::RowMajor, 4096>;
// CHECK-NOT: __DAV_
// CHECK: TLOAD(l, a);
// CHECK: TMATMUL(c, l, r);
// CHECK-NEXT: TEXP(v, c);
// CHECK-NEXT: TGEMM(a, a, a);
// CHECK-NEXT: TGEMM(c, c, a, a);
// CHECK-NEXT: TFUSED("over #7; get %0; put %2", {a, 5, v});
// CHECK-NEXT: pto_core_workspace(5, 5)
// CHIP: error: 'pto.alloc_tile' fractal=4096 needs the cpu target
module attributes {pto.target_arch = "cpu"} {
  func.func @mixed(%a: !halves, %at: i64) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %l = pto.alloc_tile addr = %at : !left
    %r = pto.alloc_tile addr = %at : !right
    %c = pto.alloc_tile addr = %at : !acc
    %v = pto.alloc_tile addr = %at : !vec
    pto.tload ins(%a : !halves) outs(%l : !left)
    pto.tload ins(%a : !halves) outs(%r : !right)
    pto.tmatmul ins(%l, %r : !left, !right) outs(%c : !acc)
    pto.texp ins(%c : !acc) outs(%v : !vec)
    pto.tgemm ins(%a, %a : !halves, !halves) outs(%a : !halves)
    pto.tgemm.acc ins(%c, %a, %a : !acc, !halves, !halves) outs(%c : !acc)
    %rows = arith.constant 5 : index
    pto.tfused ins(%a, %rows : !halves, index) outs(%v : !vec) {program = "over #7; get %0; put %2"}
    %own = pto.core_workspace %rows, %rows -> !pto.ptr<i8>
    return
  }
}

// STEP: 'pto.tfused' cannot take the step 'hello world'
