#include "analysis/hazards.h"

enum {
  MOST_OPTIONS = 16, // of a choice, beyond which it stands for the whole of its space
  MOST_SEARCHED = 128,
};

typedef struct {
  const Place *place; // never a choice
  bool writes;
  int ledger;
} Touch;

typedef struct {
  const Step *step;
  const Place *place;
  size_t earlier; // in the same list; entry 0 ends every list
} Entry;

// The latest entries for one storage, or for all of a space in which some place may be anywhere.
typedef struct {
  int epoch;                    // stale unless it is the history's
  size_t latest[PIPE_COUNT][2]; // the reads, then the writes
} Ledger;

struct History {
  Arena *arena;
  VEC(Touch) * touches; // by step
  Ledger *ledgers;
  VEC(Entry) entries;
  int epoch;
};

static void add_touches(History *history, Places *places, const Step *step, const Access *access) {
  const Choice *choice = place_choice(access->place);
  const Place *const *options = choice ? choice->options.at : &access->place;
  size_t count = choice ? choice->options.len : 1;
  for (size_t i = 0; i < (count > MOST_OPTIONS ? 1 : count); i++) {
    const Place *place = options[i];
    if (count > MOST_OPTIONS) place = place_anywhere(places, place->storage->space);
    else if (choice) place = place_widened(places, place);
    VEC_PUSH(history->arena, &history->touches[step->index],
             (Touch){place, access_writes(access->kind), 0});
  }
}

History *history_create(const Flow *flow) {
  History *history = ARENA_NEW(flow->arena, History, 1);
  history->arena = flow->arena;
  history->touches = arena_alloc(flow->arena, flow->steps.len * sizeof *history->touches);
  FOR_EACH(step, flow->steps)
    FOR_EACH(access, (*step)->accesses)
      if ((*step)->kind == STEP_INSTR && access->kind)
        add_touches(history, flow->places, *step, access);
  for (size_t i = 0; i < flow->steps.len; i++)
    FOR_EACH(touch, history->touches[i]) {
      const Storage *storage = touch->place->storage;
      const Storage *anywhere = flow->places->anywhere[storage->space];
      touch->ledger = (anywhere ? anywhere : storage)->id;
    }
  history->ledgers = ARENA_NEW(flow->arena, Ledger, flow->places->storages.len);
  VEC_PUSH(flow->arena, &history->entries, (Entry){0});
  return history;
}

void history_clear(History *history) {
  history->epoch++;
  history->entries.len = 1;
}

void history_record(History *history, const Step *step) {
  FOR_EACH(touch, history->touches[step->index]) {
    Ledger *ledger = &history->ledgers[touch->ledger];
    if (ledger->epoch != history->epoch) *ledger = (Ledger){.epoch = history->epoch};
    size_t *latest = &ledger->latest[step->pipe][touch->writes];
    VEC_PUSH(history->arena, &history->entries, (Entry){step, touch->place, *latest});
    *latest = history->entries.len - 1;
  }
}

static bool on_one_core(const Step *a, const Step *b) {
  return a->core == b->core || a->core == KERNEL_ANY || b->core == KERNEL_ANY;
}

bool steps_conflict(const History *history, const Step *earlier, const Step *later, Apart apart) {
  FOR_EACH(a, history->touches[earlier->index])
    FOR_EACH(b, history->touches[later->index])
      if (a->ledger == b->ledger && (a->writes || b->writes) &&
          places_overlap(a->place, b->place, apart))
        return on_one_core(earlier, later);
  return false;
}

static const Step *search(const History *history, size_t at, const Place *place,
                          const HazardQuery *query) {
  for (int searched = 0; at; at = history->entries.at[at].earlier) {
    const Entry *entry = &history->entries.at[at];
    if (entry->step->index < query->since) break;
    if (!on_one_core(entry->step, query->step)) continue;
    if (searched++ == MOST_SEARCHED) return entry->step;
    if (places_overlap(entry->place, place, query->apart) &&
        !(query->is_ordered && query->is_ordered(entry->step, query->data)))
      return entry->step;
  }
  return NULL;
}

const Step *latest_hazard(const History *history, HazardQuery query) {
  const Step *latest = NULL;
  FOR_EACH(touch, history->touches[query.step->index]) {
    const Ledger *ledger = &history->ledgers[touch->ledger];
    for (int writes = 1; ledger->epoch == history->epoch && writes >= !touch->writes; writes--) {
      const Step *found = search(history, ledger->latest[query.pipe][writes], touch->place, &query);
      if (found) latest = found, query.since = found->index + 1;
    }
  }
  return latest;
}

int64_t hazard_period(const Flow *flow, const Step *loop) {
  int64_t period = 1;
  for (int i = loop->index; i <= loop->last; i++)
    FOR_EACH(access, flow->steps.at[i]->accesses)
      period = MAX(period, linear_period(&access->place->offset, loop->bodies.at[0]->depth));
  return period;
}

unsigned steady_spaces(const History *history, const Step *loop) {
  unsigned spaces = (1U << SPACE_GLOBAL) - 1;
  for (int i = loop->index; i <= loop->last; i++)
    FOR_EACH(touch, history->touches[i])
      if (!linear_comes_round(&touch->place->offset, loop->bodies.at[0]->depth,
                              loop->iterations.max))
        spaces &= ~(1U << touch->place->storage->space);
  return spaces;
}

unsigned contested_spaces(const History *history, const Step *a, const Step *b) {
  unsigned spaces = 0;
  FOR_EACH(x, history->touches[a->index])
    FOR_EACH(y, history->touches[b->index])
      if (x->ledger == y->ledger && (x->writes || y->writes))
        spaces |= 1U << x->place->storage->space;
  return spaces;
}

Apart iterations_apart(const Step *loop, int64_t iterations, int64_t most) {
  int64_t furthest =
      iterations < most ? iterations : MAX(iterations, bound_add(loop->iterations.max, -1));
  return (Apart){loop->bodies.at[0]->depth, {iterations, furthest}};
}
