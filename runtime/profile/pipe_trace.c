// The modelled pipes inside blocks, in Chrome's format: a process for each block.
#include "profile/files.h"
#include "ptoc/rules.h"

const char *short_pipe_name(int pipe) {
  static const char *const names[PTO_PIPE_COUNT] = {
      [PTO_PIPE_S] = "S",       [PTO_PIPE_V] = "V",       [PTO_PIPE_M] = "M",
      [PTO_PIPE_MTE1] = "MTE1", [PTO_PIPE_MTE2] = "MTE2", [PTO_PIPE_MTE3] = "MTE3",
      [PTO_PIPE_FIX] = "FIX"};
  return names[pipe];
}

static void put_names(FILE *file, const Trace *trace, const TraceEvent *event, int process) {
  PtoError title = {""};
  error_append(&title, "%s, task %" PRIu64 ", block %d (modelled)",
               event_kernel(trace, event)->name, event->task, event->block);
  put(file, "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\"", process ? "," : "", process);
  put_string(file, ",\"args\":{\"name\":", title.message);
  put(file, "}}");
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
    if (event->usage.busy[pipe] > 0) put_lane_name(file, process, pipe, short_pipe_name(pipe), -1);
}

static void put_instruction(FILE *file, const PipeEvent *event) {
  const Action *action = event->action;
  put_span(file, (int)event->block, action->pipe, short_pipe_name(action->pipe), event->start,
           event->end);
  put_string(file, ",\"name\":", pto_instruction(action->opcode)->name);
  put_place(file, ",\"args\":{\"source\":", action->file, action->line);
  if (action->kind != ACT_WORK)
    put(file, ",\"bytes\":%" PRIu64, (uint64_t)action->bytes.runs * action->bytes.run_bytes);
  put(file, "}}");
}

bool write_pipe_trace(FILE *file, const void *context) {
  const Subject *subject = context;
  const Trace *trace = &subject->model->trace;
  const PipeTrace *pipes = &subject->model->pipes;
  put(file, "{\"format\":%d,\"clock\":\"modelled\",\"blocks\":[", PTO_PROFILE_FORMAT);
  for (size_t i = 0; i < pipes->blocks.count; i++) {
    const TraceEvent *event = &trace->events.items[pipes->blocks.items[i].event];
    put(file, "%s\n{\"kernel\":%td,\"task\":%" PRIu64 ",\"block\":%d,\"cut\":%s", i ? "," : "",
        event_kernel(trace, event) - subject->program->kernels, event->task, event->block,
        pipes->blocks.items[i].is_cut ? "true" : "false");
    put_thousandths(file, ",\"dur\":", event->end - event->start);
    put(file, "}");
  }
  put(file, "],\n\"traceEvents\":[");
  for (size_t i = 0; i < pipes->blocks.count; i++)
    put_names(file, trace, &trace->events.items[pipes->blocks.items[i].event], (int)i);
  for (size_t i = 0; i < pipes->events.count; i++) put_instruction(file, &pipes->events.items[i]);
  put(file, "\n]}\n");
  return !ferror(file);
}
