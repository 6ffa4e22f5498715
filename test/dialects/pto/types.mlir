// RUN: pto-opt %s | FileCheck %s
// RUN: pto-opt %s --emit-bytecode | pto-opt | FileCheck %s

// Both spellings are one type.
// CHECK-LABEL: @spellings
// CHECK-SAME: !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=64, v_row=16, v_col=64, blayout=row_major, slayout=none_box, fractal=512, pad=0>
func.func @spellings(%t: !pto.tile_buf<vec, 16x64xf32>)
    -> !pto.tile_buf<loc="vec", dtype=f32, rows=16, cols=64, v_row=16, v_col=64, blayout="row_major", slayout=none_box, fractal=512, pad=0, compact=0> {
  return %t : !pto.tile_buf<vec, 16x64xf32, valid=16x64>
}

// CHECK: !pto.tile_buf<loc=acc, dtype=si32, rows=32, cols=16, v_row=?, v_col=9, blayout=col_major, slayout=row_major, fractal=1024, pad=2, compact=1>
func.func private @any_order(!pto.tile_buf<acc, 32x16xsi32, compact=1, pad=2, fractal=1024, slayout=row_major, valid=?x9, blayout=col_major>)

// CHECK: v_row=?, v_col=?,
func.func private @minus_one(!pto.tile_buf<loc=mat, dtype=bf16, rows=16, cols=16, v_row=-1, v_col=?, blayout=row_major, slayout=none_box, fractal=512, pad=0>)

// CHECK: (!pto.ptr<f8E4M3FN>, !pto.ptr<!pto.f8E8M0>, !pto.ptr<!pto.hif8>, !pto.tensor_view<?x8x!pto.f4E2M1x2>, !pto.partition_tensor_view<1x2x3x4x?xui8>, !pto.tile<4x4xf16>)
func.func private @elements(!pto.ptr<f8E4M3FN>, !pto.ptr<!pto.f8E8M0>, !pto.ptr<!pto.hif8>, !pto.tensor_view<?x8x!pto.f4E2M1x2>, !pto.partition_tensor_view<1x2x3x4x?xui8>, !pto.tile<4x4xf16>)

// CHECK: attributes {a = #pto.func_core_type<AIV>, b = #pto.padmode<PadValue>, c = #pto.vector_function, d = #pto<cmp ge>,
// CHECK-SAME: e = #pto.tile_buf_config<blayout=#pto.blayout<col_major>, slayout=#pto.slayout<row_major>, s_fractal_size=512, pad=#pto.pad_value<null>, compact=#pto.compact_mode<null>>}
func.func private @attributes() attributes {a = #pto.func_core_type<AIV>, b = #pto.padmode<PadValue>, c = #pto.vector_function, d = #pto<cmp ge>,
    e = #pto.tile_buf_config<blayout=1 : i32, slayout=1 : i32, s_fractal_size=512, pad=0 : i32>}

// Where an op fixes the kind of a type or an attribute, its prefix is optional.
// CHECK-LABEL: @prefixes
func.func @prefixes(%p: !pto.ptr<f32>, %n: index) {
  // CHECK: pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>
  %q = pto.addptr %p, %n : <f32> -> <f32>
  // CHECK: pto.alloc_tile valid_col = %n : !pto.tile_buf<loc=vec
  %t = pto.alloc_tile valid_col = %n : <vec, 8x8xf32, valid=8x?>
  // CHECK: pto.barrier <PIPE_V>
  pto.barrier #pto.pipe<PIPE_V>
  return
}

// Generic syntax may give attributes as properties.
// CHECK-LABEL: @properties
!acc = !pto.tile_buf<acc, 16x32xf32>
!mat = !pto.tile_buf<mat, 16x32xi8, blayout=col_major, slayout=row_major>
func.func @properties(%acc: !acc, %mat: !mat, %scale: i64) {
  // CHECK: pto.tmov ins(%acc : {{.*}}, %scale : i64) outs(%mat : {{.*}}) {reluPreMode = #pto<relu_pre_mode normal_relu>}
  "pto.tmov"(%acc, %mat, %scale) <{operandSegmentSizes = array<i32: 1, 1, 0, 1>, reluPreMode = #pto<relu_pre_mode normal_relu>}> : (!acc, !mat, i64) -> ()
  return
}

// subset's valid extents follow from its offsets, which wrap around at the source's.
// CHECK-LABEL: @subsets
!ten = !pto.tile_buf<vec, 16x16xf32, valid=10x8>
func.func @subsets(%t: !ten, %n: index)
    -> (!pto.tile_buf<vec, 8x8xf32, valid=2x8>, !pto.tile_buf<vec, 8x8xf32, valid=?x8>) {
  %c8 = arith.constant 8 : index
  %a = pto.subset %t[%c8, %c8] sizes [8, 8] : !ten
  %b = pto.subset %t[%n, %c8] sizes [8, 8] : !ten
  return %a, %b : !pto.tile_buf<vec, 8x8xf32, valid=2x8>, !pto.tile_buf<vec, 8x8xf32, valid=?x8>
}
