// Warns of a wait that can never end, in a kernel whose flags were written by hand.
#include "analysis/flow.h"
#include "bridge/bridge.h"
#include "passes/passes.h"

enum { EVENTS = 8, ANY_EVENT = EVENTS, CHOSEN_EVENT };

// For each flag, the first step that sets it.
typedef struct {
  int at[PIPE_COUNT][PIPE_COUNT][CHOSEN_EVENT + 1];
} FirstSets;

// The last step that can run before this one.
static int horizon(const Step *step) {
  int last = step->index;
  for (const Step *around = step->parent->owner; around; around = around->parent->owner)
    if (step_repeats(around)) last = around->last;
  return last;
}

static void check_function(const Flow *flow) {
  FirstSets first = {0}; // counted from 1
  SyncOp sync;
  for (int i = (int)flow->steps.len; i > 0; i--) {
    if (!isa_sync(flow->steps.at[i - 1]->op, &sync) || sync.kind != SYNC_SET) continue;
    int *events = first.at[sync.from][sync.to];
    events[ANY_EVENT] = events[sync.event < 0 ? CHOSEN_EVENT : sync.event] = i;
  }
  FOR_EACH(step, flow->steps) {
    if (!isa_sync((*step)->op, &sync) || sync.kind != SYNC_WAIT) continue;
    const int *events = first.at[sync.from][sync.to];
    int same = events[sync.event < 0 ? ANY_EVENT : sync.event], chosen = events[CHOSEN_EVENT];
    int last = horizon(*step) + 1;
    if ((same && same <= last) || (chosen && chosen <= last)) continue;
    const char *event =
        sync.event < 0 ? "a flag" : arena_printf(flow->arena, "EVENT_ID%d", sync.event);
    br_warning(op_loc((*step)->op),
               arena_printf(flow->arena,
                            "this waits for ever: nothing before it sets %s from %s to %s", event,
                            pipe_name(sync.from), pipe_name(sync.to)));
  }
}

bool check_flags(Pass *pass) {
  Arena *arena = pass->builder->arena;
  CallGraph graph = calls_analyse(arena, pass->module);
  FOR_EACH(function, graph.functions) {
    // A flag may be set in another function, or by an event that has not been lowered.
    bool waits = false, unseen = (*function)->calls || (*function)->is_called;
    FOR_NESTED(op, (*function)->op) {
      SyncOp sync;
      waits |= isa_sync(op, &sync) && sync.kind == SYNC_WAIT;
      unseen |= is_pto_record_event(op);
    }
    if (!waits || unseen) continue;
    const Flow *flow = flow_analyse(arena, *function, pass->target);
    if (!flow) return false;
    check_function(flow);
  }
  return true;
}
