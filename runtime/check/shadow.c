// Memory is cut into zones. In each, either all bytes have one history, or histories repeat as the
// columns of a matrix do.
#include "check/shadow.h"

// Zones are kept in leaves of about this many, so that few have to move for a new one.
enum { LEAF_ZONES = 256 };

// Fewer rows than this are not worth a pattern.
enum { FEWEST_ROWS = 3 };

// Columns, zones and leaves each reach from the end of the one before.
typedef struct {
  uintptr_t end;
  History *history;
} Column;

// It never changes. Its first column begins at every multiple of `pitch` from the shadow's base.
typedef struct {
  size_t uses, count, size;
  uintptr_t pitch;
  Column columns[];
} Pattern;

typedef struct Zone {
  uintptr_t end;
  History *history; // or else
  Pattern *pattern;
} Zone;

typedef struct Leaf {
  uintptr_t end;
  VECTOR(Zone) zones;
} Leaf;

// Gives a vector in the heap room for `wanted` items.
#define RESERVE(shadow, vector, wanted)                                                            \
  ((wanted) <= (vector)->capacity || grow((shadow)->past, (void *)&(vector)->items,                \
                                          &(vector)->capacity, wanted, sizeof *(vector)->items))

static bool grow(Past *past, void *items_address, size_t *capacity, size_t wanted, size_t size) {
  void *old, *new = heap_take(&past->heap, (wanted += wanted / 2) * size);
  if (!new) return past->exhausted = true, false;
  memcpy((void *)&old, items_address, sizeof old);
  if (old) memcpy(new, old, *capacity * size);
  heap_give(&past->heap, old, *capacity * size);
  memcpy(items_address, (void *)&new, sizeof new);
  *capacity = wanted;
  return true;
}

History *shadow_new_history(Shadow *shadow, const Event *event, History *earlier) {
  History *history = heap_take(&shadow->past->heap, sizeof *history);
  if (!history) return shadow->past->exhausted = true, NULL;
  history->uses = history->serial = 0;
  history->earlier = earlier;
  history->unlike = history->write = NULL;
  history->origin = NULL;
  history->event = *event;
  if (!earlier) return history;
  earlier->uses++;
  history->unlike = earlier->event.effect == event->effect ? earlier->unlike : earlier;
  history->write = earlier->write ? earlier->write : earlier;
  return history;
}

static void release(Shadow *shadow, History *history) {
  for (History *earlier; history && !--history->uses && history != &shadow->past->untouched;
       history = earlier) {
    earlier = history->earlier;
    heap_give(&shadow->past->heap, history, sizeof *history);
  }
}

static void release_pattern(Shadow *shadow, Pattern *pattern) {
  if (--pattern->uses) return;
  for (size_t i = 0; i < pattern->count; i++) release(shadow, pattern->columns[i].history);
  heap_give(&shadow->past->heap, pattern, pattern->size);
}

static void release_zones(Shadow *shadow, const Zone *zones, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (zones[i].pattern) release_pattern(shadow, zones[i].pattern);
    else release(shadow, zones[i].history);
}

void shadow_clear(Shadow *shadow) {
  for (size_t i = 0; i < shadow->leaves.count; i++) {
    const Leaf *leaf = &shadow->leaves.items[i];
    release_zones(shadow, leaf->zones.items, leaf->zones.count);
    heap_give(&shadow->past->heap, leaf->zones.items, leaf->zones.capacity * sizeof(Zone));
  }
  heap_give(&shadow->past->heap, shadow->leaves.items, shadow->leaves.capacity * sizeof(Leaf));
  *shadow = (Shadow){shadow->past, .base = shadow->base};
}

void past_clear(Past *past) {
  heap_clear(&past->heap);
  past->exhausted = false;
}

void past_destroy(Past *past) {
  heap_destroy(&past->heap);
  free(past->fresh.items);
}

// The place of the column, zone or leaf that holds `at`.
#define FIND(items, count, at) find(&(items)->end, sizeof *(items), count, at)

static size_t find(const uintptr_t *ends, size_t step, size_t count, uintptr_t at) {
  size_t first = 0;
  for (step /= sizeof *ends; count > 1; count -= count / 2)
    if (ends[(first + count / 2 - 1) * step] <= at) first += count / 2;
  return first;
}

// New zones.

static bool are_alike(const Pattern *a, const Pattern *b) {
  return a == b || (a && b && a->count == b->count &&
                    memcmp(a->columns, b->columns, a->count * sizeof(Column)) == 0);
}

static void emit(Shadow *shadow, Zone zone) {
  Past *past = shadow->past;
  Zone *zones = past->fresh.items;
  size_t count = past->fresh.count;
  if (count && zones[count - 1].history == zone.history &&
      are_alike(zones[count - 1].pattern, zone.pattern))
    zones[count - 1].end = zone.end;
  else if (!VECTOR_PUSH(&past->fresh, zone)) past->exhausted = true;
  else if (zone.pattern) zone.pattern->uses++;
  else zone.history->uses++;
}

