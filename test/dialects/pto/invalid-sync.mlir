// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{joins two single pipes}}
  pto.set_flag[<PIPE_ALL>, <PIPE_V>, <EVENT_ID0>]
  return
}

// -----

func.func @f() {
  %c8 = arith.constant 8 : index
  // expected-error @+1 {{event must be from 0 to 7, not 8}}
  pto.wait_flag_dyn[<PIPE_M>, <PIPE_V>, %c8]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{buf_id must be from 0 to 31, not 32}}
  pto.get_buf[<TLOAD>, 32]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the event must be from 0 to 15, not 16}}
  pto.sync.set <PIPE_FIX>, 16
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs its event as one number or one value}}
  "pto.sync.wait"() {pipe = #pto.pipe<PIPE_V>} : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{takes a workspace in soft mode, and only then}}
  pto.syncall() mode = <soft>, core_type = <mix>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{takes a view, or all of gm}}
  pto.cmo.cacheinvalid all <vec>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{location must be vec or mat}}
  %a = pto.reserve_buffer {name = "a", size = 64, location = <acc>, auto = true} -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a base, since auto = false}}
  %a = pto.reserve_buffer {name = "a", size = 64, location = <vec>, auto = false} -> i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{size must be at least 1, not 0}}
  %a = pto.reserve_buffer {name = "a", size = 0, location = <vec>, auto = true} -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{dir_mask must be from 1 to 3, not 4}}
  %p = pto.initialize_l2l_pipe {dir_mask = 4, slot_size = 64, slot_num = 8}(%a : i32) -> !pto.pipe
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{takes peer_local_addr with dir_mask = 3, and only then}}
  %p = pto.initialize_l2l_pipe {dir_mask = 3, slot_size = 64, slot_num = 4}(%a : i32) -> !pto.pipe
  return
}

// -----

func.func @f(%a: i32) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // expected-error @+1 {{local_slot_num must be from 1 to 2, not 4}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 64, slot_num = 2, local_slot_num = 4}(c2v_consumer_buf = %a : i32, v2c_consumer_buf = %a : i32)
  return
}

// -----

func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // expected-error @+1 {{split must be from 0 to 4, not 5}}
  pto.tfree_from_aic {split = 5}
  return
}

// -----

func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{takes valid extents only for a tile with v_row=? and v_col=?}}
  %t = pto.tpop_from_aic(%c1, %c1) {split = 0} -> !pto.tile_buf<vec, 8x8xf32>
  return
}

// -----

!w = !pto.partition_tensor_view<8x8xf32>
!s = !pto.async_session
func.func @f(%w: !w, %s: !s) {
  // expected-error @+1 {{dst must be one row of a static length}}
  %e = pto.tput_async(%w, %w, %s : !w, !w, !s) -> !pto.async_event
  return
}

// -----

!w = !pto.partition_tensor_view<8xf32>
!v = !pto.partition_tensor_view<9xf32>
!s = !pto.async_session
func.func @f(%w: !w, %v: !v, %s: !s) {
  // expected-error @+1 {{the length of dst must be 9, not 8}}
  %e = pto.tget_async(%w, %v, %s : !w, !v, !s) -> !pto.async_event
  return
}

// -----

!w = !pto.partition_tensor_view<4x8xf32>
!t = !pto.tile_buf<vec, 4x8xf32>
func.func @f(%w: !w, %t: !t) {
  // expected-error @+1 {{root}}
  pto.comm.tbroadcast(%w, recv(%t), group(%w, %w) : !w, !t, !w, !w) {root = 2 : i32}
  return
}

// -----

!w = !pto.partition_tensor_view<4x8xf32>
!v = !pto.partition_tensor_view<2x8xf32>
!t = !pto.tile_buf<vec, 4x8xf32>
func.func @f(%w: !w, %v: !v, %t: !t) {
  // expected-error @+1 {{member 1 of the group must be}}
  pto.comm.tgather(%w, recv(%t), group(%v, %w) : !w, !t, !v, !w) {root = 0 : i32}
  return
}
