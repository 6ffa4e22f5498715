#include "check/checker.h"

// How far down a history an access looks for others that it can stand in for.
enum { PRUNING_DEPTH = 4 };

void visit_init(Visit *visit, Checker *checker, const char *name, PtoSite site, PtoPipe pipe,
                Effect effect) {
  const uint32_t *meetings = checker->known[pipe].meetings;
  memset(visit, 0, offsetof(Visit, troubles));
  visit->undefined.bytes.end = 0;
  visit->run = checker->run;
  visit->checker = checker;
  visit->shadow = &checker->tiles;
  visit->event = (Event){.name = name,
                         .site = site,
                         .task = checker->place.task,
                         .tick = checker->issued[pipe],
                         .block = checker->place.block,
                         .meetings = {meetings[0], meetings[1], meetings[2]},
                         .core = (uint8_t)checker->number,
                         .pipe = (uint8_t)pipe,
                         .effect = (uint8_t)effect};
  visit->in_own_order =
      pipe == PTO_PIPE_S || (pipe == PTO_PIPE_V && checker->chip->vector_in_order);
}

// Order.

bool visit_is_foreign(const Visit *visit, const Event *other) {
  const Event *event = &visit->event;
  return other->task != event->task || other->block != event->block || other->core != event->core;
}

static bool is_same_step(const Visit *visit, const Event *other) {
  return other->tick == visit->event.tick && other->pipe == visit->event.pipe &&
         !visit_is_foreign(visit, other);
}

static bool follows_task(const Visit *visit, const Event *earlier) {
  const Event *event = &visit->event;
  Graph *graph = &visit->run->graph;
  if (earlier->core == ORCHESTRATION) return earlier->task <= event->task;
  if (event->core != ORCHESTRATION) return graph_follows(graph, event->task, earlier->task);
  return graph->awaited && graph_follows(graph, graph->awaited - 1, earlier->task);
}

bool visit_follows(const Visit *visit, const Event *earlier) {
  const Event *event = &visit->event;
  const Checker *checker = visit->checker;
  if (earlier->task != event->task || earlier->core == ORCHESTRATION ||
      event->core == ORCHESTRATION)
    return visit->in_one_task || follows_task(visit, earlier) || (checker && checker->task->polls);
  if (!checker) return true;
  bool same_block = earlier->block == event->block;
  if (same_block && checker->known[event->pipe].done[earlier->core][earlier->pipe] >= earlier->tick)
    return true;
  if (same_block && earlier->core == event->core)
    return checker->sequential || visit->in_any_order ||
           (earlier->has_unit_flag && event->has_unit_flag) ||
           (earlier->pipe == event->pipe &&
            (visit->in_own_order || earlier->is_wait || earlier->tick == event->tick));
  int kind = earlier->core == CUBE_CORE ? MEET_CUBES : MEET_VECTORS;
  return event->meetings[kind] > earlier->meetings[kind] ||
         event->meetings[MEET_ALL] > earlier->meetings[MEET_ALL] || checker->task->polls;
}

// A poll that meets another core's write is no race: that is how cores wait in memory.
static bool races_with(const Visit *visit, const Event *other) {
  if (other->effect == UNTOUCHED || visit_follows(visit, other)) return false;
  if (!(other->is_poll || visit->event.is_poll) || !visit_is_foreign(visit, other)) return true;
  if (visit->event.is_poll) visit->checker->task->polls = true;
  return false;
}

// Troubles.

static void widen(Range *range, Patch part) {
  Range more = patch_range(part);
  if (more.begin < range->begin) range->begin = more.begin;
  if (more.end > range->end) range->end = more.end;
}

static void note_trouble(Visit *visit, Problem problem, const Event *other, Patch part) {
  for (Trouble *known = visit->troubles; known < visit->troubles + visit->trouble_count; known++)
    if (known->problem == problem && known->other.name == other->name &&
        known->other.site.file == other->site.file && known->other.site.line == other->site.line)
      return widen(&known->bytes, part);
  if (visit->trouble_count < MAX_TROUBLES)
    visit->troubles[visit->trouble_count++] = (Trouble){problem, *other, patch_range(part)};
}

