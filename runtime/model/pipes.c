#include "model/pipes.h"

#include <math.h>
#include <string.h>

// Unlike fmax, this is one instruction. Neither side is NaN.
static double later(double a, double b) { return a > b ? a : b; }

bool replay_begin(Replay *replay) {
  for (Runner *runner = replay->runners; runner < replay->runners + replay->member_count;
       runner++) {
    const Stream *stream = runner->unit->stream;
    runner->done = malloc(stream->count * sizeof *runner->done);
    if (!runner->done) return false;
    memset(runner->done, 0xff, stream->count * sizeof *runner->done);
    runner->done[0] = replay->start;
    for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
      runner->pipes[pipe] = (PipeState){stream->first[pipe], replay->start, replay->start};
  }
  return true;
}

void replay_free(Replay *replay) {
  for (int member = 0; member < replay->member_count; member++) free(replay->runners[member].done);
}

static void trace_work(const Replay *replay, const Runner *runner, const Action *action,
                       double start, double end) {
  Model *model = replay->model;
  PipeBlock *block = &model->pipes.blocks.items[runner->traced];
  PipeEvent event = {(uint32_t)runner->traced, action, nanoseconds_of(model, start - replay->start),
                     nanoseconds_of(model, end - replay->start)};
  uint32_t position = (uint32_t)(action - runner->unit->stream->actions);
  if (position > block->last_action) block->is_cut = true;
  else if (!VECTOR_PUSH(&model->pipes.events, event)) model->trace.exhausted = true;
}

// Gives when the work is complete.
static double work(const Replay *replay, Runner *runner, PipeState *pipe, const Action *action,
                   double start, double end, double latency) {
  runner->usage.busy[action->pipe] += end - start;
  if (action->pipe == PTO_PIPE_M) runner->usage.flops += action->flops;
  if (runner->traced >= 0) trace_work(replay, runner, action, start, end);
  pipe->free = end;
  return end + latency;
}

static void finish(Runner *runner, PipeState *pipe, const Action *action, double time) {
  runner->done[pipe->next] = time;
  pipe->complete = later(pipe->complete, time);
  pipe->next = action->next;
}

static double arrive(Meetings *meetings, uint32_t kind, double time) {
  size_t count = meetings->arrivals[kind].count;
  double latest = count ? later(time, meetings->arrivals[kind].items[count - 1]) : time;
  meetings->exhausted |= !VECTOR_PUSH(&meetings->arrivals[kind], latest);
  meetings->has_news = true;
  return time;
}

// When what the action waits for happened, or NaN.
static double awaited(const Replay *replay, const Action *action) {
  if (action->kind == ACT_WAIT)
    return replay->runners[action->wait.member].done[action->wait.action];
  const Meetings *meetings = replay->meetings;
  uint32_t kind = action->meeting.kind, arrivals = action->meeting.arrivals;
  return arrivals - 1 < meetings->arrivals[kind].count
             ? meetings->arrivals[kind].items[arrivals - 1]
             : NAN;
}

// Whether the pipe got anywhere. If it stops at a transfer earlier than `earliest`, that is next.
static bool run_pipe(Replay *replay, Runner *runner, PipeState *pipe, double *earliest) {
  const Action *actions = runner->unit->stream->actions;
  uint32_t first = pipe->next;
  while (pipe->next != NO_ACTION) {
    const Action *action = &actions[pipe->next];
    double issued = runner->done[action->gate] + action->delay, time;
    if (isnan(issued)) break;
    double start = later(issued, pipe->free);
    switch ((ActionKind)action->kind) {
    case ACT_WORK:
      time = work(replay, runner, pipe, action, start, start + action->busy, action->latency);
      break;
    case ACT_MARK: time = later(start, pipe->complete); break;
    case ACT_BARRIER: time = pipe->free = later(start, pipe->complete); break;
    case ACT_ARRIVE:
      time = arrive(replay->meetings, action->meeting.kind, later(start, pipe->complete));
      break;
    case ACT_WAIT:
    case ACT_MEET:
      time = awaited(replay, action) + action->latency;
      if (isnan(time)) return pipe->next != first;
      time = pipe->free = later(start, time);
      break;
    default:
      if (start < *earliest) {
        *earliest = start;
        replay->transferring = runner;
        replay->transfer_pipe = pipe;
      }
      return pipe->next != first;
    }
    finish(runner, pipe, action, time);
  }
  return pipe->next != first;
}

double runner_end(const Runner *runner) {
  double end = 0;
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++) end = later(end, runner->pipes[pipe].complete);
  return end;
}

ReplayState replay_advance(Replay *replay, double *out_time) {
  Runner *runners = replay->runners, *end = runners + replay->member_count;
  bool unfinished = true;
  *out_time = INFINITY;
  for (bool moved = true; moved;) {
    moved = unfinished = false;
    for (Runner *runner = runners; runner < end; runner++)
      for (PipeState *pipe = runner->pipes; pipe < runner->pipes + PTO_PIPE_COUNT; pipe++) {
        if (pipe->next == NO_ACTION) continue;
        moved |= run_pipe(replay, runner, pipe, out_time);
        unfinished = true;
      }
  }
  if (unfinished) return *out_time < INFINITY ? REPLAY_TRANSFERS : REPLAY_MEETS;
  *out_time = 0;
  for (const Runner *runner = runners; runner < end; runner++)
    *out_time = later(*out_time, runner_end(runner));
  return REPLAY_ENDS;
}

void replay_transfer(Replay *replay, Cache *cache, double start) {
  Runner *runner = replay->transferring;
  PipeState *pipe = replay->transfer_pipe;
  const Action *action = &runner->unit->stream->actions[pipe->next];
  if (action->kind == ACT_LINK) {
    double *link_free = &cache->link_free[action->bytes.address];
    *link_free = later(start, *link_free) + action->busy;
    return finish(runner, pipe, action,
                  work(replay, runner, pipe, action, start, *link_free, action->latency));
  }
  Passage passage = cache_transfer(cache, action, runner->unit->addresses, start);
  Usage *usage = &runner->usage;
  *(action->kind == ACT_READ ? &usage->read_bytes : &usage->written_bytes) +=
      (uint64_t)action->bytes.runs * action->bytes.run_bytes;
  usage->missed_bytes += passage.missed_bytes;
  finish(runner, pipe, action,
         work(replay, runner, pipe, action, start,
              later(start + action->busy + passage.stall, passage.end),
              passage.missed_bytes ? cache->timing->miss_latency : action->latency));
}
