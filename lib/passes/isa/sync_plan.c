// Bodies are planned from the inside out, so that to its parent a loop or a branch is one step with
// a summary. Within a body, vector clocks say what the flags so far already order.
#include "passes/isa/sync_plan.h"
#include "analysis/hazards.h"
#include <limits.h>

#define BIT(n) (1U << (n))

enum {
  EVERY_PIPE = BIT(PIPE_COUNT) - 1,
  MOST_EVENTS = 8,
  MOST_ITERATIONS =
      4, // that a flag spans; slots that come round less often are treated as if sooner
  NEVER = -1,
};

// A time counts gaps from the start of a body, and runs on through the iterations of a loop. For
// each pipe, a clock holds the latest time before which all of that pipe's work is known to be
// done.
typedef struct {
  int of[PIPE_COUNT];
} Clock;
typedef struct {
  Clock at[PIPE_COUNT]; // what each pipe knows
} Clocks;

// What a step, or a body, does for ordering on every path through it.
typedef struct {
  uint8_t joins[PIPE_COUNT];              // whose earlier work each pipe has waited for by its end
  uint8_t events[PIPE_COUNT][PIPE_COUNT]; // the ids used inside, on any path
  uint8_t lent[PIPE_COUNT][PIPE_COUNT];   // those that stay in use throughout the loops around it
  unsigned steady; // the spaces in which a loop orders each of its runs after the earlier ones
} Summary;

// An instruction as seen from outside the outermost step around it that has been planned.
typedef struct {
  uint8_t after;  // the pipes whose work before that step it waits for
  uint8_t before; // the pipes that have waited for it by that step's end
  int slot;       // of that step, in its body
} Order;

typedef struct {
  const Flow *flow;
  const Target *target;
  History *history;
  Order *orders;      // by step
  Summary *summaries; // by step
  SyncEmitter *emit;
  void *data;
  uint8_t reserved[PIPE_COUNT][PIPE_COUNT]; // the first events, which instructions use inside
} Planner;

// The gaps of a body in which an event is in use lie within [first, last].
typedef struct {
  int first, last;
} Use;

typedef struct {
  Planner *planner;
  const Body *body;
  Arena arena;
  int count; // of steps
  Gap *gaps;
  Clocks now, *past; // `past` has the clocks at the start of each gap so far, by time
  Use uses[PIPE_COUNT][PIPE_COUNT][MOST_EVENTS];
  Flag *last_carried[PIPE_COUNT][PIPE_COUNT];
} Run;

static int time_of(const Run *run, int iteration, int gap) {
  return iteration * (run->count + 1) + gap;
}

// `clock` learns of a signal that pipe `from` gave at `time`, when the clocks were `then`.
static void learn(Clock *clock, const Clocks *then, Pipe from, int time) {
  FOR_PIPES(p) clock->of[p] = MAX(clock->of[p], then->at[from].of[p]);
  clock->of[from] = MAX(clock->of[from], time);
}

// What `pipe` knows once it has waited for all that `others` did before `time`, which is now.
static Clock clock_after(const Clocks *now, Pipe pipe, unsigned others, int time) {
  Clock clock = now->at[pipe];
  FOR_PIPES(p)
    if (others & BIT(p)) learn(&clock, now, p, time);
  return clock;
}

static void join(Clocks *now, const uint8_t joins[PIPE_COUNT], int time) {
  Clocks before = *now;
  FOR_PIPES(p)
    if (joins[p]) now->at[p] = clock_after(&before, p, joins[p], time);
}

static void receive(Run *run, const Flag *flag, int iteration) {
  Clock *clock = &run->now.at[flag->to];
  if (iteration < flag->iterations) { // set before the loop, or in its previous run
    if (!flag->around) clock->of[flag->from] = MAX(clock->of[flag->from], 0);
    return;
  }
  int time = time_of(run, iteration - flag->iterations, flag->set);
  learn(clock, &run->past[time], flag->from, time);
}

