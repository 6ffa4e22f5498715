// Replays a run's tasks on a chip: the orchestrator builds them, the scheduler gives their blocks
// to cores as their edges allow, and the blocks' transfers meet in memory. Times are cycles.
#include "model/pipes.h"
#include "task/scheduler.h"

#include <math.h>
#include <string.h>

enum { SAMPLED_ACTIONS = 10000, MOST_CORES = 2 * 64 };

// Ready tasks wait by what their blocks need.
typedef enum { NEEDS_CUBE = CUBE, NEEDS_VECTOR = VECTOR_CORE, NEEDS_CLUSTER, NEEDS } Need;

typedef struct Job {
  const TraceTask *task;
  const Unit *next_unit, *end_unit; // by block, then member
  size_t unmet, first_successor, successor_count;
  int32_t running;
  int32_t near;  // the core on which its last producer ended, or -1
  double handed; // when the orchestrator gave it to the scheduler
  bool is_started, is_done;
  Meetings *meetings;
  struct Job *next;
} Job;

typedef struct Block {
  Replay replay;
  Job *job;
  struct Block *next_meeting; // among those that wait for other blocks
  struct Block *next_live, **link;
} Block;

typedef enum { RELEASES, RESOLVES, TRANSFERS, ENDS } Happening;

typedef struct {
  double time;
  uint64_t serial; // settles ties
  Happening what;
  void *subject; // a Job for the first two, and a Block for the others
} Event;

typedef struct {
  Model *model;
  Trace *trace;
  const PtoProgram *program;
  const PtoTiming *timing;
  bool is_batched, is_affine;
  Cache cache;
  double now;
  VECTOR(Event) events; // a heap
  uint64_t serial;

  Job *jobs;
  size_t *successors;
  size_t built, handed, released, finished; // tasks before these are
  double orchestrator_free, scheduler_free, last_release;
  struct {
    Job *first, *last;
  } ready[NEEDS];
  bool busy[CORE_KINDS][MOST_CORES];
  Block *live, *meeting;
  bool *sampled; // by kernel
} Chip;

static double cycles_of(const Chip *chip, double microseconds) {
  return microseconds * 1000 * chip->timing->clock_ghz;
}

