// The life of a task under the scheduler's lock: admitted, ready, started unit by unit, done.
#include "task/scheduler.h"

#include <string.h>

enum { REPORTED_BLOCKS = 12 };

static Task *slot(Scheduler *scheduler, PtoTaskId task) {
  return &scheduler->ring[task % TASK_WINDOW];
}

static int64_t read_integer(const void *element, uint8_t dtype) {
  const char *name = pto_abi_dtype_name(dtype);
  size_t size = pto_abi_dtype_size(dtype);
  uint64_t bits = 0, sign = name[0] == 'I' ? UINT64_C(1) << (8 * size - 1) : 0;
  memcpy(&bits, element, size);
  return (int64_t)((bits ^ sign) - sign);
}

static bool holds(const Condition *condition) {
  if (condition->test == PTO_ALWAYS) return true;
  int64_t actual = read_integer(condition->element, condition->dtype);
  switch (condition->test) {
  case PTO_IF_EQ: return actual == condition->value;
  case PTO_IF_NE: return actual != condition->value;
  case PTO_IF_GT: return actual > condition->value;
  case PTO_IF_LT: return actual < condition->value;
  case PTO_IF_GE: return actual >= condition->value;
  default: return actual <= condition->value;
  }
}

// Queues a task whose edges are all met. False if it has nothing to run.
static bool enqueue(Scheduler *scheduler, Task *task, bool first) {
  if (task->observation && task->condition.test != PTO_ALWAYS)
    OBSERVER_TELL(scheduler->observer, condition, task);
  if (task_units(task) == 0 || !holds(&task->condition)) return false;
  scheduler->ready_units += task_units(task);
  task->next = first ? scheduler->ready : NULL;
  *(first || !scheduler->ready ? &scheduler->ready : &scheduler->ready_last->next) = task;
  if (!task->next) scheduler->ready_last = task;
  return true;
}

// Frees the shared memory of one block or, for -1, all of it.
static void free_shared(Scheduler *scheduler, Task *task, int32_t block) {
  if (block < 0 && task->observation) OBSERVER_TELL(scheduler->observer, release, task);
  for (Shared **link = &task->shared; *link;) {
    Shared *shared = *link;
    if (block >= 0 && shared->block != block) {
      link = &shared->next;
      continue;
    }
    *link = shared->next;
    free(shared);
  }
}

// Successors with nothing to run end at once, through a list rather than by recursion.
static void complete(Scheduler *scheduler, Task *task) {
  bool affine = scheduler->options.device_sched_mode == 1;
  for (task->next = NULL; task; task = task->next) {
    free_shared(scheduler, task, -1);
    atomic_store_explicit(&task->done, true, memory_order_release);

    // Successors are listed newest first, and should start oldest first.
    Task *released = NULL;
    for (Edge *edge = task->successors; edge; edge = edge->next) {
      Task *after = edge->after;
      if (--after->unmet > 0 || (affine && enqueue(scheduler, after, true))) continue;
      after->next = released;
      released = after;
    }
    for (Task *next; released; released = next) {
      next = released->next;
      if (enqueue(scheduler, released, false)) continue;
      released->next = task->next;
      task->next = released;
    }
  }

  // From this store on, the orchestrator may reuse the slots.
  PtoTaskId finished = scheduler_finished(scheduler);
  while (finished < scheduler->admitted &&
         atomic_load_explicit(&slot(scheduler, finished)->done, memory_order_relaxed))
    finished++;
  atomic_store_explicit(&scheduler->finished, finished, memory_order_release);
}

void queue_admit(Scheduler *scheduler) {
  for (PtoTaskId submitted = scheduler_submitted(scheduler); scheduler->admitted < submitted;) {
    Task *task = slot(scheduler, scheduler->admitted++);
    task->unmet = 0;
    task->successors = NULL;
    task->started_units = 0;
    task->unfinished_units = task_units(task);
    for (Edge *edge = task->edges; edge < task->edges + task->edge_count; edge++) {
      if (scheduler_is_done(scheduler, edge->before)) continue;
      Task *before = slot(scheduler, edge->before);
      edge->after = task;
      edge->next = before->successors;
      before->successors = edge;
      task->unmet++;
    }
    if (task->unmet == 0 && !enqueue(scheduler, task, false)) complete(scheduler, task);
  }
}

