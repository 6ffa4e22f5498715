// Runs a block on its core's fiber, and serves what the block asks for.
#include "ptoc/core.h"
#include "task/fiber.h"
#include "task/scheduler.h"
#include "tile/core_impl.h"
#include "tile/fabric.h"
#include "tile/nap.h"

#include <string.h>

THREAD_LOCAL Core *current;

Core *core_current(void) { return current; }

void label_append(PtoError *text, const TaskLabel *label) {
  error_append(text, "task %" PRIu64 " '%s'", label->id, label->name);
  if (label->location) error_append(text, " (%s)", label->location);
  else if (label->site.file) error_append(text, " (%s:%d)", label->site.file, label->site.line);
}

void core_append(PtoError *text, const Core *core) {
  TaskLabel label = core->task->label;
  label.name = core->kernel->name;
  label.location = member_location(&label, core->task->members, core->member);
  label_append(text, &label);
  if (core->info.count > 1)
    error_append(text, ", block %d of %d", core->info.index, core->info.count);
  if (core->task->member_count == 1) return;
  if (core->info.is_cube) error_append(text, ", cube core");
  else error_append(text, ", vector core %d", core->info.sub_index);
}

void core_fail(const Core *core, const char *reason) {
  PtoError block = {""};
  core_append(&block, core);
  scheduler_fail(core->scheduler, "%s: %s", block.message, reason);
}

static void suspend(Core *core, BlockState state) {
  core->state = state;
  fiber_suspend(core->fiber);
}

void core_abort(Core *core) {
  suspend(core, BLOCK_DROPPED);
  __builtin_unreachable();
}

void core_drop(Core *core) {
  fiber_destroy(core->fiber);
  core->fiber = NULL;
}

// The cores of a joined block: each shows its tile memory to the others, and keeps it until the
// last has ended.
typedef struct {
  _Atomic(PtoCore *) tiles[PTO_CLUSTER_CORES]; // in the order of the task's members
  atomic_int ended;
  atomic_int count;
} Neighbours;

static Neighbours *neighbours(void) {
  return pto_block_shared(PTO_SHARE_CLUSTER, UINT64_MAX, sizeof(Neighbours));
}

static int find_member(const Task *task, bool is_cube, int32_t sub_index) {
  for (int i = 0; i < task->member_count; i++) {
    const Member *member = &task->members[i];
    if ((member->kernel->core == CUBE) == is_cube && member->sub_index == sub_index) return i;
  }
  return -1;
}

static bool has_started(void *tiles) { return *(_Atomic(PtoCore *) *)tiles; }

static bool all_have_ended(void *context) {
  const Neighbours *block = context;
  return block->ended == block->count;
}

static bool is_joined(const Core *core) {
  return core->info.cubes && core->info.vectors &&
         pto_chips[core->scheduler->program->chip].joins_cores;
}

static bool block_is_joined(void) { return is_joined(current); }

static PtoCore *block_neighbour(bool is_cube, int32_t sub_index) {
  int member = find_member(current->task, is_cube, sub_index);
  if (member < 0) return NULL;
  _Atomic(PtoCore *) *tiles = &neighbours()->tiles[member];
  pto_block_wait(has_started, (void *)tiles, "another core of its block to start");
  return *tiles;
}

// A kernel may end on another thread than it began on. Kept apart, these two find `current` afresh.
__attribute__((noinline)) static void join_neighbours(const Core *core) {
  Neighbours *block = neighbours();
  block->count = core->task->member_count;
  block->tiles[find_member(core->task, core->info.is_cube, core->info.sub_index)] = core->tiles;
  pto_block_notify();
}

__attribute__((noinline)) static void await_neighbours(void) {
  Neighbours *block = neighbours();
  block->ended++;
  pto_block_wait(all_have_ended, block, NULL);
}

static void run_blocks(void *argument) {
  for (Core *core = argument;; suspend(core, BLOCK_ENDED)) {
    Observer *observer = core->scheduler->observer;
    OBSERVER_TELL(observer, begin_block, core, __builtin_frame_address(0));
    bool joined = is_joined(core) && !pto_core_failed(core->tiles);
    if (joined) join_neighbours(core);
    core->deferred_count = 0;
    core->kernel->entry(core->args);
    for (int i = 0; i < core->deferred_count; i++)
      core->deferred[i].wait(core->deferred[i].address, core->deferred[i].value);
    fabric_flush(); // no copy may outlive the buffers of its task
    OBSERVER_TELL(observer, end_block, core);
    if (joined) await_neighbours();
  }
}

// Gives the core a stack and this program's tile memory, unless it has them from an earlier block.
static bool equip(Core *core) {
  const size_t *capacity = core->scheduler->program->memory;
  if (!core->tiles || memcmp(core->capacity, capacity, sizeof core->capacity) != 0) {
    pto_core_destroy(core->tiles);
    core->tiles = pto_core_create(capacity);
    memcpy(core->capacity, capacity, sizeof core->capacity);
  }
  if (!core->fiber) core->fiber = fiber_create(run_blocks, core);
  return core->tiles && core->fiber;
}

