// Each block's counters as CSV: the host's, and beside them the model's.
#include "profile/files.h"

#include <math.h>
#include <string.h>

// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
static void put_cell(FILE *file, const char *text) {
  put(file, ",\"%s", text && *text && strchr("=+-@\t\r", *text) ? "'" : "");
  for (; text && *text; text++) put(file, *text == '"' ? "\"%c" : "%c", *text);
  put(file, "\"");
}

static int by_place(const void *x, const void *y) {
  const TraceEvent *a = x, *b = y;
  if (a->task != b->task) return a->task < b->task ? -1 : 1;
  if (a->block != b->block) return a->block < b->block ? -1 : 1;
  return a->member - b->member;
}

static TraceEvent *sorted_events(const Trace *trace) {
  TraceEvent *events = calloc(trace->events.count + 1, sizeof *events);
  if (!events || !trace->events.count) return events;
  memcpy(events, trace->events.items, trace->events.count * sizeof *events);
  qsort(events, trace->events.count, sizeof *events, by_place);
  return events;
}

// Whether every thread of the run had this counter.
static bool is_offered(const Trace *trace, int counter) {
  for (size_t i = 0; i < trace->threads.count; i++)
    if (!trace->threads.items[i].counters.is_open[counter]) return false;
  return trace->threads.count > 0;
}

static void put_header(FILE *file, const Subject *subject) {
  put(file, "format,task,block,member,core_kind,kernel,key,source,host_us");
  for (int i = 0; i < HOST_COUNTERS; i++)
    if (is_offered(subject->trace, i)) put(file, ",host_%s", counter_name(i));
  if (subject->model) {
    put(file, ",modelled_core,modelled_us,modelled_cycles");
    for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
      if (short_pipe_name(pipe)) put(file, ",modelled_%s_cycles", short_pipe_name(pipe));
    put(file, ",modelled_read_bytes,modelled_written_bytes,modelled_missed_bytes");
  }
  put(file, "\n");
}

static void put_measured(FILE *file, const Trace *trace, const TraceEvent *event) {
  const Kernel *kernel = event_kernel(trace, event);
  put(file, "%d,%" PRIu64 ",%d,%d,%s", PTO_PROFILE_FORMAT, event->task, event->block, event->member,
      core_kind_names[kernel->core]);
  put_cell(file, kernel->name);
  put_cell(file, kernel->key);
  const TraceTask *task = &trace->tasks.items[event->task];
  put_cell(file, member_location(&task->label, task->members, event->member));
  put_thousandths(file, ",", event->end - event->start);
  for (int i = 0; i < HOST_COUNTERS; i++)
    if (is_offered(trace, i)) put(file, ",%" PRIu64, event->counts[i]);
}

static void put_modelled(FILE *file, const Model *model, const TraceEvent *event) {
  double clock = model->recording.timing.clock_ghz;
  const Usage *usage = &event->usage;
  put(file, ",%d", event->core);
  put_thousandths(file, ",", event->end - event->start);
  put(file, ",%lld", llround((double)(event->end - event->start) * clock));
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
    if (short_pipe_name(pipe)) put(file, ",%lld", llround(usage->busy[pipe] * clock));
  put(file, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, usage->read_bytes, usage->written_bytes,
      usage->missed_bytes);
}

bool write_counter_table(FILE *file, const void *context) {
  const Subject *subject = context;
  const Trace *trace = subject->trace, *chip = subject->model ? &subject->model->trace : trace;
  TraceEvent *measured = sorted_events(trace), *modelled = sorted_events(chip);
  bool has_memory = measured && modelled;
  put_header(file, subject);
  for (size_t i = 0; has_memory && i < trace->events.count; i++) {
    put_measured(file, trace, &measured[i]);
    const TraceEvent *twin =
        bsearch(&measured[i], modelled, chip->events.count, sizeof *modelled, by_place);
    if (subject->model && twin) put_modelled(file, subject->model, twin);
    put(file, "\n");
  }
  free(measured);
  free(modelled);
  return has_memory && !ferror(file);
}
