// Reorders straight runs of instructions so that the pipes wait less for one another. Like a
// processor, it looks a fixed number of instructions ahead, which keeps its time linear.
#include "analysis/hazards.h"
#include "analysis/liveness.h"
#include "passes/isa/plan_memory.h"
#include "passes/passes.h"

enum {
  WINDOW = 64,      // a bit for each in a uint64_t
  FLAG_CYCLES = 20, // lost between an instruction and one that depends on it
  LEAST_GAIN = 50,  // the author's order stays unless one part in this many is saved
};

typedef struct {
  const Step *step;
  size_t op; // its place among the run's ops
  int64_t cycles;
  uint64_t needs; // bit i: it must follow the instruction i + 1 places before it
  int64_t finish; // once issued
  bool issued;
} Task;

// Consecutive ops that are instructions, or that only compute operands for them.
typedef struct {
  OpVec ops;
  VEC(Task) tasks;
  Op end; // the op after the last, or null
  Block block;
} Run;

// The bytes of the tiles without addresses whose life a step starts, and that are live in it.
typedef struct {
  int64_t born[PTO_SPACE_COUNT], live[PTO_SPACE_COUNT];
} Pressure;

typedef struct {
  Builder *b;
  const Target *target;
  const Flow *flow;
  const History *history;
  Pressure *pressure; // by step
  VEC(Run) changed;
} Scheduler;

// By the cost model, as if every tile were wholly valid.
static int64_t cycles_of(const Target *target, const Step *step) {
  PtoWork work = {isa_cost(step->op), PTO_GLOBAL, PTO_GLOBAL, .lines = 1};
  TileBuf chief = {0};
  FOR_EACH(access, step->accesses) {
    TileBuf tile;
    if (access->kind & ACCESS_SCRATCH ||
        !tile_buf_read(value_type(op_operand(step->op, access->operand)), &tile))
      continue;
    if (access->kind & ACCESS_READ && work.sources++ == 0) work.from = tile.space;
    if (access->kind & ACCESS_WRITE) work.to = tile.space, work.columns = tile.cols;
    if (work.cost == PTO_COST_MATMUL ? tile.space == PTO_LEFT
                                     : !chief.rows || tile_buf_bytes(tile) > tile_buf_bytes(chief))
      chief = tile;
  }
  if (chief.rows) {
    if (work.cost == PTO_COST_MATMUL || work.cost == PTO_COST_REDUCE) work.lines = chief.rows;
    work.line_bytes = tile_buf_bytes(chief) / work.lines;
    work.is_f32 = type_is(chief.elem, PTO_F32);
  }
  const PtoTiming *timing = pto_timing(target->chip);
  return 1 + (timing ? (int64_t)pto_work_cycles(timing, &work).busy : 0);
}

static Pressure *measure_pressure(const Flow *flow) {
  Pressure *pressure = ARENA_NEW(flow->arena, Pressure, flow->steps.len + 1);
  Liveness liveness = liveness_analyse(flow);
  FOR_EACH(each, liveness.tiles) {
    const Lifetime *tile = *each;
    if (tile->first > tile->last) continue;
    pressure[tile->first].born[tile->space] += tile->bytes;
    pressure[tile->first].live[tile->space] += tile->bytes;
    pressure[tile->last + 1].live[tile->space] -= tile->bytes;
  }
  for (size_t i = 1; i < flow->steps.len; i++)
    for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
      pressure[i].live[space] += pressure[i - 1].live[space];
  return pressure;
}

// When a task could start; INT64_MAX while one that it needs has not been issued.
static int64_t start_of(const Scheduler *s, const Task *task, const int64_t *pipe_free) {
  Pipe pipe = task->step->pipe;
  int64_t start = pipe_free[pipe];
  for (uint64_t needs = task->needs; needs; needs &= needs - 1) {
    const Task *needed = task - 1 - __builtin_ctzll(needs);
    if (!needed->issued) return INT64_MAX;
    bool is_free = needed->step->pipe == pipe && pipe_runs_in_order(s->target, pipe);
    start = MAX(start, needed->finish + (is_free ? 0 : FLAG_CYCLES));
  }
  return start;
}

static int64_t issue(const Scheduler *s, Task *task, int64_t *pipe_free) {
  task->finish = start_of(s, task, pipe_free) + task->cycles;
  task->issued = true;
  return pipe_free[task->step->pipe] = task->finish;
}

static int64_t time_as_written(const Scheduler *s, Run *run) {
  int64_t pipe_free[PIPE_COUNT] = {0}, time = 0;
  FOR_EACH(task, run->tasks) {
    int64_t finish = issue(s, task, pipe_free);
    time = MAX(time, finish);
  }
  FOR_EACH(task, run->tasks) task->issued = false;
  return time;
}

