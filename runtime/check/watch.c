#include "check/watch.h"

#include "check/checker.h"
#include <stdio.h>

void report(const Core *core, const char *name, PtoSite site, const char *format, ...) {
  PtoError text = {""};
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&text, format, arguments);
  va_end(arguments);
  pto_core_fault(core->tiles, "%s:%d: %s: %s", site.file, site.line, name, text.message);
}

static void keep_inside(void *core, PtoStep *step) {
  for (int i = 0; i < step->access_count; i++)
    if (!step->accesses[i].tile) bounds_keep(core, step, &step->accesses[i]);
}

static void check(void *checker, PtoStep *step) {
  if (!pipes_step(checker, step) && !cores_step(checker, step)) access_step(checker, step);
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

void watch_begin(Core *core) {
  PtoCore *tiles = core->tiles;
  tiles->observer = keep_inside;
  tiles->observer_context = core;
  tiles->observes_parts = core->scheduler->options.check;
  core->takes_addresses = false;
  if (!core->scheduler->options.check) return;
  if (!equip(core)) {
    pto_core_fault(tiles, "no memory for the checker");
    return;
  }
  Checker *checker = core->checker;
  checker->core = core;
  checker->number = core->info.is_cube ? CUBE_CORE : core->info.sub_index;
  checker->sequential = core->scheduler->program->chip == PTO_CHIP_CPU;
  checker->uses_fifos = false;
  pipes_reset(checker);
  shadow_clear(&checker->tiles);
  tiles->observer = check;
  tiles->observer_context = checker;
}

void watch_end(Core *core) {
  if (core->tiles->observer != check || pto_core_failed(core->tiles)) return;
  pipes_end(core->checker);
  cores_end(core->checker);
}

void watch_release(Task *task) {
  if (!task->checker) return;
  shadow_destroy(&task->checker->global);
  pthread_mutex_destroy(&task->checker->lock);
  free(task->checker);
  task->checker = NULL;
}