static void pass_barriers(Run *run, unsigned barriers, int time) {
  uint8_t joins[PIPE_COUNT];
  FOR_PIPES(p) joins[p] = barriers & BIT(PIPE_ALL) ? EVERY_PIPE : barriers & BIT(p);
  if (barriers) join(&run->now, joins, time);
}

static void pass_gap(Run *run, int iteration, int gap) {
  int time = time_of(run, iteration, gap);
  run->past[time] = run->now;
  for (const Flag *flag = run->gaps[gap].waits; flag; flag = flag->next_wait)
    receive(run, flag, iteration);
  pass_barriers(run, run->gaps[gap].barriers, time);
}

static void pass_step(Run *run, int iteration, int slot) {
  const Step *step = run->body->steps.at[slot];
  if (step->kind != STEP_INSTR)
    join(&run->now, run->planner->summaries[step->index].joins, time_of(run, iteration, slot));
}

static void restart(Run *run) {
  FOR_PIPES(q)
    FOR_PIPES(p) run->now.at[q].of[p] = NEVER;
}

// Whether a pipe with this clock has waited for an instruction of the first iteration.
static bool has_waited(const Planner *planner, Pipe pipe, const Clock *clock, const Step *step) {
  Order order = planner->orders[step->index];
  if (order.before & BIT(pipe)) return true;
  FOR_PIPES(p)
    if ((p == step->pipe || order.before & BIT(p)) && clock->of[p] > order.slot) return true;
  return false;
}

typedef struct {
  const Planner *planner;
  const Body *body;
  const Step *step;
  Clock clock;
} Waiter;

// Whether the loops inside the body that hold both instructions order them from run to run.
static bool loops_order(const Waiter *waiter, const Step *earlier) {
  unsigned steady = 0;
  for (const Body *body = earlier->parent; body != waiter->body; body = body->owner->parent)
    if (body->owner->index < waiter->step->index && waiter->step->index <= body->owner->last)
      steady |= waiter->planner->summaries[body->owner->index].steady;
  return steady && !(contested_spaces(waiter->planner->history, earlier, waiter->step) & ~steady);
}

static bool is_ordered(const Step *earlier, const void *data) {
  const Waiter *waiter = data;
  return has_waited(waiter->planner, waiter->step->pipe, &waiter->clock, earlier) ||
         loops_order(waiter, earlier);
}

// Pipe `to` must wait for what `from` does before a gap of the first iteration.
typedef struct {
  Pipe from, to;
  int gap; // 0: there is no need
} Need;

// Later needs come first and barriers last, since meeting the one often meets the other.
static bool is_more_pressing(Need a, Need b) {
  bool a_crosses = a.from != a.to, b_crosses = b.from != b.to;
  return !b.gap || (a_crosses != b_crosses ? a_crosses : a.gap > b.gap);
}

static Need next_need(const Run *run, int iteration, int slot, Apart apart) {
  const Planner *planner = run->planner;
  const Step *step = run->body->steps.at[slot];
  Need need = {0};
  FOR_INSTRUCTIONS(each, planner->flow, step->index, step->last) {
    Pipe to = (*each)->pipe;
    unsigned after = planner->orders[(*each)->index].after;
    Waiter waiter = {planner, run->body, *each,
                     clock_after(&run->now, to, after, time_of(run, iteration, slot))};
    FOR_PIPES(from) {
      int known = MAX(waiter.clock.of[from], 0);
      if (known >= run->count || (from == to && pipe_runs_in_order(planner->target, to))) continue;
      HazardQuery query = {*each, from,       run->body->steps.at[known]->index,
                           apart, is_ordered, &waiter};
      const Step *earlier = latest_hazard(planner->history, query);
      if (!earlier) continue;
      Need found = {from, to, planner->orders[earlier->index].slot + 1};
      if (is_more_pressing(found, need)) need = found;
    }
  }
  return need;
}