// The task in the window that can start first. A task overtakes others only if the tiles that it
// brings to life fit beside theirs.
static Task *choose(const Scheduler *s, Task *oldest, const Task *end, const int64_t *pipe_free) {
  Task *best = oldest;
  int64_t best_start = start_of(s, oldest, pipe_free);
  int64_t fullest[PTO_SPACE_COUNT] = {0};
  for (Task *task = oldest; task < end && task <= oldest + WINDOW; task++) {
    if (task->issued) continue;
    const Pressure *pressure = &s->pressure[task->step->index];
    bool fits = true;
    for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++) {
      int64_t room = space_usable(&s->target->spaces[space]) - fullest[space];
      fits = fits && (!pressure->born[space] || pressure->born[space] <= room);
      fullest[space] = MAX(fullest[space], pressure->live[space]);
    }
    int64_t start = fits ? start_of(s, task, pipe_free) : INT64_MAX;
    if (start < best_start) best = task, best_start = start;
  }
  return best;
}

// Fills `order`, and returns how long it takes.
static int64_t list_schedule(Scheduler *s, Run *run, Task **order) {
  int64_t pipe_free[PIPE_COUNT] = {0}, time = 0;
  Task *oldest = run->tasks.at, *end = oldest + run->tasks.len;
  while (oldest < end) {
    Task *task = *order++ = choose(s, oldest, end, pipe_free);
    int64_t finish = issue(s, task, pipe_free);
    time = MAX(time, finish);
    for (const Task *passed = oldest; passed < task; passed++)
      for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
        s->pressure[passed->step->index].live[space] += s->pressure[task->step->index].born[space];
    while (oldest < end && oldest->issued) oldest++;
  }
  return time;
}

static void move_to_end(const Run *run, Op op) {
  mlirOperationRemoveFromParent(op);
  mlirBlockInsertOwnedOperationBefore(run->block, run->end, op);
}

// The ops that compute operands keep their order, each before every instruction that it preceded.
static void reorder(const Scheduler *s, const Run *run, Task *const *order) {
  size_t next = 0;
  for (size_t i = 0; i <= run->tasks.len; i++) {
    for (; next < (i < run->tasks.len ? order[i]->op : run->ops.len); next++)
      if (!map_get(&s->flow->step_of, run->ops.at[next].ptr)) move_to_end(run, run->ops.at[next]);
    if (i < run->tasks.len) move_to_end(run, order[i]->step->op);
  }
}

static void schedule_run(Scheduler *s, Run *run) {
  if (run->tasks.len < 3) return;
  FOR_EACH(task, run->tasks) {
    task->cycles = cycles_of(s->target, task->step);
    for (int i = 0; i < MIN(WINDOW, task - run->tasks.at); i++)
      if (steps_conflict(s->history, task[-1 - i].step, task->step, (Apart){0}))
        task->needs |= UINT64_C(1) << i;
  }
  Task **order = ARENA_NEW(s->b->arena, Task *, run->tasks.len);
  int64_t before = time_as_written(s, run), after = list_schedule(s, run, order);
  if (before - after <= before / LEAST_GAIN) return;
  reorder(s, run, order);
  VEC_PUSH(s->b->arena, &s->changed, *run);
}

static bool may_move(Op op, const Step *step) {
  if (isa_is_ordered(op) || op_region_count(op)) return false;
  if (step) return step_is_instruction(step) && !op_result_count(op);
  return isa_row(op) || op_in_dialect(op, "arith") || op_in_dialect(op, "math");
}

static void schedule_body(Scheduler *s, const Body *body) {
  Run run = {.block = body->block};
  FOR_OPS(op, body->block) {
    const Step *step = map_get(&s->flow->step_of, op.ptr);
    if (may_move(op, step)) {
      if (step) VEC_PUSH(s->b->arena, &run.tasks, (Task){.step = step, .op = run.ops.len});
      VEC_PUSH(s->b->arena, &run.ops, op);
      continue;
    }
    run.end = op;
    schedule_run(s, &run);
    run = (Run){.block = body->block};
    if (step)
      FOR_EACH(inner, step->bodies) schedule_body(s, *inner);
  }
  schedule_run(s, &run);
}

bool schedule(Pass *pass) {
  if (!pass->target->event_ids) return true;
  Arena *arena = pass->builder->arena;
  CallGraph graph = calls_analyse(arena, pass->module);
  FOR_EACH(function, graph.functions) {
    const Flow *flow = flow_analyse(arena, *function, pass->target);
    if (!flow) return false;
    if (flow->has_flags || (*function)->calls) continue;
    Scheduler s = {pass->builder,        pass->target,           flow,
                   history_create(flow), measure_pressure(flow), {0}};
    schedule_body(&s, flow->body);
    // Bytes that add up to little enough may still not pack.
    if (s.changed.len &&
        !memory_suffices(flow_analyse(arena, *function, pass->target), pass->target))
      FOR_EACH(run, s.changed)
        FOR_EACH(op, run->ops) move_to_end(run, *op);
  }
  return true;
}
