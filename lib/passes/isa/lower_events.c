// Events and barriers that name types of op become flags and barriers on those ops' pipes.
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

static Pipe typed_pipe(Op op, const char *name) {
  return op_type_pipe(enum_read(op_attr(op, name), ENUM_OP_TYPE));
}

// a5's vector pipe keeps its own order, and has no barrier.
static bool is_needless_barrier(const Target *target, Pipe pipe) {
  return pipe == PIPE_V && target->event_ids && chip_of(target)->vector_in_order;
}

bool lower_events(Pass *pass) {
  Builder *b = pass->builder;
  OpVec ops = ops_named(b->arena, pass->module, NULL);
  FOR_EACH(each, ops) {
    Op op = *each;
    SyncOp sync;
    if (!isa_is_ordered(op)) continue;
    build_before(b, op);
    bool records = op_is(op, "pto.record_event");
    if (records || op_is(op, "pto.wait_event")) {
      int event = enum_read(op_attr(op, "event_id"), ENUM_EVENT);
      (records ? build_set_flag : build_wait_flag)(b, typed_pipe(op, "src_op"),
                                                   typed_pipe(op, "dst_op"), event);
    } else if (op_is(op, "pto.barrier_sync")) {
      Pipe pipe = typed_pipe(op, "op_type");
      if (!is_needless_barrier(pass->target, pipe)) build_barrier(b, pipe);
    } else if (!isa_sync(op, &sync) || sync.kind != SYNC_BARRIER ||
               !is_needless_barrier(pass->target, sync.from)) {
      continue;
    }
    erase_op(b, op);
  }
  return true;
}