static bool precedes(const Event *a, const Event *b) {
  return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void expect(Chip *chip, double time, Happening what, void *subject) {
  Event event = {time, chip->serial++, what, subject};
  if (!VECTOR_PUSH(&chip->events, event)) return (void)(chip->trace->exhausted = true);
  Event *heap = chip->events.items;
  size_t at = chip->events.count - 1;
  for (; at > 0 && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = event;
}

static Event next_event(Chip *chip) {
  Event *heap = chip->events.items, first = heap[0], last = heap[--chip->events.count];
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < chip->events.count; at = child) {
    child += child + 1 < chip->events.count && precedes(&heap[child + 1], &heap[child]);
    if (!precedes(&heap[child], &last)) break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return first;
}

static void add_phase(Chip *chip, const char *name, PtoTaskId task, double start, double end) {
  trace_phase(chip->trace,
              (TracePhase){name, NULL, ORCHESTRATOR, task, nanoseconds_of(chip->model, start),
                           nanoseconds_of(chip->model, end)});
}

// The orchestrator runs ahead until it needs a task's result. With stitch_function_max_num it hands
// tasks over a batch at a time.
static void orchestrate(Chip *chip) {
  size_t count = chip->trace->tasks.count;
  for (Job *job = chip->jobs + chip->built; chip->built < count; job++) {
    if (chip->built > 0 && job[-1].task->awaited) {
      if (!job[-1].is_done) return;
      add_phase(chip, "wait", chip->built - 1, chip->orchestrator_free, chip->now);
      chip->orchestrator_free = chip->now;
    }
    double start = chip->orchestrator_free;
    chip->orchestrator_free += cycles_of(chip, chip->timing->submit_us);
    add_phase(chip, "submit", chip->built++, start, chip->orchestrator_free);
    if (chip->is_batched && !job->task->ends_batch && !job->task->awaited && chip->built < count)
      continue;
    while (chip->handed < chip->built) chip->jobs[chip->handed++].handed = chip->orchestrator_free;
  }
}

// The scheduler takes tasks in order, as far as its window reaches, and a batch after the last.
static void release(Chip *chip) {
  for (; chip->released < chip->handed; chip->released++) {
    Job *job = &chip->jobs[chip->released];
    bool opens_batch = chip->released > 0 && job[-1].task->ends_batch;
    if (chip->released - chip->finished >= (opens_batch ? 1 : TASK_WINDOW)) return;
    double earliest = chip->now + (opens_batch ? cycles_of(chip, chip->timing->stitch_us) : 0);
    chip->last_release = fmax(chip->last_release, fmax(earliest, job->handed));
    expect(chip, chip->last_release, RELEASES, job);
  }
}

static void complete(Chip *chip, Job *job, double resolving) {
  job->is_done = true;
  if (job->successor_count) expect(chip, chip->now + resolving, RESOLVES, job);
  while (chip->finished < chip->released && chip->jobs[chip->finished].is_done) chip->finished++;
  orchestrate(chip);
  release(chip);
}

static void satisfy(Chip *chip, Job *job, bool goes_first) {
  if (--job->unmet > 0) return;
  if (job->next_unit == job->end_unit) return complete(chip, job, 0);
  const TraceTask *task = job->task;
  Need need = task->member_count > 1 ? NEEDS_CLUSTER : (Need)task->members[0].kernel->core;
  Job **link = &chip->ready[need].first;
  if (*link && !goes_first) link = &chip->ready[need].last->next;
  else if (*link && (*link)->is_started) link = &(*link)->next; // its blocks may be meeting
  job->next = *link;
  *link = job;
  if (!job->next) chip->ready[need].last = job;
}

static void resolve(Chip *chip, const Job *job) {
  for (size_t i = 0; i < job->successor_count; i++) {
    size_t position = chip->is_affine ? job->successor_count - 1 - i : i;
    Job *successor = &chip->jobs[chip->successors[job->first_successor + position]];
    successor->near = job->near;
    satisfy(chip, successor, chip->is_affine);
  }
}

// A cluster's cube has its number, and its vector cores twice that and one more.
static int core_of(Need need, int place, const Member *member) {
  return need == NEEDS_CLUSTER && member->kernel->core == VECTOR_CORE
             ? 2 * place + member->sub_index
             : place;
}

// A free core or cluster, or -1.
static int find_place(const Chip *chip, Need need, const Job *job) {
  int count = chip->program->clusters * (need == NEEDS_VECTOR ? 2 : 1);
  int first = chip->is_affine && job->near > 0 ? job->near % count : 0;
  for (int i = 0; i < count; i++) {
    int place = (first + i) % count;
    bool is_free = true;
    for (const Member *m = job->task->members; m < job->task->members + job->task->member_count;
         m++)
      is_free &= !chip->busy[m->kernel->core][core_of(need, place, m)];
    if (is_free) return place;
  }
  return -1;
}

static void advance(Chip *chip, Block *block) {
  double time;
  ReplayState state = replay_advance(&block->replay, &time);
  if (state != REPLAY_MEETS)
    return expect(chip, time, state == REPLAY_ENDS ? ENDS : TRANSFERS, block);
  block->next_meeting = chip->meeting;
  chip->meeting = block;
}

// Also moves on the blocks that were waiting for this one.
static void advance_all(Chip *chip, Block *block) {
  Meetings *meetings = block->replay.meetings;
  for (advance(chip, block); meetings->has_news;) {
    meetings->has_news = false;
    Block *waiting = chip->meeting;
    chip->meeting = NULL;
    for (Block *next; waiting; waiting = next) {
      next = waiting->next_meeting;
      advance(chip, waiting);
    }
  }
  if (meetings->exhausted) chip->trace->exhausted = true;
}

// The unit's position in the pipe trace, if it is to have one.
static int64_t choose_to_trace(Chip *chip, const Unit *unit, const Kernel *kernel) {
  PipeTrace *pipes = &chip->model->pipes;
  bool *is_traced =
      pipes->is_whole ? &unit->stream->is_traced : &chip->sampled[kernel - chip->program->kernels];
  PipeBlock block = {chip->trace->events.count, pipes->is_whole ? NO_ACTION : SAMPLED_ACTIONS,
                     false};
  if (*is_traced || !VECTOR_PUSH(&pipes->blocks, block)) return -1;
  *is_traced = true;
  return (int64_t)pipes->blocks.count - 1;
}

static bool start_block(Chip *chip, Job *job, Need need, int place) {
  Block *block = calloc(1, sizeof *block);
  if (!block) return false;
  *block = (Block){.job = job, .next_live = chip->live, .link = &chip->live};
  if (chip->live) chip->live->link = &block->next_live;
  chip->live = block;
  if (!job->meetings && !(job->meetings = calloc(1, sizeof *job->meetings))) return false;

  chip->scheduler_free =
      fmax(chip->scheduler_free, chip->now) + cycles_of(chip, chip->timing->dispatch_us);
  Replay *replay = &block->replay;
  *replay = (Replay){chip->model, job->meetings,
                     chip->scheduler_free + cycles_of(chip, chip->timing->start_us),
                     .member_count = job->task->member_count};
  for (int i = 0; i < replay->member_count; i++) {
    const Unit *unit = job->next_unit++;
    const Member *member = &job->task->members[i];
    int core = core_of(need, place, member);
    chip->busy[member->kernel->core][core] = true;
    replay->runners[i] = (Runner){unit, chip->trace->events.count,
                                  .traced = choose_to_trace(chip, unit, member->kernel)};
    TraceEvent event = {unit->task, unit->block, i, core,
                        .start = nanoseconds_of(chip->model, replay->start)};
    if (!VECTOR_PUSH(&chip->trace->events, event)) return false;
  }
  job->running++;
  job->is_started = true;
  if (!replay_begin(replay)) return false;
  advance_all(chip, block);
  return true;
}

// While a task waits for whole clusters, no other begins: it would wait for ever.
static void dispatch(Chip *chip) {
  for (int need = NEEDS; need--;) {
    Job *job;
    for (int place; (job = chip->ready[need].first) && !chip->trace->exhausted;) {
      if (need != NEEDS_CLUSTER && chip->ready[NEEDS_CLUSTER].first && !job->is_started) break;
      if ((place = find_place(chip, need, job)) < 0) break;
      if (!start_block(chip, job, need, place)) chip->trace->exhausted = true;
      if (job->next_unit == job->end_unit) chip->ready[need].first = job->next;
    }
  }
}

static void free_meetings(Job *job) {
  for (int kind = 0; job->meetings && kind < MEETING_KINDS; kind++)
    free(job->meetings->arrivals[kind].items);
  free(job->meetings);
  job->meetings = NULL;
}

static void free_block(Block *block) {
  *block->link = block->next_live;
  if (block->next_live) block->next_live->link = block->link;
  replay_free(&block->replay);
  free(block);
}

static void end_block(Chip *chip, Block *block) {
  Job *job = block->job;
  for (int i = 0; i < block->replay.member_count; i++) {
    const Runner *runner = &block->replay.runners[i];
    TraceEvent *event = &chip->trace->events.items[runner->event];
    event->end = nanoseconds_of(chip->model, runner_end(runner));
    event->usage = runner->usage;
    for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
      event->usage.busy[pipe] /= chip->timing->clock_ghz;
    chip->busy[job->task->members[i].kernel->core][event->core] = false;
    job->near = event->core;
  }
  free_block(block);
  if (--job->running > 0 || job->next_unit < job->end_unit) return;
  free_meetings(job);
  complete(chip, job, cycles_of(chip, chip->timing->resolve_us));
}

static void run(Chip *chip) {
  chip->now = chip->orchestrator_free = cycles_of(chip, chip->timing->launch_us);
  add_phase(chip, "launch", PTO_NO_TASK, 0, chip->now);
  orchestrate(chip);
  release(chip);
  while (chip->events.count && !chip->trace->exhausted) {
    Event event = next_event(chip);
    chip->now = fmax(chip->now, event.time);
    switch (event.what) {
    case RELEASES: satisfy(chip, event.subject, false); break;
    case RESOLVES: resolve(chip, event.subject); break;
    case ENDS: end_block(chip, event.subject); break;
    case TRANSFERS:
      replay_transfer(&((Block *)event.subject)->replay, &chip->cache, event.time);
      advance_all(chip, event.subject);
      continue;
    }
    dispatch(chip);
  }
  chip->trace->end = nanoseconds_of(chip->model, chip->now);
}

static int by_place(const void *x, const void *y) {
  const Unit *a = x, *b = y;
  if (a->task != b->task) return a->task < b->task ? -1 : 1;
  return a->block != b->block ? (a->block > b->block) - (a->block < b->block)
                              : a->member - b->member;
}

// Gives each job its units, and turns the edges around.
static void link_jobs(Chip *chip) {
  const Trace *trace = chip->trace;
  const Recording *recording = &chip->model->recording;
  const Unit *unit = recording->units.items, *end = unit + recording->units.count;
  if (unit) qsort(recording->units.items, recording->units.count, sizeof *unit, by_place);
  for (size_t i = 0; i < trace->edges.count; i++)
    chip->jobs[trace->edges.items[i]].successor_count++;
  size_t taken = 0;
  for (size_t id = 0; id < trace->tasks.count; id++) {
    Job *job = &chip->jobs[id];
    const TraceTask *task = &trace->tasks.items[id];
    size_t first = taken;
    taken += job->successor_count;
    *job = (Job){task, unit, .unmet = task->edge_count + 1, .first_successor = first, .near = -1};
    while (unit && unit < end && unit->task == id) unit++;
    job->end_unit = unit;
    for (size_t i = 0; i < task->edge_count; i++) {
      Job *before = &chip->jobs[trace->edges.items[task->first_edge + i]];
      chip->successors[before->first_successor + before->successor_count++] = id;
    }
  }
}

static void prepare_cache(Cache *cache, const Recording *recording) {
  const PlacedArgument *arguments = recording->arguments.items;
  for (size_t i = 0; i < recording->arguments.count; i++)
    if (arguments[i].placement->is_evicted) cache_crowd(cache);
  for (size_t i = 0; i < recording->arguments.count; i++)
    if (arguments[i].placement->is_cached)
      cache_fill(cache, arguments[i].address, arguments[i].size);
}

bool chip_replay(Model *model, const PtoProgram *program, const PtoRunOptions *options,
                 PtoError *error) {
  Trace *trace = &model->trace;
  const Recording *recording = &model->recording;
  Chip chip = {.model = model,
               .trace = trace,
               .program = program,
               .timing = &recording->timing,
               .is_batched = options->stitch_function_max_num > 0,
               .is_affine = options->device_sched_mode == 1,
               .jobs = calloc(trace->tasks.count + 1, sizeof(Job)),
               .successors = calloc(trace->edges.count + 1, sizeof(size_t)),
               .sampled = calloc(program->kernel_count + 1, sizeof(bool))};
  if (chip.jobs && chip.successors && chip.sampled && !trace->exhausted &&
      cache_init(&chip.cache, chip.timing, recording->workspace + trace->workspace_bytes)) {
    prepare_cache(&chip.cache, recording);
    link_jobs(&chip);
    run(&chip);
  } else {
    trace->exhausted = true;
  }

  for (Block *block = chip.live, *next; block; block = next) {
    next = block->next_live;
    free_meetings(block->job);
    free_block(block);
  }
  cache_free(&chip.cache);
  free(chip.events.items);
  free(chip.jobs);
  free(chip.successors);
  free(chip.sampled);
  if (trace->exhausted) return pto_fail(error, "%s: no memory for the cost model", program->name);
  return chip.finished == trace->tasks.count ||
         pto_fail(error, "%s: on the modelled chip, the blocks of task %zu '%s' never all meet",
                  program->name, chip.finished, trace->tasks.items[chip.finished].label.name);
}
