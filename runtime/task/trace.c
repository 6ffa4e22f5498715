#include "task/trace.h"

#include <string.h>

#define PUSH(trace, vector, ...)                                                                   \
  (VECTOR_PUSH(vector, __VA_ARGS__) || ((trace)->exhausted = true, false))

void trace_free(Trace *trace) {
  for (size_t i = 0; i < trace->threads.count; i++)
    counters_close(&trace->threads.items[i].counters);
  free(trace->tasks.items);
  free(trace->edges.items);
  free(trace->orchestration.items);
  free(trace->events.items);
  free(trace->threads.items);
  free(trace->scheduling.items);
  *trace = (Trace){0};
}

void trace_phase(Trace *trace, TracePhase phase) {
  TracePhases *phases = phase.thread == ORCHESTRATOR ? &trace->orchestration : &trace->scheduling;
  if (trace->has_lanes) (void)PUSH(trace, phases, phase);
}

// The points of the kernel's grid before any were merged, or else the task's blocks.
static int64_t count_subgraphs(const Task *task) {
  const Kernel *kernel = task->member_count ? task->members[0].kernel : NULL;
  if (!kernel || !kernel->grid) return task->block_count;
  int64_t points = 1;
  for (const GridAxis *axis = kernel->grid; axis < kernel->grid + kernel->grid_rank; axis++) {
    int64_t size = axis->size;
    if (axis->scalar >= 0)
      size = axis->scalar < task->scalar_count ? (int64_t)task->scalars[axis->scalar] : 0;
    if (size <= 0 || __builtin_mul_overflow(points, (size - 1) / axis->step + 1, &points)) return 0;
  }
  return points;
}

static int by_id(const void *a, const void *b) {
  PtoTaskId x = *(const PtoTaskId *)a, y = *(const PtoTaskId *)b;
  return (x > y) - (x < y);
}

void trace_task(Trace *trace, const Task *task, IdList *before, bool awaited) {
  TraceTask traced = {.label = task->label,
                      .block_count = task->block_count,
                      .member_count = task->member_count,
                      .subgraphs = count_subgraphs(task),
                      .first_edge = trace->edges.count,
                      .awaited = awaited};
  memcpy(traced.members, task->members, sizeof traced.members);
  if (before->count > 1) qsort(before->items, before->count, sizeof *before->items, by_id);
  for (size_t i = 0; i < before->count; i++)
    if (i == 0 || before->items[i] != before->items[i - 1])
      traced.edge_count += PUSH(trace, &trace->edges, before->items[i]);
  (void)PUSH(trace, &trace->tasks, traced);
  if (trace->has_lanes)
    trace_phase(trace, (TracePhase){"submit", NULL, ORCHESTRATOR, task->label.id, trace->submitting,
                                    trace_now(trace)});
}

void trace_end_batch(Trace *trace) {
  if (trace->tasks.count) trace->tasks.items[trace->tasks.count - 1].ends_batch = true;
}

// The calling thread's number, or -1.
static int32_t own_thread(Trace *trace) {
  pthread_t self = pthread_self();
  for (size_t i = 0; i < trace->threads.count; i++)
    if (pthread_equal(trace->threads.items[i].id, self)) return (int32_t)i;
  if (!PUSH(trace, &trace->threads, (TraceThread){.id = self})) return -1;
  if (trace->has_counters) counters_open(&trace->threads.items[trace->threads.count - 1].counters);
  return (int32_t)trace->threads.count - 1;
}

void trace_resume(Trace *trace, Core *core, int64_t since) {
  int32_t number = own_thread(trace);
  if (trace->exhausted) return;
  TraceThread *thread = &trace->threads.items[number];
  counters_read(&thread->counters, thread->counts);
  thread->resumed = trace_now(trace);
  PtoTaskId task = core->task->label.id;
  trace_phase(trace, (TracePhase){"dispatch", NULL, number, task, since, thread->resumed});
  if (core->state != BLOCK_NEW) return;
  core->event = trace->events.count;
  (void)PUSH(trace, &trace->events,
             (TraceEvent){task, core->info.index, core->member, core->number, number,
                          thread->resumed, thread->resumed, .counts = {0}});
}

int32_t trace_suspend(Trace *trace, const Core *core, int64_t since) {
  int32_t number = own_thread(trace);
  if (trace->exhausted) return 0;
  const TraceThread *thread = &trace->threads.items[number];
  TraceEvent *event = &trace->events.items[core->event];
  uint64_t counts[HOST_COUNTERS] = {0};
  counters_read(&thread->counters, counts);
  for (int i = 0; i < HOST_COUNTERS; i++) event->counts[i] += counts[i] - thread->counts[i];
  event->end = since;
  trace->busy += since - thread->resumed;
  trace_phase(trace,
              (TracePhase){"run", core->kernel->name, number, event->task, thread->resumed, since});
  return number;
}
