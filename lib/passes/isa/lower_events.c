// Events and barriers that name types of op become flags and barriers on those ops' pipes.
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

static Pipe typed_pipe(Op op, const char *name) {
  return op_type_pipe(enum_read(op_attr(op, name), ENUM_OP_TYPE));
}

static bool lower_event(Rewrite *r, Op op) {
  (is_pto_record_event(op) ? build_set_flag : build_wait_flag)(
      r->builder, typed_pipe(op, "src_op"), typed_pipe(op, "dst_op"),
      enum_read(op_attr(op, "event_id"), ENUM_EVENT));
  erase_op(r->builder, op);
  return true;
}

static bool lower_barrier(Rewrite *r, Op op) {
  build_barrier(r->builder, typed_pipe(op, "op_type"));
  erase_op(r->builder, op);
  return true;
}

// The flags between a block's cores have two spellings, and a wait may say which mode it is for.
static bool respell_signal(Rewrite *r, Op op) {
  Instr in;
  instr_read(op, &in);
  bool among_peers = attr_named(in.row, "ffts_mode", strlen("ffts_mode"));
  if (among_peers && instr_attr(&in, "ffts_mode") == 2) return false;
  bool sets = op_is(op, "pto.set_intra_block");
  BUILD(r->builder,
        sets          ? "pto.sync.set"
        : among_peers ? "pto.wait_cross_block"
                      : "pto.sync.wait",
        .operands = op_operands(r->builder->arena, op),
        .attrs = ATTRS({"pipe", op_attr(op, "pipe")}, {"event_id", op_attr(op, "event_id")},
                       {"pto.unicast", attr_flag(r->builder, sets)}));
  erase_op(r->builder, op);
  return true;
}

// a5's vector pipe keeps its own order, and has no barrier.
static bool drop_vector_barrier(Rewrite *r, Op op) {
  if (enum_read(op_attr(op, "pipe"), ENUM_PIPE) != PIPE_V || !r->target->event_ids ||
      !chip_of(r->target)->vector_in_order)
    return false;
  erase_op(r->builder, op);
  return true;
}

bool lower_events(Pass *pass) {
  static const Pattern patterns[] = {
      {"pto.record_event", lower_event},        {"pto.wait_event", lower_event},
      {"pto.barrier_sync", lower_barrier},      {"pto.set_intra_block", respell_signal},
      {"pto.wait_intra_block", respell_signal}, {"pto.sync.wait", respell_signal},
      {"pto.barrier", drop_vector_barrier}};
  return walk_patterns(pass, patterns, COUNT(patterns), NULL);
}
