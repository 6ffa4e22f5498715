// The buffers of a run, stores that may repeat another core's, and what the results end up holding.
#include "check/checker.h"
#include "task/workspace.h"
#include "tile/fabric.h"

typedef struct Listing Listing;

// Of the first area that ends after the address.
static size_t position(const RunChecker *run, uintptr_t address) {
  size_t first = 0, count = run->areas.count + 1;
  for (; count > 1; count -= count / 2)
    first += run->areas.items[first + count / 2 - 1].end <= address ? count / 2 : 0;
  return first;
}

static Area *listed_area(RunChecker *run, uintptr_t address) {
  size_t at = position(run, address);
  bool found = at < run->areas.count && run->areas.items[at].area->range.begin <= address;
  return found ? run->areas.items[at].area : NULL;
}

static bool list(RunChecker *run, Area *area) {
  size_t at = position(run, area->range.begin);
  if (!VECTOR_PUSH(&run->areas, (Listing){0})) return false;
  Listing *place = run->areas.items + at;
  memmove(place + 1, place, (run->areas.count - 1 - at) * sizeof *place);
  *place = (Listing){area->range.end, area};
  return true;
}

Area *global_area(RunChecker *run, uintptr_t address) {
  Area *area = listed_area(run, address);
  if (!area && run->has_unlisted) {
    while (run->unlisted.count && list(run, run->unlisted.items[run->unlisted.count - 1]))
      run->unlisted.count--;
    if (run->unlisted.count) run->findings.exhausted = true;
    else run->has_unlisted = false;
    area = listed_area(run, address);
  }
  return area ? area : &run->elsewhere;
}

Area *global_add_area(RunChecker *run, const PtoTensor *tensor, const char *name) {
  Area *area = heap_take(&run->past.heap, sizeof *area);
  if (!area) return NULL;
  Shadow empty = {&run->past, .base = tensor->address};
  *area = (Area){{tensor->address, tensor->address + tensor->size},
                 tensor->buffer,
                 run->unlisted.count,
                 name,
                 tensor->creator,
                 .bytes = empty,
                 .lines = empty};
  if (!area->buffer) return list(run, area) ? area : NULL;
  if (!VECTOR_PUSH(&run->unlisted, area)) return NULL;
  atomic_store_explicit(&run->has_unlisted, true, memory_order_relaxed);
  return area->buffer->observation = area;
}

void global_remove_area(RunChecker *run, Area *area) {
  Area **unlisted = run->unlisted.items;
  if (area->place < run->unlisted.count && unlisted[area->place] == area) {
    (unlisted[area->place] = unlisted[--run->unlisted.count])->place = area->place;
  } else {
    size_t at = position(run, area->range.begin);
    memmove(run->areas.items + at, run->areas.items + at + 1,
            (--run->areas.count - at) * sizeof(Listing));
  }
  area->buffer->observation = NULL;
  shadow_clear(&area->bytes);
  shadow_clear(&area->lines);
  heap_give(&run->past.heap, area, sizeof *area);
}

void global_destroy_areas(RunChecker *run) {
  for (size_t i = 0; i < run->areas.count; i++)
    if (run->areas.items[i].area->buffer) run->areas.items[i].area->buffer->observation = NULL;
  for (size_t i = 0; i < run->unlisted.count; i++)
    run->unlisted.items[i]->buffer->observation = NULL;
  free(run->areas.items);
  free((void *)run->unlisted.items);
}

static Area *area_for(const Visit *visit, uintptr_t address) {
  const Task *task = visit->checker && visit->checker->core ? visit->checker->core->task : NULL;
  for (int i = 0; task && i < task->tensor_count; i++) {
    const PtoTensor *tensor = &task->tensors[i];
    if (address - tensor->address < tensor->size && tensor->buffer && tensor->buffer->observation)
      return tensor->buffer->observation;
  }
  return global_area(visit->run, address);
}

void global_aim(Visit *visit, uintptr_t address) {
  visit->area = area_for(visit, address);
  visit->shadow = &visit->area->bytes;
  int rank = pto_is_rank ? fabric_locate(address).rank : -1;
  visit->in_one_task = rank >= 0 && rank != pto_fabric.self.rank;
}

void global_describe(const Area *area, Range range, PtoError *text) {
  if (!area->range.end) return bounds_describe(NULL, range, text);
  error_append(text, "bytes %" PRIuPTR " to %" PRIuPTR " of ", range.begin - area->range.begin,
               range.end - area->range.begin);
  if (area->name) error_append(text, "'%s'", area->name);
  else error_append(text, "a tensor that task %" PRIu64 " has allocated", area->creator);
}