// Reads need no order among themselves, nor do atomic additions. One that follows any of the cores
// that have stored the same value needs none with the rest.
static void look_for_races(Visit *visit, const History *history, Patch part) {
  Effect effect = visit->event.effect;
  while (history) {
    const Event *other = &history->event;
    if (effect < WRITES && other->effect == effect) {
      history = history->unlike;
    } else if (effect == READS && other->effect == REPEATS) {
      if (!races_with(visit, other)) return;
      history = history->earlier;
    } else {
      if (races_with(visit, other)) note_trouble(visit, UNORDERED, other, part);
      history = history->earlier;
    }
  }
}

// A store by another core, or by this one's own pipe, that this one has no order with.
static const Event *find_rival(const Visit *visit, const History *history) {
  while (history && history->event.effect < REPEATS) history = history->unlike;
  for (; history; history = history->earlier) {
    const Event *other = &history->event;
    if (other->effect >= REPEATS &&
        (other->pipe == visit->event.pipe || visit_is_foreign(visit, other)) &&
        races_with(visit, other))
      return other;
  }
  return NULL;
}

// Undefined bytes.

static bool holds_only(Patch patch, char byte) {
  for (uintptr_t row = 0; row < patch.rows; row++) {
    const char *bytes = patch_row(patch, row);
    if (*bytes != byte || memcmp(bytes, bytes + 1, patch.length - 1) != 0) return false;
  }
  return true;
}

// Where code that the checker cannot see may have written, the bytes must still be as they began.
static bool is_unwritten(const Visit *visit, Patch part) {
  if (visit->area)
    return visit->area->starts_undefined &&
           (!visit->run->poisons || holds_only(part, (char)POISON));
  bool is_unseen = visit->tile && (visit->tile->type->automatic || !visit->checker->core);
  return !is_unseen || holds_only(part, 0);
}

static void add_stain(const Visit *visit, Patch part, uint8_t bits, const Finding *origin) {
  Checker *checker = visit->checker;
  if (!VECTOR_PUSH(&checker->stains, (Stain){part, bits, visit->access, origin}))
    visit->shadow->past->exhausted = true;
}

static void note_undefined(Visit *visit, Problem problem, const Event *write, Patch part) {
  Trouble *first = &visit->undefined;
  if (!first->bytes.end) *first = (Trouble){problem, *write, patch_range(part)};
  else if (first->problem == problem && first->other.name == write->name)
    widen(&first->bytes, part);
  add_stain(visit, part, UINT8_MAX, NULL);
}

// The chip keeps the order of two accesses that name the same register, which is their digest.
static bool lacks_barrier(const Visit *visit, const Event *write) {
  return visit->needs_barrier && write->pipe == PTO_PIPE_V && write->tick > visit->barrier &&
         write->tick != visit->event.tick && write->digest != visit->event.digest &&
         !visit_is_foreign(visit, write);
}

static void look_at_values(Visit *visit, const History *history, Patch part) {
  const Event *write = history_write(history);
  if (write->effect == FREES) return note_trouble(visit, FREED, write, part);
  if (visit->is_copy) return;
  if (lacks_barrier(visit, write)) return note_undefined(visit, NO_BARRIER, write, part);
  if (history->origin && visit->needs_value)
    return report_undefined(visit->run, history->origin, "a scalar", &visit->event);
  if (history->origin) return add_stain(visit, part, history->undefined_bits, history->origin);
  if (write->effect != SPOILS && (write->effect != UNTOUCHED || !is_unwritten(visit, part))) return;
  if (visit->needs_value) note_trouble(visit, UNDEFINED, write, part);
  else note_undefined(visit, UNDEFINED, write, part);
}

static History *expect_padding(void *visit, History *history, Patch part) {
  const Event *write = history_write(history);
  if (write->effect == WRITES && !history->origin) note_undefined(visit, INVALID, write, part);
  return history;
}

static void expect_padding_in(void *visit, Patch patch) {
  shadow_update(((Visit *)visit)->shadow, patch, expect_padding, visit);
}

