// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-lower-fifos --pto-resolve-fifos | FileCheck %s

!acc = !pto.tile_buf<acc, 16x16xf32>
!vec = !pto.tile_buf<vec, 16x16xf32, valid=?x?>

// Each FIFO gets flags of its own, the same at both ends.
// CHECK-LABEL: @cube
// CHECK: %[[FIRST:.*]] = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 8, local_slot_num = 8, flag_base = 0, nosplit = true}(%gm : !pto.ptr<f32>, %c0_i32 : i32)
// CHECK: %[[SECOND:.*]] = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2, local_slot_num = 2, flag_base = 2, nosplit = false}(%gm : !pto.ptr<f32>, %c8192_i32 : i32)
// CHECK: pto.tpush(%t, %[[FIRST]] :
// CHECK: pto.tpush(%t, %[[SECOND]] :
func.func @cube(%gm: !pto.ptr<f32>, %t: !acc, %none: i32) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %a = pto.import_reserved_buffer {name = "a", peer_func = @vector} -> i32
  %b = pto.import_reserved_buffer {name = "b", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %a : i32, v2c_consumer_buf = %none : i32)
  pto.aic_initialize_pipe {id = 1, dir_mask = 1, slot_size = 1024, slot_num = 2}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %b : i32, v2c_consumer_buf = %none : i32)
  pto.tpush_to_aiv(%t : !acc) {split = 0}
  pto.tpush_to_aiv(%t : !acc) {id = 1, split = 1}
  return
}

// CHECK-LABEL: @vector
// CHECK-NOT: reserve_buffer
// CHECK: %[[SECOND:.*]] = pto.initialize_l2g2l_pipe {{.*}} flag_base = 2, nosplit = false}
// CHECK: pto.initialize_l2g2l_pipe {{.*}} flag_base = 0, nosplit = true}
// CHECK-NEXT: %got = pto.declare_tile
// CHECK-NEXT: pto.set_validshape %got, %n, %n
// CHECK-NEXT: pto.tpop(%got, %[[SECOND]] : {{.*}}) {split = 1}
// CHECK-NEXT: pto.tfree(%[[SECOND]] : !pto.pipe) {split = 1}
func.func @vector(%gm: !pto.ptr<f32>, %n: index, %none: i32) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %a = pto.reserve_buffer {name = "a", size = 8192, location = <vec>, auto = false, base = 0} -> i32
  // expected-warning @+1 {{1024 bytes are reserved, but 2 slots take 2048}}
  %b = pto.reserve_buffer {name = "b", size = 1024, location = <vec>, auto = false, base = 8192} -> i32
  pto.aiv_initialize_pipe {id = 1, dir_mask = 1, slot_size = 1024, slot_num = 2}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %b : i32, v2c_consumer_buf = %none : i32)
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %a : i32, v2c_consumer_buf = %none : i32)
  %got = pto.tpop_from_aic(%n, %n) {id = 1, split = 1} -> !vec
  pto.tfree_from_aic {id = 1, split = 1}
  return
}

// -----

func.func @f(%at: i32) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // expected-error @+1 {{needs gm_slot_buffer on a2a3}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 64}(c2v_consumer_buf = %at : i32, v2c_consumer_buf = %at : i32)
  return
}

// -----

func.func @f(%gm: !pto.ptr<f32>, %at: i32) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 64}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %at : i32, v2c_consumer_buf = %at : i32)
  // expected-error @+1 {{opens FIFO 0 a second time}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 64}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %at : i32, v2c_consumer_buf = %at : i32)
  return
}

// -----

func.func @f(%gm: !pto.ptr<f32>, %at: i32, %t: !pto.tile_buf<vec, 8x8xf32>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 64}(gm_slot_buffer = %gm : !pto.ptr<f32>, c2v_consumer_buf = %at : i32, v2c_consumer_buf = %at : i32)
  // expected-error @+1 {{needs an initialize_pipe before it, with id = 0 and dir_mask = 2 or 3}}
  pto.tpush_to_aic(%t : <vec, 8x8xf32>) {split = 0}
  return
}

// -----

func.func @f(%at: i32) {
  // expected-error @+1 {{needs a flag_base, or an address from pto.reserve_buffer}}
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8}(%at : i32) -> !pto.pipe
  return
}

// -----

func.func @f() {
  %at = pto.reserve_buffer {name = "a", size = 512, location = <vec>, auto = false, base = 0} -> i32
  // expected-error @+1 {{needs one other end that shares its buffer, but has 0}}
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8}(%at : i32) -> !pto.pipe
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs one buffer named "a" in @f, which has 0}}
  %at = pto.import_reserved_buffer {name = "a", peer_func = @f} -> i32
  return
}

// -----

func.func @g() {
  // expected-error @+1 {{names @f, which is not defined}}
  %at = pto.import_reserved_buffer {name = "a", peer_func = @f} -> i32
  return
}

// -----

func.func @f() {
  %at = pto.reserve_buffer {name = "a", size = 512, location = <vec>, auto = false, base = 0} -> i32
  // expected-error @+1 {{slot_num is 8 here, but 4 at the other end, in @g}}
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8}(%at : i32) -> !pto.pipe
  return
}
func.func @g() {
  %at = pto.import_reserved_buffer {name = "a", peer_func = @f} -> i32
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 4}(%at : i32) -> !pto.pipe
  return
}

// -----

func.func @f() {
  %at = pto.reserve_buffer {name = "a", size = 512, location = <vec>, auto = false, base = 0} -> i32
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8, nosplit = true}(%at : i32) -> !pto.pipe
  return
}
func.func @g() {
  %at = pto.import_reserved_buffer {name = "a", peer_func = @f} -> i32
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8}(%at : i32) -> !pto.pipe
  // expected-error @+1 {{has split = 1, but its FIFO carries whole tiles}}
  pto.tfree(%p : !pto.pipe) {split = 1}
  return
}

// -----

func.func @f() {
  %at = pto.reserve_buffer {name = "a", size = 512, location = <vec>, auto = false, base = 0} -> i32
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8, nosplit = true}(%at : i32) -> !pto.pipe
  return
}
func.func @g() {
  %at = pto.import_reserved_buffer {name = "a", peer_func = @f} -> i32
  // expected-error @+1 {{nosplit differs from that of the other end}}
  %p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 8, nosplit = false}(%at : i32) -> !pto.pipe
  return
}
