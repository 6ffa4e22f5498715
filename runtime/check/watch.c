#include "check/watch.h"

#include "check/checker.h"
#include "tile/host.h"

void report(PtoCore *core, const char *name, PtoSite site, const char *format, ...) {
  PtoError text = {""};
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&text, format, arguments);
  va_end(arguments);
  pto_core_fault(core, "%s:%d: %s: %s", site.file, site.line, name, text.message);
}

static void keep_inside(void *core, PtoStep *step) {
  for (int i = 0; i < step->access_count; i++)
    if (!step->accesses[i].tile) bounds_keep(core, step, &step->accesses[i]);
}

static void check(void *checker, PtoStep *step) {
  comm_check(checker, step);
  if (!pipes_step(checker, step) && !cores_step(checker, step)) access_step(checker, step);
  comm_record(checker, step);
}

static bool equip(Core *core) {
  Task *task = core->task;
  pthread_mutex_lock(&core->scheduler->lock);
  if (!task->checker && (task->checker = calloc(1, sizeof *task->checker)))
    pthread_mutex_init(&task->checker->lock, NULL);
  bool shared = task->checker;
  pthread_mutex_unlock(&core->scheduler->lock);
  if (!core->checker) core->checker = calloc(1, sizeof *core->checker);
  return shared && core->checker;
}

static void begin_checking(Checker *checker, PtoCore *tiles) {
  checker->tile_core = tiles;
  checker->sequential = checker->uses_fifos = false;
  pipes_reset(checker);
  comm_reset(checker);
  shadow_clear(&checker->tiles);
  tiles->observer = check;
  tiles->observer_context = checker;
  tiles->observes_parts = true;
}

void watch_begin(Core *core) {
  PtoCore *tiles = core->tiles;
  tiles->observer = keep_inside;
  tiles->observer_context = core;
  tiles->observes_parts = tiles->skips = tiles->silent = core->takes_addresses = false;
  if (!core->scheduler->options.check) return;
  if (!equip(core)) {
    pto_core_fault(tiles, "no memory for the checker");
    return;
  }
  Checker *checker = core->checker;
  begin_checking(checker, tiles);
  checker->core = core;
  checker->task = core->task->checker;
  checker->block = core->info.index;
  checker->is_joined = pto_block_is_joined();
  checker->number = core->info.is_cube ? CUBE_CORE : core->info.sub_index;
  checker->chip = core->scheduler->program->chip;
  checker->sequential = checker->chip == PTO_CHIP_CPU;
}

void watch_end(Core *core) {
  if (core->tiles->observer != check || pto_core_failed(core->tiles)) return;
  pipes_end(core->checker);
  cores_end(core->checker);
  comm_end(core->checker);
}

void watch_release(Task *task) {
  if (!task->checker) return;
  shadow_destroy(&task->checker->global);
  pthread_mutex_destroy(&task->checker->lock);
  free(task->checker);
  task->checker = NULL;
}

void pto_host_check(PtoCore *core) {
  Checker *checker = core->observer_context;
  if (checker) {
    pipes_end(checker);
    shadow_clear(&checker->task->global);
  } else {
    struct {
      Checker checker;
      TaskChecker task;
    } *both = calloc(1, sizeof *both);
    if (!both) return (void)pto_core_fault(core, "no memory for the checker");
    checker = &both->checker;
    checker->task = &both->task;
    pthread_mutex_init(&checker->task->lock, NULL);
  }
  begin_checking(checker, core);
}
