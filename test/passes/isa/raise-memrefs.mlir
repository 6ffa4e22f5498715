// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-raise-memrefs --canonicalize | FileCheck %s

!global = memref<4x8x16xf16, #pto.address_space<gm>>
!local = memref<4x8x16xf16, #pto.address_space<vec>>

// CHECK-LABEL: @copy(%in: !pto.ptr<f16>, %n: index)
// CHECK: %[[T:.*]] = pto.alloc_tile : !pto.tile_buf<loc=vec, dtype=f16, rows=32, cols=16, v_row=32, v_col=16,
// CHECK: %[[V:.*]] = pto.make_tensor_view %in, shape = [%c4, %c8, %c16], strides = [%c128, %c16, %c1]
// CHECK: %[[W:.*]] = pto.partition_view %[[V]], offsets = [%c0, %c0, %c0], sizes = [%c4, %c8, %c16]
// CHECK: pto.tload ins(%[[W]] : {{.*}}) outs(%[[T]] :
// CHECK: pto.bind_tile %[[T]], %n, %n {{.*}} -> !pto.tile_buf<{{.*}} v_row=?, v_col=?, {{.*}} pad=1>
// CHECK: pto.load_scalar %in[%n] : !pto.ptr<f16> -> f16
// CHECK-NOT: memref
func.func @copy(%in: !global, %n: index) {
  %t = memref.alloc() : !local
  pto.tload ins(%in : !global) outs(%t : !local)
  %b = pto.bind_tile %t, %n, %n {config = #pto.tile_buf_config<pad=1 : i32>} : !local -> !local
  %x = pto.load_scalar %in[%n] : !global -> f16
  pto.tadds ins(%b, %x : !local, f16) outs(%b : !local)
  memref.dealloc %t : !local
  return
}

// -----

!flat = memref<?xf32, #pto.address_space<gm>>
!rows = memref<?x64xf32, strided<[64, 1], offset: 128>, #pto.address_space<gm>>
!part = memref<8x32xf32, strided<[128, 1], offset: ?>, #pto.address_space<gm>>
!local = memref<8x32xf32, #pto.address_space<vec>>

// CHECK-LABEL: @views(
// CHECK: %[[CAST:.*]] = pto.addptr %out, %c128
// CHECK: %[[ROW:.*]] = arith.muli %n, %c64
// CHECK: %[[DOWN:.*]] = pto.addptr %[[CAST]], %[[ROW]]
// CHECK: %[[START:.*]] = pto.addptr %[[DOWN]], %c32
// CHECK: pto.alloc_tile addr = %at :
// CHECK: pto.make_tensor_view %[[START]], shape = [%c8, %c32], strides = [%c128, %c1]
func.func @views(%out: !flat, %n: index, %at: i64) {
  %rows = memref.reinterpret_cast %out to offset: [128], sizes: [%n, 64], strides: [64, 1] : !flat to !rows
  %part = memref.subview %rows[%n, 32] [8, 32] [2, 1] : !rows to !part
  %t = pto.pointer_cast(%at) : !local
  pto.tstore ins(%t : !local) outs(%part : !part)
  return
}

// -----

func.func @open(%in: memref<?xf32>, %t: !pto.tile_buf<vec, 1x8xf32>) {
  // expected-error @+1 {{needs the sizes of its memref}}
  pto.tload ins(%in : memref<?xf32>) outs(%t : !pto.tile_buf<vec, 1x8xf32>)
  return
}

// -----

func.func @element(%in: memref<8xf32>, %n: index) {
  // expected-error @+1 {{cannot take a memref in global memory}}
  %x = memref.load %in[%n] : memref<8xf32>
  return
}

// -----

func.func @heap() {
  // expected-error @+1 {{has no form in pto}}
  %m = memref.alloc() : memref<8xf32>
  return
}