// The ISA's own routines use the last event between these pipes.
static int event_count(const Run *run, Pipe from, Pipe to) {
  bool spares_last = (from == PIPE_V && to == PIPE_S) || (from == PIPE_S && to == PIPE_V) ||
                     (from == PIPE_MTE2 && to == PIPE_V);
  return MIN(run->planner->target->event_ids, MOST_EVENTS) - spares_last -
         run->planner->reserved[from][to];
}

static void use_event(Use *use, int first, int last) {
  *use = (Use){MIN(use->first, first), MAX(use->last, last)};
}

static Flag *add_flag(Run *run, Flag wanted) {
  Flag *flag = ARENA_NEW(&run->arena, Flag, 1);
  *flag = wanted;
  flag->reserved = run->planner->reserved[flag->from][flag->to];
  Flag **link = &run->gaps[flag->set].sets;
  while (*link) link = &(*link)->next_set;
  *link = flag;
  for (link = &run->gaps[flag->wait].waits; *link;) link = &(*link)->next_wait;
  *link = flag;
  Use *uses = &run->uses[flag->from][flag->to][flag->event];
  if (!flag->iterations) use_event(uses, flag->set, flag->wait);
  for (int i = 0; i < flag->iterations; i++) use_event(&uses[i], 0, run->count);
  return flag;
}

// Takes the lowest event that is free in time. Failing that, the set is put off until one is.
static const Flag *add_forward_flag(Run *run, Need need, int wait) {
  const Use *uses = run->uses[need.from][need.to];
  int event = 0;
  for (int i = 1; i < event_count(run, need.from, need.to) && uses[event].last >= need.gap; i++)
    if (uses[i].last < uses[event].last) event = i;
  int set = MAX(need.gap, uses[event].last + 1);
  if (set > wait) return NULL;
  return add_flag(run, (Flag){need.from, need.to, set, wait, .event = event});
}

// Waits for all of the previous iteration, as late as a free event allows. Event 0 is never carried
// from iteration to iteration, so that one is always free in the first gap.
static const Flag *add_opening_flag(Run *run, Need need, int wait) {
  const Use *uses = run->uses[need.from][need.to];
  int event = 0;
  for (int i = 1; i < event_count(run, need.from, need.to) && uses[event].first <= wait; i++)
    if (uses[i].first > uses[event].first) event = i;
  return add_flag(run,
                  (Flag){need.from, need.to, 0, MIN(wait, uses[event].first - 1), .event = event});
}

// Lets the last flag that is carried as far between these pipes serve one need more.
static const Flag *extend_carried_flag(Run *run, Need need, int wait, int iterations) {
  Flag *flag = run->last_carried[need.from][need.to];
  if (!flag || flag->iterations != iterations || flag->wait > wait || flag->set >= need.gap)
    return NULL;
  Flag **link = &run->gaps[flag->set].sets;
  while (*link != flag) link = &(*link)->next_set;
  *link = flag->next_set;
  flag->set = need.gap;
  flag->next_set = run->gaps[flag->set].sets;
  return run->gaps[flag->set].sets = flag;
}

// Short of events, flags are joined, and then carried for fewer iterations than they might be.
static const Flag *add_carried_flag(Run *run, Need need, int wait, int iterations) {
  const Use *uses = run->uses[need.from][need.to];
  for (int free = 0, i = event_count(run, need.from, need.to) - 1; i > 0; i--) {
    free = uses[i].last == NEVER ? free + 1 : 0;
    if (free < iterations) continue;
    Flag flag = {need.from, need.to, need.gap, MIN(wait, need.gap - 1), iterations, .event = i};
    return run->last_carried[need.from][need.to] = add_flag(run, flag);
  }
  const Flag *extended = extend_carried_flag(run, need, wait, iterations);
  return extended || iterations == 1 ? extended : add_carried_flag(run, need, wait, iterations - 1);
}