static void add_column(Pattern *pattern, uintptr_t end, History *history) {
  Column *next = pattern->columns + pattern->count;
  if (end <= (pattern->count ? next[-1].end : 0)) return;
  if (pattern->count && next[-1].history == history) return (void)(next[-1].end = end);
  pattern->columns[pattern->count++] = (Column){end, history};
  history->uses++;
}

// The bytes of `range` in the columns from `left` to `right` or, with no pitch, all of them.
typedef struct {
  Shadow *shadow;
  Change *change;
  void *context;
  Range range;
  uintptr_t pitch, left, right;
} Update;

static uintptr_t least(uintptr_t a, uintptr_t b) { return a < b ? a : b; }
static uintptr_t most(uintptr_t a, uintptr_t b) { return a > b ? a : b; }

static uintptr_t row_of(const Update *u, uintptr_t address, uintptr_t pitch) {
  return address - (address - u->shadow->base) % pitch;
}

static History *change_run(const Update *u, History *old, uintptr_t begin, uintptr_t end) {
  return u->change(u->context, old, patch_of((Range){begin, end}));
}

// Changes a column of `part`, whose first and last `rows` may be cut short.
static History *change_column(const Update *u, History *old, Range part, Patch rows, Range column) {
  Patch whole = {rows.begin + column.begin, column.end - column.begin, rows.rows, rows.stride};
  if (whole.begin < part.begin) {
    if (whole.begin + whole.length > part.begin)
      change_run(u, old, part.begin, whole.begin + whole.length);
    whole.begin += whole.stride, whole.rows--;
  }
  uintptr_t last = whole.begin + (whole.rows - 1) * whole.stride;
  if (last + whole.length > part.end) {
    if (last < part.end) change_run(u, old, last, part.end);
    whole.rows--;
  }
  return u->change(u->context, old, whole);
}

// `part` is at least two rows long, so every column is whole in one.
static void update_columns(const Update *u, Range part, const Column *columns, size_t count) {
  uintptr_t pitch = columns[count - 1].end, first = row_of(u, part.begin, pitch), begin = 0;
  uintptr_t left = u->pitch ? u->left : 0, right = u->pitch ? u->right : pitch;
  Patch rows = {first, pitch, (part.end - first + pitch - 1) / pitch, pitch};
  size_t size = sizeof(Pattern) + (count + 2) * sizeof *columns;
  Pattern *new = heap_take(&u->shadow->past->heap, size);
  if (!new) return (void)(u->shadow->past->exhausted = true);
  *new = (Pattern){1, 0, size, pitch};
  for (const Column *column = columns; column < columns + count; begin = column++->end) {
    Range met = {most(begin, left), least(column->end, right)};
    if (met.begin < met.end) {
      add_column(new, met.begin, column->history);
      add_column(new, met.end, change_column(u, column->history, part, rows, met));
    }
    add_column(new, column->end, column->history);
  }
  emit(u->shadow, new->count > 1 ? (Zone){part.end, NULL, new}
                                 : (Zone){part.end, new->columns->history, NULL});
  release_pattern(u->shadow, new);
}

static void update_uniform(const Update *u, Range part, History *old) {
  if (!u->pitch)
    return emit(u->shadow, (Zone){part.end, change_run(u, old, part.begin, part.end), NULL});
  if (part.end - part.begin >= 2 * u->pitch)
    return update_columns(u, part, &(Column){u->pitch, old}, 1);
  for (uintptr_t row = row_of(u, part.begin, u->pitch); row < part.end; row += u->pitch) {
    Range met = {most(row + u->left, part.begin), least(row + u->right, part.end)};
    if (met.begin >= met.end) continue;
    if (met.begin > part.begin) emit(u->shadow, (Zone){met.begin, old, NULL});
    emit(u->shadow, (Zone){met.end, change_run(u, old, met.begin, met.end), NULL});
    part.begin = met.end;
  }
  if (part.begin < part.end) emit(u->shadow, (Zone){part.end, old, NULL});
}

// A pattern that does not fit the update is spelt out.
static void update_pattern(const Update *u, Range part, const Pattern *pattern) {
  uintptr_t pitch = pattern->pitch;
  if (part.end - part.begin >= 2 * pitch && (!u->pitch || u->pitch == pitch))
    return update_columns(u, part, pattern->columns, pattern->count);
  uintptr_t row = row_of(u, part.begin, pitch);
  for (size_t i = FIND(pattern->columns, pattern->count, part.begin - row);
       part.begin < part.end;) {
    uintptr_t end = least(row + pattern->columns[i].end, part.end);
    update_uniform(u, (Range){part.begin, end}, pattern->columns[i].history);
    part.begin = end;
    if (++i == pattern->count) i = 0, row += pitch;
  }
}

// Leaves.

