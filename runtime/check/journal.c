#include "check/journal.h"

#include "task/support.h"
#include "tile/fabric.h"

#include <pthread.h>
#include <stdio.h>

// Writing

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Entry) entries;

void journal_clear(void) { entries.count = 0; }

const void *journal_contents(uint64_t *out_size) {
  *out_size = entries.count * sizeof(Entry);
  return entries.items;
}

typedef struct {
  Entry entry; // takes in runs for as long as they are evenly spaced
  bool failed;
} Writer;

static void add_run(void *context, Range run) {
  Writer *w = context;
  Entry *e = &w->entry;
  uint64_t offset = fabric_locate(run.begin).offset, length = run.end - run.begin;
  if (e->count == 1 && offset > e->offset) e->step = offset - e->offset;
  if (e->count && length == e->length && offset == e->offset + e->count * e->step) {
    e->count++;
    return;
  }
  if (e->count) w->failed |= !VECTOR_PUSH(&entries, *e);
  e->offset = offset, e->step = e->length = length, e->count = 1;
}

bool journal_add(EntryKind kind, const char *name, PtoSite site, const PtoView *view) {
  Range range;
  if (pto_fabric.self.count < 2 || pto_view_empty(view) || !view_range(view, &range)) return true;
  Spot spot = fabric_locate(range.begin);
  if (spot.rank < 0 || spot.rank >= pto_fabric.self.count) return true;
  Writer w = {.entry = {(uint8_t)kind, (uint8_t)spot.rank, .line = site.line}};
  size_t length = strlen(site.file), room = sizeof w.entry.file - 1;
  (void)snprintf(w.entry.name, sizeof w.entry.name, "%s", name);
  (void)snprintf(w.entry.file, sizeof w.entry.file, "%s%s", length > room ? "..." : "",
                 site.file + (length > room ? length - room + 3 : 0));
  pthread_mutex_lock(&lock);
  if (kind < ENTRY_SIGNAL) {
    view_runs(view, add_run, &w);
  } else {
    w.entry.ticket = fabric_tickets(spot.rank, kind == ENTRY_SIGNAL);
    add_run(&w, range);
  }
  bool added = !w.failed && VECTOR_PUSH(&entries, w.entry);
  pthread_mutex_unlock(&lock);
  return added;
}

// Comparing. The journals are replayed in an order that the tickets allow, with vector clocks.

typedef struct {
  uint32_t known[PTO_MAX_RANKS]; // how many of each rank's entries come before
} RankClock;

typedef struct {
  const Entry *signal; // the first to these bytes
  RankClock clock;     // of all that have been replayed
} Cell;

typedef struct {
  const Journal *journal;
  RankClock clock; // its own place is that of the next entry
  // Of the signals to its window.
  int64_t next_ticket;
  VECTOR(Cell) cells;
} Replay;

static void join(RankClock *clock, const RankClock *other) {
  for (int r = 0; r < PTO_MAX_RANKS; r++)
    if (other->known[r] > clock->known[r]) clock->known[r] = other->known[r];
}

static uint64_t end_of(const Entry *e) { return e->offset + (e->count - 1) * e->step + e->length; }

static bool find_common(const Entry *a, const Entry *b, Range *out_bytes) {
  if (a->owner != b->owner || a->offset >= end_of(b) || b->offset >= end_of(a)) return false;
  for (uint64_t i = 0, begin = a->offset; i < a->count; i++, begin += a->step) {
    uint64_t first_end = b->offset + b->length;
    uint64_t j = begin < first_end ? 0 : (begin - first_end) / b->step + 1; // ends after `begin`
    uint64_t other = b->offset + j * b->step;
    if (j >= b->count || other >= begin + a->length) continue;
    *out_bytes =
        (Range){(uintptr_t)pto_max((int64_t)begin, (int64_t)other),
                (uintptr_t)pto_min((int64_t)(begin + a->length), (int64_t)(other + b->length))};
    return true;
  }
  return false;
}

static bool check_access(const Replay *replays, int count, int rank, const Entry *e,
                         PtoError *error) {
  static const char *const verbs[] = {"reads", "adds to", "writes"};
  for (int r = 0; r < count; r++) {
    for (size_t i = replays[rank].clock.known[r]; i < replays[r].clock.known[r]; i++) {
      const Entry *other = &replays[r].journal->entries[i];
      Range bytes;
      if (other->kind >= ENTRY_SIGNAL || (other->kind == e->kind && e->kind != ENTRY_WRITE) ||
          !find_common(e, other, &bytes))
        continue;
      return pto_fail(error,
                      "rank %d: %s:%d: %s: %s bytes %" PRIuPTR " to %" PRIuPTR " of rank %d's "
                      "window, which rank %d's %s (%s:%d) %s, and nothing orders the two. Notify "
                      "after one, and wait for that before the other",
                      rank, e->file, e->line, e->name, verbs[e->kind], bytes.begin, bytes.end,
                      e->owner, r, other->name, other->file, other->line, verbs[other->kind]);
    }
  }
  return true;
}

static bool replay_signal(Replay *owner, const Entry *e, const RankClock *clock) {
  owner->next_ticket++;
  for (Cell *cell = owner->cells.items; cell < owner->cells.items + owner->cells.count; cell++) {
    if (cell->signal->offset != e->offset || cell->signal->length != e->length) continue;
    join(&cell->clock, clock);
    return true;
  }
  return VECTOR_PUSH(&owner->cells, (Cell){e, *clock});
}

// As far as the signals that have been replayed allow.
static bool advance(Replay *replays, int count, int rank, bool *out_moved, PtoError *error) {
  Replay *self = &replays[rank];
  for (uint32_t *at = &self->clock.known[rank]; *at < self->journal->count; ++*at) {
    const Entry *e = &self->journal->entries[*at];
    Replay *owner = &replays[e->owner];
    if (e->kind >= ENTRY_SIGNAL && e->ticket > owner->next_ticket) break;
    *out_moved = true;
    if (e->kind < ENTRY_SIGNAL && !check_access(replays, count, rank, e, error)) return false;
    if (e->kind == ENTRY_SIGNAL && !replay_signal(owner, e, &self->clock))
      return pto_fail(error, "no memory for the checker");
    for (size_t i = 0; e->kind == ENTRY_WATCH && i < owner->cells.count; i++)
      if (find_common(e, owner->cells.items[i].signal, &(Range){0}))
        join(&self->clock, &owner->cells.items[i].clock);
  }
  return true;
}

bool journals_compare(const Journal *journals, int count, PtoError *error) {
  Replay replays[PTO_MAX_RANKS];
  for (int r = 0; r < count; r++) replays[r] = (Replay){&journals[r], .next_ticket = INT32_MAX};
  for (int r = 0; r < count; r++) { // earlier runs may have taken tickets
    for (const Entry *e = journals[r].entries; e < journals[r].entries + journals[r].count; e++)
      if (e->kind == ENTRY_SIGNAL)
        replays[e->owner].next_ticket = pto_min(replays[e->owner].next_ticket, e->ticket);
  }
  bool ok = true;
  for (bool moved = true; ok && moved;) {
    moved = false;
    for (int r = 0; ok && r < count; r++) ok = advance(replays, count, r, &moved, error);
  }
  for (int r = 0; r < count; r++) free(replays[r].cells.items);
  return ok;
}