static bool is_idle(const Run *run, Pipe pipe, int first_gap, int last_gap) {
  if (first_gap >= last_gap) return true;
  Step *const *steps = run->body->steps.at;
  FOR_INSTRUCTIONS(each, run->planner->flow, steps[first_gap]->index, steps[last_gap - 1]->last)
    if ((*each)->pipe == pipe) return false;
  return true;
}

static void meet(Run *run, Need need, int iteration, int slot) {
  if (need.from == need.to) {
    run->gaps[slot].barriers |= BIT(need.to);
    pass_barriers(run, BIT(need.to), time_of(run, iteration, slot));
    return;
  }
  if (!iteration) {
    receive(run, add_forward_flag(run, need, slot), iteration);
    return;
  }
  // Where either pipe has nothing to do between its end of the flag and the edge of the body, that
  // end moves across the edge at no cost, and the flag need not be carried.
  const Flag *flag = NULL;
  if (iteration == 1 && is_idle(run, need.from, need.gap, run->count)) {
    flag = add_opening_flag(run, need, slot);
  } else if (iteration == 1 && is_idle(run, need.to, 0, slot)) {
    flag = add_forward_flag(run, need, run->count);
    if (flag) iteration--;
  }
  if (!flag) flag = add_carried_flag(run, need, slot, iteration);
  receive(run, flag ? flag : add_opening_flag(run, need, slot), iteration);
}

// Orders one iteration after the first, or the first within itself.
static void plan_iteration(Run *run, int iteration, Apart apart) {
  Planner *planner = run->planner;
  for (int slot = 0; slot < run->count; slot++) {
    const Step *step = run->body->steps.at[slot];
    pass_gap(run, iteration, slot);
    for (Need need; (need = next_need(run, iteration, slot, apart)).gap;)
      meet(run, need, iteration, slot);
    pass_step(run, iteration, slot);
    if (iteration) continue;
    FOR_INSTRUCTIONS(each, planner->flow, step->index, step->last) {
      planner->orders[(*each)->index].slot = slot;
      history_record(planner->history, *each);
    }
    if (!step->bodies.len) continue;
    FOR_PIPES(p)
      FOR_PIPES(q) {
        for (int i = 0; i < MOST_EVENTS; i++)
          if (planner->summaries[step->index].events[p][q] & BIT(i))
            use_event(&run->uses[p][q][i], slot + 1, slot); // between two gaps
      }
  }
  pass_gap(run, iteration, run->count);
}

static uint8_t pipes_known(const Clock *clock) {
  uint8_t pipes = 0;
  FOR_PIPES(p)
    if (clock->of[p] != NEVER) pipes |= BIT(p);
  return pipes;
}

// A step that touches no memory inside it, such as a check, has no flags there.
static bool may_use_events(const Flow *flow, const Step *step) {
  for (int i = step->index; step->kind != STEP_INSTR && i <= step->last; i++) {
    const Step *inner = flow->steps.at[i];
    if (inner->accesses.len || inner->kind == STEP_SYNC || inner->kind == STEP_CALL) return true;
  }
  return false;
}

static bool is_structured(const Step *step) { return is_scf_for(step->op) || is_scf_if(step->op); }

// Whether it is an scf.for or an scf.if in another, with nothing beside it that could use events.
static bool is_nested_alone(const Flow *flow, const Step *inner) {
  const Step *outer = inner->parent->owner;
  if (!outer || !is_structured(outer) || !is_structured(inner)) return false;
  FOR_EACH(step, inner->parent->steps)
    if (*step != inner && may_use_events(flow, *step)) return false;
  FOR_EACH(body, outer->bodies)
    if (*body != inner->parent && (*body)->steps.len) return false;
  return true;
}

static unsigned lent_events(const Run *run, Pipe from, Pipe to) {
  unsigned lent = 0;
  FOR_EACH(step, run->body->steps) lent |= run->planner->summaries[(*step)->index].lent[from][to];
  return lent;
}

