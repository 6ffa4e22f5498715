// Orders the pipes with flags and barriers wherever their instructions touch the same bytes.
#include "passes/isa/plain_sync.h"
#include "passes/isa/sync_plan.h"
#include "passes/isa/turns.h"
#include "passes/passes.h"
#include "pto/attrs.h"
#include "pto/build.h"
#include <stdlib.h>
#include <string.h>

#define TAIL_HINT "pto.auto_sync_tail_hint"

// A step's ops in its block: a loop grows by the flags that it carries.
typedef struct {
  Op first, last;
} Extent;

typedef struct {
  Builder *b;
  Extent *extents; // by step
  Map turns;
} Inserter;

static int first_event(const Flag *flag) { return flag->reserved + flag->event; }

static void build_flag(Inserter *inserter, const Body *body, const Flag *flag, bool is_set) {
  Builder *b = inserter->b;
  if (flag->iterations <= 1) {
    (is_set ? build_set_flag : build_wait_flag)(b, flag->from, flag->to, first_event(flag));
    return;
  }
  Value turn = loop_turn(b, &inserter->turns, body->owner->op, flag->iterations, index_type(b));
  Value event = build_binary(b, ARITH_ADDI, turn, build_int(b, index_type(b), first_event(flag)));
  BUILD(b, is_set ? "pto.set_flag_dyn" : "pto.wait_flag_dyn", .operands = VALUES(event),
        .attrs = ATTRS({"src_pipe", enum_get(b->context, ENUM_PIPE, flag->from)},
                       {"dst_pipe", enum_get(b->context, ENUM_PIPE, flag->to)}));
}

static void surround_loop(Inserter *inserter, const Step *loop, const Flag *flag) {
  Builder *b = inserter->b;
  Extent *extent = &inserter->extents[loop->index];
  for (int event = first_event(flag); event < first_event(flag) + flag->iterations; event++) {
    build_before(b, loop->op);
    Op set = build_set_flag(b, flag->from, flag->to, event);
    if (SAME(extent->first, loop->op)) extent->first = set;
    build_after(b, extent->last);
    extent->last = build_wait_flag(b, flag->from, flag->to, event);
  }
}

static void build_at_close(Builder *b, Block block) {
  if (block_terminator(block).ptr) build_before(b, block_terminator(block));
  else build_at_end(b, block);
}

static void insert_in_body(const Body *body, const Gap *gaps, void *data) {
  Inserter *inserter = data;
  Builder *b = inserter->b;
  Step *const *steps = body->steps.at;
  for (size_t i = 0; body->steps.len && i <= body->steps.len; i++) {
    if (i) build_after(b, inserter->extents[steps[i - 1]->index].last);
    else build_before(b, inserter->extents[steps[0]->index].first);
    for (const Flag *flag = gaps[i].sets; flag; flag = flag->next_set)
      build_flag(inserter, body, flag, true);

    if (i < body->steps.len) build_before(b, inserter->extents[steps[i]->index].first);
    else build_at_close(b, body->block);
    for (const Flag *flag = gaps[i].waits; flag; flag = flag->next_wait)
      build_flag(inserter, body, flag, false);
    for (Pipe pipe = 0; pipe <= PIPE_ALL; pipe++)
      if (gaps[i].barriers & 1U << pipe) build_barrier(b, pipe);

    for (const Flag *flag = gaps[i].waits; flag; flag = flag->next_wait)
      if (flag->iterations)
        surround_loop(inserter, flag->around ? flag->around : body->owner, flag);
  }
}

// Either spelling of a hint's dashes will do.
static bool is_hint(const char *text, const char *hint) {
  while (*hint && (*text == *hint || (*text == '_' && *hint == '-'))) text++, hint++;
  return !*text && !*hint;
}

// A kernel's work must be done when it returns.
static bool insert_tail(Builder *b, const Flow *flow) {
  const char *hint =
      op_has_attr(flow->func, TAIL_HINT) ? op_string_attr(flow->func, TAIL_HINT) : "default";
  bool stores_only = hint && is_hint(hint, "mte3-to-s-event0");
  if (!stores_only && !(hint && (is_hint(hint, "default") || is_hint(hint, "barrier-all"))))
    return op_error(flow->func,
                    "has the " TAIL_HINT " '%s'; use default, barrier-all or mte3-to-s-event0",
                    hint ? hint : "");
  bool pending = false;
  FOR_EACH(each, flow->steps) {
    const Step *step = *each;
    SyncOp sync;
    bool drains = step->kind == STEP_CALL || (isa_sync(step->op, &sync) && sync.to == PIPE_ALL);
    pending = step_is_instruction(step) || (pending && !(drains && step->parent == flow->body));
  }
  if (!pending) return true;
  build_at_close(b, flow->body->block);
  if (stores_only) {
    build_set_flag(b, PIPE_MTE3, PIPE_S, 0);
    build_wait_flag(b, PIPE_MTE3, PIPE_S, 0);
  } else {
    build_barrier(b, PIPE_ALL);
  }
  return true;
}

// Such an instruction counts as work of the vector pipe, so its scalar part must be ordered with
// that.
static void join_scalar_ends(Builder *b, const Target *target, Op op) {
  unsigned ends = isa_scalar_ends(op, target);
  if (ends & PTO_SCALAR_FIRST) {
    build_before(b, op);
    build_set_flag(b, PIPE_V, PIPE_S, 0);
    build_wait_flag(b, PIPE_V, PIPE_S, 0);
  }
  if (ends & PTO_SCALAR_LAST) {
    build_after(b, op);
    build_set_flag(b, PIPE_S, PIPE_V, 0);
    build_wait_flag(b, PIPE_S, PIPE_V, 0);
  }
}

static void sync_by_flags(Builder *b, const Flow *flow, const Target *target) {
  Inserter inserter = {b, ARENA_NEW(b->arena, Extent, flow->steps.len), {0}};
  FOR_EACH(step, flow->steps) inserter.extents[(*step)->index] = (Extent){(*step)->op, (*step)->op};
  plan_sync(flow, target, insert_in_body, &inserter);
  FOR_EACH(step, flow->steps) join_scalar_ends(b, target, (*step)->op);
}

bool insert_sync(Pass *pass) {
  const char *method = *pass->options[0] ? pass->options[0] : "flags";
  bool barriers = strcmp(method, "barriers") == 0, tokens = strcmp(method, "tokens") == 0;
  Target target = *pass->target;
  long events = *pass->options[1] ? strtol(pass->options[1], NULL, 10) : INT16_MAX;
  if ((!barriers && !tokens && strcmp(method, "flags") != 0) || events < 1)
    return loc_error(op_loc(pass->module),
                     "method is flags, barriers or tokens, and events at least 1");
  if (!target.event_ids) return true;
  if (tokens && !chip_of(&target)->has_mutexes)
    return loc_error(op_loc(pass->module), "%s cannot order its pipes with get_buf and rls_buf",
                     target.name);
  target.event_ids = (int)MIN(events, target.event_ids);
  Builder *b = pass->builder;
  CallGraph graph = calls_analyse(b->arena, pass->module);
  FOR_EACH(function, graph.functions) {
    const Flow *flow = flow_analyse(b->arena, *function, pass->target);
    if (!flow) return false;
    if (flow->has_flags && !barriers) continue;
    if (barriers) sync_by_barriers(b, flow);
    else if (tokens) sync_by_tokens(b, flow);
    else sync_by_flags(b, flow, &target);
    if (!insert_tail(b, flow)) return false;
  }
  return true;
}