void visit_padding(Visit *visit, const PtoView *view) {
  view_patches(view, expect_padding_in, visit);
}

// Recording.

// Whatever comes after the new access also comes after these, so they are left out.
static History *without_superseded(const Visit *visit, Effect effect, History *history, int depth) {
  for (; history->event.effect == effect; history = history->earlier) {
    const Event *other = &history->event;
    bool same_pipe = other->pipe == visit->event.pipe && !visit_is_foreign(visit, other);
    bool is_cheap = depth == PRUNING_DEPTH || other->task == visit->event.task;
    if (same_pipe || (effect != REPEATS && is_cheap && visit_follows(visit, other))) continue;
    History *rest = depth ? without_superseded(visit, effect, history->earlier, depth - 1) : NULL;
    History *copy =
        rest && rest != history->earlier ? shadow_new_history(visit->shadow, other, rest) : NULL;
    return copy ? copy : history;
  }
  return history;
}

static History *record(Visit *visit, History *old, Effect effect) {
  if (effect >= WRITES) {
    if (!visit->written) visit->written = shadow_new_history(visit->shadow, &visit->event, NULL);
    return visit->written;
  }
  Event event = visit->event;
  event.effect = (uint8_t)effect;
  History *new = shadow_new_history(visit->shadow, &event,
                                    without_superseded(visit, effect, old, PRUNING_DEPTH));
  if (new) new->origin = old->origin, new->undefined_bits = old->undefined_bits;
  return new;
}

static History *apply(void *context, History *old, Patch part) {
  Visit *visit = context;
  Effect effect = visit->event.effect;
  const Event *write = history_write(old);
  if (write->effect == SPOILS && effect != SPOILS && is_same_step(visit, write))
    note_trouble(visit, ON_SCRATCH, write, part);
  else if (effect < WRITES) look_at_values(visit, old, part);
  else if (old->event.effect != READS && lacks_barrier(visit, write)) // a load between orders them
    note_trouble(visit, NO_BARRIER, write, part);

  bool is_known = old->serial == visit->shadow->past->serial;
  if (is_known && !visit->trouble_count) return old->next;
  const Event *rival =
      effect == WRITES && (visit->area || visit->receiver) ? find_rival(visit, old) : NULL;
  if (rival && visit->outcome == NOT_YET_KNOWN) {
    if (!VECTOR_PUSH(&visit->checker->contests,
                     (Contest){part, visit->event, visit->tile, visit->receiver}))
      visit->shadow->past->exhausted = true;
    return old;
  }
  if (rival && (visit->outcome == KEEPS || (rival->digest && rival->digest == visit->event.digest)))
    effect = REPEATS;
  else if (rival) note_trouble(visit, UNORDERED, rival, part);
  else look_for_races(visit, old, part);
  if (is_known) return old->next;

  History *new = record(visit, old, effect);
  if (!new) return old;
  old->serial = new->serial = visit->shadow->past->serial;
  return old->next = new->next = new;
}

static void apply_to(void *visit, Patch patch) {
  shadow_update(((Visit *)visit)->shadow, patch, apply, visit);
}

static void give_origin(const Visit *visit) {
  const Finding *origin = report_origin(visit);
  Stain *stains = visit->checker->stains.items;
  for (size_t i = visit->checker->stains.count; i-- > 0 && stains[i].access == visit->access;)
    if (!stains[i].origin) stains[i].origin = origin;
}

static void conclude(const Visit *visit) {
  for (int i = 0; i < visit->trouble_count; i++) report_trouble(visit, &visit->troubles[i]);
  if (visit->undefined.bytes.end) give_origin(visit);
  if (visit->shadow->past->exhausted) visit->run->findings.exhausted = true;
}

void visit_view(Visit *visit, const PtoView *view) {
  visit->shadow->past->serial++;
  view_patches(view, apply_to, visit);
  conclude(visit);
}

void visit_patch(Visit *visit, Patch patch) {
  visit->shadow->past->serial++;
  apply_to(visit, patch);
  conclude(visit);
}