// Runs through the finished body once, to see it and its instructions from outside. More iterations
// would only order more.
static Summary summarise(Run *run, bool may_be_skipped) {
  Planner *planner = run->planner;
  Step *const *steps = run->body->steps.at;
  restart(run);
  for (int slot = 0; slot < run->count; slot++) {
    pass_gap(run, 0, slot);
    FOR_INSTRUCTIONS(each, planner->flow, steps[slot]->index, steps[slot]->last) {
      Order *order = &planner->orders[(*each)->index];
      Clock clock = clock_after(&run->now, (*each)->pipe, order->after, slot);
      order->after = pipes_known(&clock);
    }
    pass_step(run, 0, slot);
  }
  pass_gap(run, 0, run->count);

  Summary summary = {0};
  bool passes_on = is_nested_alone(planner->flow, run->body->owner);
  for (int gap = 0; gap <= run->count; gap++)
    for (const Flag *flag = run->gaps[gap].sets; flag; flag = flag->next_set) {
      if (flag->around)
        summary.lent[flag->from][flag->to] |= (BIT(flag->iterations) - 1) << flag->event;
      if (!flag->iterations || flag->around) continue;
      receive(run, flag, flag->iterations); // after the loop
      summary.joins[flag->to] |= BIT(flag->from);
    }
  FOR_PIPES(p) {
    if (!may_be_skipped) summary.joins[p] = pipes_known(&run->now.at[p]);
    FOR_PIPES(q) {
      if (passes_on) summary.lent[p][q] |= lent_events(run, p, q);
      for (int i = 0; i < MOST_EVENTS; i++)
        if (run->uses[p][q][i].last != NEVER) summary.events[p][q] |= BIT(i);
    }
  }
  for (int slot = 0; slot < run->count; slot++)
    FOR_INSTRUCTIONS(each, planner->flow, steps[slot]->index, steps[slot]->last) {
      uint8_t before = 0;
      FOR_PIPES(p)
        if (has_waited(planner, p, &run->now.at[p], *each)) before |= BIT(p);
      planner->orders[(*each)->index].before = before;
    }
  return summary;
}

// Nothing is known of the order in which a tangle's bodies run. And a flag may not leave a section,
// for the other kind of core would run it too.
static bool ends_with_fence(const Planner *planner, const Step *owner) {
  if (owner->kind == STEP_TANGLE) return true;
  const Step *around = owner->parent->owner;
  if (owner->core == (around ? around->core : KERNEL_ANY)) return false;
  for (; around; around = around->parent->owner)
    if (step_repeats(around)) return true;
  const Flow *flow = planner->flow;
  FOR_INSTRUCTIONS(each, flow, owner->last + 1, (int)flow->steps.len - 1)
    if ((*each)->core == owner->core || (*each)->core == KERNEL_ANY) return true;
  return false;
}

static void add_fences(Run *run) {
  const Step *owner = run->body->owner;
  if (run->count && owner && ends_with_fence(run->planner, owner))
    run->gaps[run->count].barriers = BIT(PIPE_ALL);
  for (int slot = 0; slot < run->count; slot++)
    if (run->body->steps.at[slot]->kind == STEP_CALL)
      run->gaps[slot].barriers = run->gaps[slot + 1].barriers = BIT(PIPE_ALL);
}

// The outer loop throughout which a loop's runs can be ordered as if they were one, so that its
// pipes need not drain between them; or NULL.
static const Step *joining_loop(const Flow *flow, const Step *loop) {
  bool is_constant = loop->iterations.min == loop->iterations.max, repeats = false;
  for (; is_nested_alone(flow, loop); repeats |= step_repeats(loop)) loop = loop->parent->owner;
  return is_constant && repeats ? loop : NULL;
}

static void lend_flags(Run *run, const Step *around) {
  for (int gap = 0; gap <= run->count; gap++)
    for (Flag *flag = run->gaps[gap].sets; flag; flag = flag->next_set)
      if (flag->iterations && run->body->owner->iterations.max % flag->iterations == 0)
        flag->around = around;
}

