#include "analysis/flow.h"

static Body *read_body(Flow *flow, const Target *target, Op op, int region, Step *owner);

static void classify_control(Flow *flow, Step *step) {
  Op op = step->op;
  step->iterations = (Range){0, UNBOUNDED};
  if (is_scf_for(op)) {
    step->kind = STEP_LOOP;
    step->iterations = loop_iterations(&flow->places->linears, op);
  } else if (is_scf_while(op) && step->bodies.len == 2 && !step->bodies.at[0]->steps.len) {
    step->kind = STEP_LOOP;
  } else if (is_scf_if(op) || is_scf_index_switch(op) || op_in_dialect(op, "pto")) {
    step->kind = STEP_BRANCH;
    step->iterations = (Range){step->bodies.len > 1, 1};
  } else {
    step->kind = STEP_TANGLE;
  }
}

// Fills in a step that has no regions. False when the op is of no interest.
static bool classify_leaf(Flow *flow, const Target *target, Step *step) {
  Op op = step->op;
  SyncOp sync;
  TileView view;
  bool is_call = is_func_call(op), touches = is_call;
  if (isa_sync(op, &sync)) {
    step->kind = STEP_SYNC;
    flow->has_flags |= sync.kind != SYNC_BARRIER;
    return true;
  }
  flow->has_flags |= is_pto_record_event(op) || is_pto_wait_event(op);
  bool foreign = is_call || op_in_dialect(op, "memref");
  if (!foreign && !is_func_return(op) && !isa_is_fused(op) &&
      (!isa_row(op) || isa_tile_view(op, &view)))
    return false;
  for (int i = 0; i < op_operand_count(op); i++) {
    const Place *place = place_of(flow->places, op_operand(op, i));
    if (!place) continue;
    unsigned kind = foreign ? ACCESS_READ | ACCESS_WRITE : isa_access(op, i);
    if (!kind && !value_is_tile_buf(op_operand(op, i))) continue;
    // Through a bare pointer, an op may reach either way.
    if (place->storage && ptr_read(value_type(op_operand(op, i)), NULL))
      place = place_widened(flow->places, place);
    VEC_PUSH(flow->arena, &step->accesses, (Access){i, kind, place});
    touches |= kind != 0;
  }
  Pipe pipe = isa_pipe(op, target);
  if (pipe != PIPE_ALL) step->pipe = pipe;
  // Where a FIFO's slots are read in place, the pipe that frees one lets the other core write it.
  if (is_pto_tfree(op) && (pipe == PIPE_V || pipe == PIPE_MTE1)) {
    const Place *slots = place_borrowed(flow->places, pipe == PIPE_V ? PTO_VEC : PTO_MAT);
    VEC_PUSH(flow->arena, &step->accesses, (Access){0, ACCESS_WRITE, slots});
  }
  step->kind = touches && step->pipe == PIPE_NONE ? STEP_CALL : STEP_INSTR;
  return touches || pipe != PIPE_NONE || step->accesses.len;
}

static void read_op(Flow *flow, const Target *target, Op op, Body *body) {
  Step found = {.op = op, .index = (int)flow->steps.len, .parent = body, .pipe = PIPE_NONE};
  int regions = isa_is_fused(op) ? 0 : op_region_count(op);
  if (!regions && !classify_leaf(flow, target, &found)) return;
  Step *step = ARENA_NEW(flow->arena, Step, 1);
  *step = found;
  step->core = body->owner ? body->owner->core : KERNEL_ANY;
  if (regions && op_in_dialect(op, "pto")) step->core = isa_kernel_kind(op);
  VEC_PUSH(flow->arena, &flow->steps, step);
  VEC_PUSH(flow->arena, &body->steps, step);
  map_put(flow->arena, &flow->step_of, op.ptr, step);
  for (int i = 0; i < regions; i++) {
    if (!op_body(op, i).ptr) continue;
    Body *inner = read_body(flow, target, op, i, step);
    VEC_PUSH(flow->arena, &step->bodies, inner);
  }
  step->last = (int)flow->steps.len - 1;
  if (regions) classify_control(flow, step);
}

static Body *read_body(Flow *flow, const Target *target, Op op, int region, Step *owner) {
  Body *body = ARENA_NEW(flow->arena, Body, 1);
  *body = (Body){.block = op_body(op, region), .owner = owner, .depth = region_depth(op) + 1};
  FOR_OPS(inner, body->block) read_op(flow, target, inner, body);
  return body;
}

static bool is_structured(Op op) {
  for (int i = 0; i < op_region_count(op); i++) {
    Block block = op_body(op, i);
    if (block.ptr && mlirBlockGetNextInRegion(block).ptr)
      return op_error(op, "has more than one block; write the control flow of a kernel with "
                          "scf.for, scf.while and scf.if");
  }
  return true;
}

Flow *flow_analyse(Arena *arena, const Function *function, const Target *target) {
  Op func = function->op;
  if (!is_structured(func)) return NULL;
  FOR_NESTED(op, func)
    if (!is_structured(op)) return NULL;
  Flow *flow = ARENA_NEW(arena, Flow, 1);
  *flow = (Flow){.func = func, .arena = arena};
  flow->places = places_analyse(arena, func, function->arguments_overlap);
  flow->body = read_body(flow, target, func, 0, NULL);
  return flow;
}