// Stores. One that has no order with another core's is a fault only if it changes the bytes. So it
// waits for the stores that were recorded before it, and compares the bytes around its own work.

void global_begin_stores(Checker *checker) {
  checker->next_storing = checker->run->storing;
  checker->run->storing = checker;
  checker->is_storing = true;
  checker->tile_core->after_step = global_end_stores;
}

static bool is_oldest_store(Checker *checker) {
  pthread_mutex_lock(&checker->run->lock);
  bool is_oldest = !checker->next_storing;
  pthread_mutex_unlock(&checker->run->lock);
  return is_oldest;
}

void global_await_rivals(Checker *checker) {
  if (!checker->contests.count) return;
  while (!is_oldest_store(checker)) pto_block_yield();
  const Contest *contests = checker->contests.items, *end = contests + checker->contests.count;
  size_t size = 0;
  for (const Contest *contest = contests; contest < end; contest++)
    size += contest->patch.rows * contest->patch.length;
  free(checker->contested_bytes);
  char *to = checker->contested_bytes = malloc(size); // NOLINT(*UnixAPI): no patch is empty
  if (!to) checker->run->findings.exhausted = true, checker->contests.count = 0;
  for (const Contest *contest = contests; to && contest < end; contest++)
    for (uintptr_t row = 0; row < contest->patch.rows; row++, to += contest->patch.length)
      memcpy(to, patch_row(contest->patch, row), contest->patch.length);
}

static void settle_contests(Checker *checker) {
  const char *before = checker->contested_bytes;
  for (size_t i = 0; i < checker->contests.count; i++) {
    const Contest *contest = &checker->contests.items[i];
    Visit visit;
    visit_init(&visit, checker, NULL, (PtoSite){0}, contest->event.pipe, WRITES);
    visit.event = contest->event;
    visit.outcome = KEEPS;
    for (uintptr_t row = 0; row < contest->patch.rows; row++, before += contest->patch.length)
      if (memcmp(before, patch_row(contest->patch, row), contest->patch.length) != 0)
        visit.outcome = CHANGES;
    visit.tile = contest->tile, visit.receiver = contest->receiver;
    if (visit.receiver) visit.shadow = &visit.receiver->tiles;
    else global_aim(&visit, contest->patch.begin);
    pthread_mutex_lock(&checker->task->lock);
    visit_patch(&visit, contest->patch);
    pthread_mutex_unlock(&checker->task->lock);
  }
  checker->contests.count = 0;
}

void global_end_stores(void *context) {
  Checker *checker = context;
  RunChecker *run = checker->run;
  checker->tile_core->after_step = NULL;
  checker->is_storing = false;
  pthread_mutex_lock(&run->lock);
  settle_contests(checker);
  Checker **link = &run->storing;
  while (*link != checker) link = &(*link)->next_storing;
  *link = checker->next_storing;
  pthread_mutex_unlock(&run->lock);
}

// Results.

typedef struct {
  const Finding *origin;
  Event store;
  Range bytes;
} Leak;

typedef VECTOR(Leak) Leaks;

static History *find_leaks(void *context, History *history, Patch part) {
  Leaks *leaks = context;
  if (!history->origin) return history;
  Range bytes = patch_range(part);
  for (size_t i = 0; i < leaks->count; i++) {
    Leak *leak = &leaks->items[i];
    if (leak->origin != history->origin) continue;
    if (bytes.begin < leak->bytes.begin) leak->bytes.begin = bytes.begin;
    if (bytes.end > leak->bytes.end) leak->bytes.end = bytes.end;
    return history;
  }
  const History *store = history->event.effect == READS ? history->unlike : history;
  (void)VECTOR_PUSH(leaks, (Leak){history->origin, store->event, bytes});
  return history;
}

static void check_result(RunChecker *run, Area *area) {
  if (!area->is_result) return;
  Leaks leaks = {0};
  Range all = area->range.end ? area->range : (Range){0, UINTPTR_MAX / 2};
  shadow_update(&area->bytes, patch_of(all), find_leaks, &leaks);
  for (size_t i = 0; i < leaks.count; i++) {
    PtoError bytes = {""};
    global_describe(area, leaks.items[i].bytes, &bytes);
    report_undefined(run, leaks.items[i].origin, bytes.message, &leaks.items[i].store);
  }
  free(leaks.items);
}

void global_check_results(RunChecker *run) {
  for (size_t i = 0; run->has_undefined && i < run->areas.count; i++)
    check_result(run, run->areas.items[i].area);
  if (run->has_undefined) check_result(run, &run->elsewhere);
  run->has_undefined = false;
}