static void set_arguments(Core *core) {
  const Task *task = core->task;
  for (int i = 0; i < task->tensor_count; i++) core->args[i] = (intptr_t)&task->tensors[i];
  memcpy(core->args + task->tensor_count, task->scalars,
         (size_t)task->scalar_count * sizeof *task->scalars);
  core->args[PTO_ARG_BLOCK] = (intptr_t)&core->info.index; // `count` follows it
  core->args[PTO_ARG_SUB_BLOCK] = (intptr_t)&core->info.sub_index;
}

static void beat(Core *core) {
  unsigned beats = atomic_load_explicit(&core->beats, memory_order_relaxed);
  atomic_store_explicit(&core->beats, beats + 1, memory_order_relaxed);
}

static const PtoBlockInfo *block_info(void) { return &current->info; }

static bool block_wait(bool (*ready)(void *context), void *context, const char *what) {
  Core *core = current;
  if (ready(context)) return true;
  core->ready = ready;
  core->context = context;
  core->awaited = what;
  suspend(core, BLOCK_WAITING);
  return true;
}

static void block_notify(void) {
  if (current->scheduler->suspended_count > 0) scheduler_offer_work(current->scheduler);
}

static void pause_block(Core *core, BlockState state) {
  core->ready = NULL;
  suspend(core, state);
}

static void block_yield(void) { pause_block(current, BLOCK_YIELDED); }

static void block_wait_signal(const PtoSignalWait *wait) {
  enum { BRIEF_SPIN = 64 }; // about as long as it takes to yield the CPU and get it back
  Core *core = current;
  for (int i = 0; i < BRIEF_SPIN && !wait->ready(wait->context); i++) relax();
  core->signal = wait;
  pto_block_wait(wait->ready, wait->context, NULL);
  core->signal = NULL;
}

static bool block_test_signal(const PtoSignalWait *wait) {
  Core *core = current;
  if (wait->ready(wait->context)) {
    core->naps = 0;
    return true;
  }
  core->signal = wait;
  pause_block(core, BLOCK_YIELDED);
  core->signal = NULL;
  if (wait->from_ranks) nap(&core->naps);
  return false;
}

static void block_poll(void) {
  Core *core = current;
  core->naps = 0;
  beat(core);
  if (scheduler_failed(core->scheduler) || (core->on_caller && scheduler_poll_due(core->scheduler)))
    pause_block(core, BLOCK_WAITING);
}

static Shared *find_shared(Task *task, int32_t block, uint64_t key, size_t size) {
  for (Shared *shared = task->shared; shared; shared = shared->next)
    if (shared->block == block && shared->key == key) return shared;
  void *memory;
  if (size > SIZE_MAX / 2 || posix_memalign(&memory, CACHE_LINE, sizeof(Shared) + size) != 0)
    return NULL;
  Shared *shared = memory;
  *shared = (Shared){.next = task->shared, .block = block, .key = key, .size = size};
  memset(shared->data, 0, size);
  return task->shared = shared;
}

static void *block_shared(PtoSharing sharing, uint64_t key, size_t size) {
  Core *core = current;
  pthread_mutex_lock(&core->scheduler->lock);
  Shared *shared =
      find_shared(core->task, sharing == PTO_SHARE_TASK ? -1 : core->info.index, key, size);
  pthread_mutex_unlock(&core->scheduler->lock);
  if (!shared) pto_run_abort("no memory for %zu shared bytes", size);
  if (shared->size != size)
    pto_run_abort("asks for %zu shared bytes where another core asked for %zu", size, shared->size);
  return shared->data;
}

static void block_defer(PtoDeferred deferred) {
  Core *core = current;
  if (core->deferred_count == PTO_MAX_DEFERRED)
    pto_run_abort("a block may defer its end for only %d conditions", PTO_MAX_DEFERRED);
  core->deferred[core->deferred_count++] = deferred;
}

static const PtoBlockServices services = {
    block_info, block_wait,   block_wait_signal, block_test_signal, block_notify, block_yield,
    block_poll, block_shared, block_is_joined,   block_neighbour,   block_defer};

void core_run(Core *core) {
  beat(core);
  if (core->state == BLOCK_NEW) {
    if (!equip(core)) {
      core_fail(core, "no memory for the core's tiles and stack");
      core->state = BLOCK_DROPPED;
      return;
    }
    set_arguments(core);
    core->signal = NULL;
    core->naps = 0;
    core->tiles->services = &services;
    pto_core_reset(core->tiles);
    pto_core_stream(core->tiles, core->task->stream);
    pto_core_outgrow_cache(core->tiles, core->task->outgrows_cache);
  }
  current = core;
  pto_core_enter(core->tiles, core->info.index, core->info.count);
  core->tiles->task = (int64_t)core->task->label.id, core->tiles->member = core->member;
  fiber_resume(core->fiber);
  const char *fault = pto_core_leave(core->tiles);
  current = NULL;
  if (!fault) return;
  OBSERVER_TELL(core->scheduler->observer, stop_block, core);
  core_fail(core, fault);
}
