// A trace, measured or modelled, in Chrome's format.
#include "profile/files.h"

#include <math.h>

enum { ORCHESTRATOR_LANE = 1, LANES_PER_KIND = 10000, THREAD_LANES = 30000 };

PtoSummary summarise(const PtoProgram *program, const Trace *trace) {
  PtoSummary summary = {.present = true, .latency_us = (double)trace->end / 1000};
  int64_t first = trace->end, last = 0, busy[CORE_KINDS] = {0};
  for (size_t i = 0; i < trace->events.count; i++) {
    const TraceEvent *event = &trace->events.items[i];
    first = event->start < first ? event->start : first;
    last = event->end > last ? event->end : last;
    CoreKind kind = event_kernel(trace, event)->core; // a core that waits or copies is not at work
    busy[kind] += llround(event->usage.busy[kind == CUBE ? PTO_PIPE_M : PTO_PIPE_V]);
    summary.blocks += event->member == 0;
    summary.tasks += event->member == 0 && event->block == 0;
  }
  summary.kernel_us = summary.blocks ? (double)(last - first) / 1000 : 0;
  int threads = (int)trace->threads.count;
  if (threads < trace->thread_count) threads = trace->thread_count;
  for (int kind = 0; kind < (trace->modelled ? CORE_KINDS : 1); kind++) {
    int count = trace->modelled ? program->clusters * (kind == CUBE ? 1 : 2) : threads;
    summary.cores[kind].name = trace->modelled ? core_kind_names[kind] : "threads";
    summary.cores[kind].count = count;
    summary.cores[kind].utilisation =
        (double)(trace->modelled ? busy[kind] : trace->busy) / fmax((double)trace->end * count, 1);
  }
  return summary;
}

void put_summary(FILE *file, const char *before, const PtoSummary *summary) {
  if (!summary->present) return put(file, "%snull", before);
  put(file, "%s{\"tasks\":%zu,\"blocks\":%zu", before, summary->tasks, summary->blocks);
  put_thousandths(file, ",\"latency_us\":", llround(summary->latency_us * 1000));
  put_thousandths(file, ",\"kernel_us\":", llround(summary->kernel_us * 1000));
  for (int table = 0; table < 2; table++) {
    put(file, table ? "},\"utilisation\":{" : ",\"cores\":{");
    for (size_t i = 0; i < COUNT_OF(summary->cores) && summary->cores[i].name; i++) {
      put_string(file, i ? "," : "", summary->cores[i].name);
      if (table) put_thousandths(file, ":", llround(summary->cores[i].utilisation * 1000));
      else put(file, ":%d", summary->cores[i].count);
    }
  }
  put(file, "}}");
}

static void put_source(FILE *file, const char *location, PtoTaskSite site) {
  if (location) put_string(file, ",\"source\":", location);
  else put_place(file, ",\"source\":", site.file, site.line);
}

static void put_kernels(FILE *file, const PtoProgram *program) {
  put(file, ",\n\"kernels\":[");
  for (size_t i = 0; i < program->kernel_count; i++) {
    const Kernel *kernel = &program->kernels[i];
    put_string(file, i ? ",\n{\"name\":" : "\n{\"name\":", kernel->name);
    put_string(file, ",\"core\":", core_kind_names[kernel->core]);
    put_string(file, ",\"source\":", kernel->location);
    put_string(file, ",\"key\":", kernel->key);
    put(file, ",\"merged\":%" PRId64 "}", kernel->merged);
  }
  put(file, "]");
}

static void put_tasks(FILE *file, const PtoProgram *program, const Trace *trace) {
  put(file, ",\n\"tasks\":[");
  for (size_t id = 0; id < trace->tasks.count; id++) {
    const TraceTask *task = &trace->tasks.items[id];
    put_string(file, id ? ",\n{\"name\":" : "\n{\"name\":", task->label.name);
    put_source(file, task->label.location, task->label.site);
    put(file, ",\"blocks\":%d,\"subgraphs\":%" PRId64 ",\"kernels\":[",
        task->member_count ? task->block_count : 0, task->member_count ? task->subgraphs : 0);
    for (int i = 0; i < task->member_count; i++)
      put(file, "%s%td", i ? "," : "", task->members[i].kernel - program->kernels);
    put(file, "],\"after\":[");
    for (size_t i = 0; i < task->edge_count; i++)
      put(file, "%s%" PRIu64, i ? "," : "", trace->edges.items[task->first_edge + i]);
    put(file, "]}");
  }
  put(file, "]");
}