// A thread keeps its last core if it can, whose tile memory is in its cache.
static Core *idle_core(Scheduler *scheduler, CoreKind kind, Core *last) {
  if (last && !last->task && last->number < scheduler->core_limits[kind]) return last;
  size_t count = scheduler->cores[kind].count;
  for (size_t i = 0; i < count; i++)
    if (!scheduler->cores[kind].items[i]->task) return scheduler->cores[kind].items[i];
  Core *core = malloc(sizeof *core);
  if (!core || !VECTOR_PUSH(&scheduler->cores[kind], core)) {
    free(core);
    scheduler_fail(scheduler, "no memory for a core");
    return NULL;
  }
  *core = (Core){.scheduler = scheduler, .kind = kind, .number = (int)count};
  return core;
}

// The task whose unit starts next, if a core is free for it. Units start strictly in order, so the
// members of a block, and the blocks of a task that fits the chip, all come to hold cores at once.
static Task *startable(const Scheduler *scheduler) {
  Task *task = scheduler->starting ? scheduler->starting : scheduler->ready;
  if (!task) return NULL;
  CoreKind kind = task->members[task->started_units % task->member_count].kernel->core;
  return scheduler->busy_cores[kind] < scheduler->core_limits[kind] ? task : NULL;
}

static Core *start_unit(Scheduler *scheduler, Core *last[CORE_KINDS]) {
  Task *task = startable(scheduler);
  if (!task) return NULL;
  const Member *member = &task->members[task->started_units % task->member_count];
  CoreKind kind = member->kernel->core;
  Core *core = idle_core(scheduler, kind, last[kind]);
  if (!core) return NULL;

  int32_t cubes = task->members[0].kernel->core == CUBE;
  core->task = task;
  core->kernel = member->kernel;
  core->member = (int32_t)(member - task->members);
  core->state = BLOCK_NEW;
  core->info = (PtoBlockInfo){.index = (int32_t)(task->started_units / task->member_count),
                              .count = task->block_count,
                              .sub_index = member->sub_index,
                              .is_cube = kind == CUBE,
                              .cubes = cubes,
                              .vectors = task->member_count - cubes};
  if (!scheduler->starting) scheduler->ready = task->next;
  scheduler->starting = ++task->started_units < task_units(task) ? task : NULL;
  scheduler->ready_units--;
  scheduler->busy_cores[kind]++;
  return core;
}

static bool can_resume(const Core *core) { return !core->ready || core->ready(core->context); }

static Core *resume_block(Scheduler *scheduler, BlockState state) {
  for (Core **link = &scheduler->suspended; *link; link = &(*link)->next) {
    Core *core = *link;
    if (core->state != state || !can_resume(core)) continue;
    *link = core->next;
    scheduler->suspended_count--;
    return core;
  }
  return NULL;
}

Core *queue_take(Scheduler *scheduler, Core *last[CORE_KINDS]) {
  if (scheduler_failed(scheduler)) return NULL;
  Core *core = resume_block(scheduler, BLOCK_WAITING);
  if (!core) core = start_unit(scheduler, last);
  if (!core) core = resume_block(scheduler, BLOCK_YIELDED);
  if (core) last[core->kind] = core;
  return core;
}

static bool block_is_live(const Scheduler *scheduler, const Task *task, int32_t block) {
  if (task->started_units < (int64_t)(block + 1) * task->member_count) return true;
  for (int kind = 0; kind < CORE_KINDS; kind++) {
    for (size_t i = 0; i < scheduler->cores[kind].count; i++) {
      const Core *core = scheduler->cores[kind].items[i];
      if (core->task == task && core->info.index == block) return true;
    }
  }
  return false;
}