static void start_uses(Run *run) {
  FOR_PIPES(p)
    FOR_PIPES(q) {
      unsigned lent = lent_events(run, p, q);
      for (int i = 0; i < MOST_EVENTS; i++)
        run->uses[p][q][i] = lent & BIT(i) ? (Use){0, run->count} : (Use){INT_MAX, NEVER};
    }
}

static void plan_step(Planner *planner, const Step *step);

static Summary plan_body(Planner *planner, const Body *body) {
  FOR_EACH(step, body->steps) plan_step(planner, *step);
  const Step *owner = body->owner;
  bool is_loop = owner && owner->kind == STEP_LOOP;
  int last_iteration = 0;
  if (is_loop && step_repeats(owner))
    last_iteration = (int)MIN(MIN(hazard_period(planner->flow, owner), MOST_ITERATIONS),
                              owner->iterations.max - 1);

  Run run = {.planner = planner, .body = body, .count = (int)body->steps.len};
  run.gaps = ARENA_NEW(&run.arena, Gap, run.count + 1);
  run.past = ARENA_NEW(&run.arena, Clocks, time_of(&run, last_iteration + 1, 0));
  start_uses(&run);
  add_fences(&run);
  restart(&run);
  history_clear(planner->history);
  plan_iteration(&run, 0, (Apart){0});
  const Step *joins = last_iteration && last_iteration == hazard_period(planner->flow, owner)
                          ? joining_loop(planner->flow, owner)
                          : NULL;
  for (int iteration = 1; iteration <= last_iteration; iteration++) {
    Apart apart = iterations_apart(owner, iteration, last_iteration);
    if (joins && iteration == last_iteration) apart.iterations.max = UNBOUNDED;
    plan_iteration(&run, iteration, apart);
  }
  if (joins) lend_flags(&run, joins);
  Summary summary = owner ? summarise(&run, !owner->iterations.min) : (Summary){0};
  if (joins) summary.steady = steady_spaces(planner->history, owner);
  planner->emit(body, run.gaps, planner->data);
  arena_free(&run.arena);
  return summary;
}

static void plan_step(Planner *planner, const Step *step) {
  Summary *summary = &planner->summaries[step->index];
  SyncOp sync;
  if (step_is_instruction(step) && pipe_runs_in_order(planner->target, step->pipe))
    planner->orders[step->index].before = BIT(step->pipe);
  if (step->kind == STEP_SYNC && isa_sync(step->op, &sync))
    FOR_PIPES(p) summary->joins[p] = sync.to == PIPE_ALL ? EVERY_PIPE : sync.to == p ? BIT(p) : 0;
  FOR_EACH(body, step->bodies) {
    Summary inner = plan_body(planner, *body);
    summary->steady = inner.steady;
    FOR_PIPES(p) {
      summary->joins[p] =
          inner.joins[p] & (body == step->bodies.at ? EVERY_PIPE : summary->joins[p]);
      FOR_PIPES(q) {
        summary->events[p][q] |= inner.events[p][q];
        summary->lent[p][q] |= inner.lent[p][q];
      }
    }
  }
}

static bool has_instructions(const Flow *flow) {
  FOR_EACH(step, flow->steps)
    if (step_is_instruction(*step)) return true;
  return false;
}

void plan_sync(const Flow *flow, const Target *target, SyncEmitter *emit, void *data) {
  if (!has_instructions(flow)) return;
  Planner planner = {flow,
                     target,
                     history_create(flow),
                     ARENA_NEW(flow->arena, Order, flow->steps.len),
                     ARENA_NEW(flow->arena, Summary, flow->steps.len),
                     emit,
                     data,
                     {{0}}};
  FOR_EACH(step, flow->steps) isa_reserve_events((*step)->op, target, planner.reserved);
  plan_body(&planner, flow->body);
}
