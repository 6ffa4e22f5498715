#include "task/trace.h"
#include "task/file.h"

#include <cjson/cJSON.h>
#include <unistd.h>

enum { TRACE_FORMAT = 1, LANES_PER_KIND = 10000 };

bool trace_add(Trace *trace, const Core *core) {
  TraceEvent event = {core->task->label, core->kind,       core->number, core->info.index,
                      gettid(),          core->start_time, clock_now()};
  event.label.name = core->kernel->name;
  event.label.location = core->kernel->location;
  return VECTOR_PUSH(&trace->events, event);
}

static bool write_string(FILE *file, const char *text) {
  cJSON *string = cJSON_CreateStringReference(text);
  char *quoted = cJSON_PrintUnformatted(string);
  bool written = quoted && fputs(quoted, file) >= 0;
  cJSON_free(quoted);
  cJSON_Delete(string);
  return written;
}

static int lane_of(CoreKind kind, int core) { return ((int)kind + 1) * LANES_PER_KIND + core; }

// Microseconds to three places, written from integers so that no locale can change the point.
static bool write_time(FILE *file, const char *key, int64_t nanoseconds) {
  return fprintf(file, ",\"%s\":%" PRId64 ".%03" PRId64, key, nanoseconds / 1000,
                 nanoseconds % 1000) > 0;
}

static bool write_event(FILE *file, const TraceEvent *event, int64_t origin) {
  const TaskLabel *label = &event->label;
  PtoError source = {""};
  if (label->location) error_append(&source, "%s", label->location);
  else if (label->site.file) error_append(&source, "%s:%d", label->site.file, label->site.line);
  return fprintf(file, ",\n{\"ph\":\"X\",\"pid\":0,\"tid\":%d,\"cat\":\"%s\",\"name\":",
                 lane_of(event->kind, event->core), core_kind_names[event->kind]) > 0 &&
         write_string(file, label->name) && write_time(file, "ts", event->start - origin) &&
         write_time(file, "dur", event->end - event->start) &&
         fprintf(file,
                 ",\"args\":{\"task\":%" PRIu64
                 ",\"block\":%d,\"core\":%d,\"thread\":%d,\"source\":",
                 label->id, event->block, event->core, event->thread) > 0 &&
         write_string(file, source.message) && fputs("}}", file) >= 0;
}

typedef struct {
  const Trace *trace;
  const char *name;
} Contents;

static bool write_trace(FILE *file, const void *context) {
  const Contents *contents = context;
  const Trace *trace = contents->trace;
  bool written = fprintf(file,
                         "{\"format\":%d,\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"name\":"
                         "\"process_name\",\"args\":{\"name\":",
                         TRACE_FORMAT) > 0 &&
                 write_string(file, contents->name) && fputs("}}", file) >= 0;
  int named[CORE_KINDS] = {0};
  for (size_t i = 0; written && i < trace->events.count; i++) {
    const TraceEvent *event = &trace->events.items[i];
    for (int *core = &named[event->kind]; written && *core <= event->core; ++*core)
      written = fprintf(file,
                        ",\n{\"ph\":\"M\",\"pid\":0,\"tid\":%d,\"name\":\"thread_name\",\"args\":{"
                        "\"name\":\"%s %d\"}}",
                        lane_of(event->kind, *core), core_kind_names[event->kind], *core) > 0;
    written = written && write_event(file, event, trace->origin);
  }
  return written && fputs("\n]}\n", file) >= 0;
}

bool trace_save(Trace *trace, const PtoProgram *program, const char *path, PtoError *error) {
  bool saved = file_replace(path, write_trace, &(Contents){trace, program->name}, error);
  free(trace->events.items);
  *trace = (Trace){0};
  return saved;
}