// Puts the fresh zones in place of those from `first` up to `end`.
static void splice(Shadow *shadow, Leaf *leaf, size_t first, size_t end) {
  size_t added = shadow->past->fresh.count, count = leaf->zones.count - (end - first) + added;
  if (shadow->past->exhausted || !RESERVE(shadow, &leaf->zones, count))
    return release_zones(shadow, shadow->past->fresh.items, added);
  Zone *zones = leaf->zones.items;
  release_zones(shadow, zones + first, end - first);
  if (added != end - first)
    memmove(zones + first + added, zones + end, (leaf->zones.count - end) * sizeof *zones);
  memcpy(zones + first, shadow->past->fresh.items, added * sizeof *zones);
  leaf->zones.count = count;
}

// The zones on either side are taken along, so that they can be joined.
static void update_leaf(const Update *u, Leaf *leaf, Range range) {
  Shadow *shadow = u->shadow;
  Zone *zones = leaf->zones.items;
  size_t first = FIND(zones, leaf->zones.count, range.begin), at = first;
  uintptr_t begin = first ? zones[first - 1].end : leaf > shadow->leaves.items ? leaf[-1].end : 0;
  if (begin == range.begin && zones[at].end == range.end && !u->pitch && !zones[at].pattern) {
    History *old = zones[at].history; // as when a tile is used again
    (zones[at].history = change_run(u, old, range.begin, range.end))->uses++;
    return release(shadow, old);
  }
  shadow->past->fresh.count = 0;
  if (begin < range.begin) emit(shadow, (Zone){range.begin, zones[at].history, zones[at].pattern});
  else if (first) emit(shadow, zones[--first]);
  for (; range.begin < range.end; at += zones[at].end == range.begin) {
    Range part = {range.begin, least(zones[at].end, range.end)};
    if (zones[at].pattern) update_pattern(u, part, zones[at].pattern);
    else update_uniform(u, part, zones[at].history);
    range.begin = part.end;
  }
  if (at < leaf->zones.count) emit(shadow, zones[at++]);
  splice(shadow, leaf, first, at);
}

// Moves the last zones of a leaf to a new one.
static bool split_leaf(Shadow *shadow, size_t index) {
  Leaf tail = {.end = shadow->leaves.items[index].end};
  if (!RESERVE(shadow, &tail.zones, LEAF_ZONES) ||
      !RESERVE(shadow, &shadow->leaves, shadow->leaves.count + 1))
    return false;
  tail.zones.count = LEAF_ZONES, shadow->leaves.count++;
  Leaf *leaf = &shadow->leaves.items[index];
  memmove(leaf + 2, leaf + 1, (shadow->leaves.count - index - 2) * sizeof *leaf);
  leaf->zones.count -= LEAF_ZONES;
  memcpy(tail.zones.items, leaf->zones.items + leaf->zones.count, LEAF_ZONES * sizeof(Zone));
  leaf->end = leaf->zones.items[leaf->zones.count - 1].end;
  leaf[1] = tail;
  return true;
}

static void update(const Update *u) {
  Shadow *shadow = u->shadow;
  for (Range rest = u->range; rest.begin < rest.end && !shadow->past->exhausted;) {
    size_t index = FIND(shadow->leaves.items, shadow->leaves.count, rest.begin);
    Range part = {rest.begin, least(shadow->leaves.items[index].end, rest.end)};
    update_leaf(u, &shadow->leaves.items[index], part);
    while (shadow->leaves.items[index].zones.count >= 2 * (size_t)LEAF_ZONES &&
           split_leaf(shadow, index)) {
    }
    rest.begin = part.end;
  }
}

// In a tensor, zones end where rows do, so that tiles side by side share theirs.
static void update_rows(Update *u, uintptr_t row, uintptr_t rows, uintptr_t left, uintptr_t right) {
  uintptr_t last = row + (rows - 1) * u->pitch;
  u->left = left, u->right = right;
  u->range = u->shadow->base ? (Range){row, last + u->pitch} : (Range){row + left, last + right};
  update(u);
}

static bool start(Shadow *shadow) {
  Leaf leaf = {.end = UINTPTR_MAX};
  if (!RESERVE(shadow, &leaf.zones, 3) || !RESERVE(shadow, &shadow->leaves, 1)) return false;
  leaf.zones.items[leaf.zones.count++] = (Zone){UINTPTR_MAX, &shadow->past->untouched, NULL};
  shadow->leaves.items[shadow->leaves.count++] = leaf;
  return true;
}

void shadow_update(Shadow *shadow, Patch patch, Change *change, void *context) {
  if (!shadow->leaves.count && !start(shadow)) return;
  Update u = {shadow, change, .context = context};
  if (patch.rows < FEWEST_ROWS || patch.length >= patch.stride) {
    for (; patch.rows--; patch.begin += patch.stride) {
      u.range = (Range){patch.begin, patch.begin + patch.length};
      update(&u);
    }
    return;
  }
  u.pitch = patch.stride;
  uintptr_t row = row_of(&u, patch.begin, u.pitch), right = patch.begin - row + patch.length;
  update_rows(&u, row, patch.rows, patch.begin - row, least(right, u.pitch));
  if (right > u.pitch) update_rows(&u, row + u.pitch, patch.rows, 0, right - u.pitch);
}
