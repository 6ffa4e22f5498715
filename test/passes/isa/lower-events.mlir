// RUN: pto-opt %s --pto-lower-events | FileCheck %s --check-prefixes=CHECK,A3
// RUN: pto-opt %s --pto-set-target=target=a5 --pto-lower-events | FileCheck %s

// CHECK: pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
// CHECK-NEXT: pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: pto.barrier <PIPE_M>
// A3-NEXT: pto.barrier <PIPE_V>
// A3-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: return
func.func @f() {
  pto.record_event[<TLOAD>, <TMOV_M2L>, <EVENT_ID2>]
  pto.wait_event[#pto.pipe_event_type<TVEC>, <TSTORE_VEC>, <EVENT_ID0>]
  pto.barrier_sync[<TMATMUL>]
  pto.barrier_sync[<TVEC>]
  pto.barrier <PIPE_V>
  return
}