static void release_core(Scheduler *scheduler, Core *core) {
  if (core->state != BLOCK_ENDED) core_drop(core);
  core->task = NULL;
  scheduler->busy_cores[core->kind]--;
}

void queue_put(Scheduler *scheduler, Core *core) {
  if (core->state == BLOCK_WAITING || core->state == BLOCK_YIELDED) {
    Core **end = &scheduler->suspended;
    while (*end) end = &(*end)->next;
    *end = core;
    core->next = NULL;
    scheduler->suspended_count++;
    return;
  }
  Task *task = core->task;
  release_core(scheduler, core);
  if (scheduler_failed(scheduler)) return;
  if (--task->unfinished_units == 0) complete(scheduler, task);
  else if (task->shared && !block_is_live(scheduler, task, core->info.index))
    free_shared(scheduler, task, core->info.index);
}

int64_t queue_available(const Scheduler *scheduler) {
  if (scheduler_failed(scheduler)) return 0;
  int64_t count = startable(scheduler) ? scheduler->ready_units : 0;
  for (const Core *core = scheduler->suspended; core; core = core->next) count += can_resume(core);
  return count;
}

void queue_clear(Scheduler *scheduler) {
  for (Core *core = scheduler->suspended; core; core = core->next) release_core(scheduler, core);
  for (PtoTaskId task = scheduler_finished(scheduler); task < scheduler->admitted; task++)
    free_shared(scheduler, slot(scheduler, task), -1);
  scheduler->suspended = NULL;
  scheduler->starting = scheduler->ready = NULL;
  scheduler->ready_units = 0;
  scheduler->admitted = 0;
  atomic_store_explicit(&scheduler->suspended_count, 0, memory_order_relaxed);
  atomic_store_explicit(&scheduler->submitted, 0, memory_order_relaxed);
  atomic_store_explicit(&scheduler->finished, 0, memory_order_relaxed);
}

bool queue_awaits_ranks(const Scheduler *scheduler) {
  for (const Core *core = scheduler->suspended; core; core = core->next)
    if (core->signal && core->signal->from_ranks) return true;
  return false;
}

void queue_describe(Scheduler *scheduler, PtoError *report) {
  int count = 0;
  for (const Core *core = scheduler->suspended; core; core = core->next) {
    if ((!core->awaited && !core->signal) || ++count > REPORTED_BLOCKS) continue;
    error_append(report, "\n  ");
    core_append(report, core);
    char signal[512];
    if (core->signal) core->signal->describe(core->signal->context, signal, sizeof signal);
    error_append(report, " waits for %s", core->signal ? signal : core->awaited);
  }
  if (count > REPORTED_BLOCKS)
    error_append(report, "\n  and %d more blocks wait", count - REPORTED_BLOCKS);

  const Task *next = scheduler->starting ? scheduler->starting : scheduler->ready;
  if (next) {
    CoreKind kind = next->members[next->started_units % next->member_count].kernel->core;
    error_append(report, "\n  ");
    label_append(report, &next->label);
    error_append(report, ", block %" PRId64 " of %d waits for one of the %d %s cores",
                 next->started_units / next->member_count, next->block_count,
                 scheduler->core_limits[kind], core_kind_names[kind]);
  }

  count = 0;
  for (PtoTaskId id = scheduler_finished(scheduler);
       id < scheduler->admitted && count < REPORTED_BLOCKS; id++) {
    const Task *task = slot(scheduler, id);
    if (task->unmet == 0) continue;
    const Edge *edge = task->edges;
    while (scheduler_is_done(scheduler, edge->before)) edge++;
    error_append(report, "\n  ");
    label_append(report, &task->label);
    error_append(report, " waits for task %" PRIu64, edge->before);
    count++;
  }
}

void queue_report_deadlock(Scheduler *scheduler) {
  PtoError report = {"deadlock"};
  queue_describe(scheduler, &report);
  scheduler_fail(scheduler, "%s\n  the orchestration waits %s", report.message,
                 scheduler->goal->purpose);
}