static void put_usage(FILE *file, const Usage *usage) {
  const char *separator = "";
  put(file, ",\"busy\":{");
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++) {
    if (usage->busy[pipe] == 0) continue;
    put_string(file, separator, short_pipe_name(pipe));
    put_thousandths(file, ":", llround(usage->busy[pipe]));
    separator = ",";
  }
  put(file, "},\"read_bytes\":%" PRIu64 ",\"written_bytes\":%" PRIu64 ",\"missed_bytes\":%" PRIu64,
      usage->read_bytes, usage->written_bytes, usage->missed_bytes);
  if (usage->flops) put(file, ",\"flops\":%" PRIu64, usage->flops);
}

static int lane_of(CoreKind kind, int core) { return ((int)kind + 1) * LANES_PER_KIND + core; }

static void put_events(FILE *file, const Subject *subject) {
  const Trace *trace = subject->trace;
  int named[CORE_KINDS] = {0};
  for (size_t i = 0; i < trace->events.count; i++) {
    const TraceEvent *event = &trace->events.items[i];
    const TraceTask *task = &trace->tasks.items[event->task];
    const Kernel *kernel = event_kernel(trace, event);
    const char *kind = core_kind_names[kernel->core];
    for (int *core = &named[kernel->core]; *core <= event->core; ++*core)
      put_lane_name(file, subject->rank, lane_of(kernel->core, *core), kind, *core);
    put_span(file, subject->rank, lane_of(kernel->core, event->core), kind, event->start,
             event->end);
    put_string(file, ",\"name\":", kernel->name);
    put(file,
        ",\"args\":{\"task\":%" PRIu64 ",\"block\":%d,\"kernel\":%td,\"core\":%d,"
        "\"subgraphs\":%" PRId64,
        event->task, event->block, kernel - subject->program->kernels, event->core,
        task->subgraphs);
    put_string(file, ",\"key\":", kernel->key);
    put_source(file, member_location(&task->label, task->members, event->member), task->label.site);
    if (trace->modelled) put_usage(file, &event->usage);
    else put(file, ",\"thread\":%d", event->thread);
    put(file, "}}");
  }
}

static void put_phases(FILE *file, int rank, const TracePhases *phases) {
  for (size_t i = 0; i < phases->count; i++) {
    const TracePhase *phase = &phases->items[i];
    put_span(file, rank,
             phase->thread == ORCHESTRATOR ? ORCHESTRATOR_LANE : THREAD_LANES + phase->thread,
             "scheduler", phase->start, phase->end);
    put_string(file, ",\"name\":", phase->name);
    put_string(file, ",\"args\":{\"detail\":", phase->detail);
    if (phase->task != PTO_NO_TASK) put(file, ",\"task\":%" PRIu64, phase->task);
    put(file, "}}");
  }
}

static void put_lanes(FILE *file, const Trace *trace, int rank) {
  put_lane_name(file, rank, ORCHESTRATOR_LANE, "orchestrator", -1);
  for (int i = 0; !trace->modelled && i < (int)trace->threads.count; i++)
    put_lane_name(file, rank, THREAD_LANES + i, "scheduler thread", i);
  put_phases(file, rank, &trace->orchestration);
  put_phases(file, rank, &trace->scheduling);
}

bool write_swimlane(FILE *file, const void *context) {
  const Subject *subject = context;
  const PtoProgram *program = subject->program;
  const Trace *trace = subject->trace;
  const char *clock = trace->modelled ? "modelled" : "measured";
  PtoSummary summary = summarise(program, trace);
  put(file, "{\"format\":%d,\"clock\":\"%s\",\"rank\":%d,\"origin_ns\":%" PRId64,
      PTO_PROFILE_FORMAT, clock, subject->rank, trace->origin);
  put_string(file, ",\"name\":", program->name);
  put_string(file, ",\"target\":", program->target);
  const PtoTiming *timing = trace->modelled ? &subject->model->recording.timing : NULL;
  if (timing)
    put(file, ",\"hbm_bytes_per_us\":%lld", llround(timing->hbm_rate * timing->clock_ghz * 1000));
  put_summary(file, ",\n\"summary\":", &summary);
  put_kernels(file, program);
  put_tasks(file, program, trace);

  PtoError title = {""};
  error_append(&title, "%s, %s %s", program->name, trace->modelled ? "modelled for" : "measured on",
               trace->modelled ? program->target : "the host");
  put(file, ",\n\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\"",
      subject->rank);
  put_string(file, ",\"args\":{\"name\":", title.message);
  put(file, "}}");
  put_events(file, subject);
  if (subject->shows_lanes) put_lanes(file, trace, subject->rank);
  put(file, "\n]}\n");
  return !ferror(file);
}
