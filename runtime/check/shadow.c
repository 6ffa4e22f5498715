#include "check/shadow.h"

#include <stdlib.h>

// Small enough that moving a page's segments is cheap, large enough that a tile has few pages.
enum { PAGE_BYTES = 1 << 14 };

// Reaches from the end of the one before.
typedef struct {
  uint32_t end;
  History *history;
} Segment;

typedef struct Page {
  uintptr_t base;
  uint32_t count, capacity;
  Segment segments[];
} Page;

History *shadow_new_history(Shadow *shadow) {
  History *history = shadow->spare;
  if (history) shadow->spare = history->next;
  else history = malloc(sizeof *history);
  if (history) history->uses = 0;
  else shadow->exhausted = true;
  return history;
}

static void release(Shadow *shadow, History *history) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow the memmove in split
  if (--history->uses || history == &shadow->untouched) return;
  history->next = shadow->spare;
  shadow->spare = history;
}

static void page_clear(Shadow *shadow, Page *page) {
  for (uint32_t i = 0; i < page->count; i++) release(shadow, page->segments[i].history);
  page->segments[0] = (Segment){PAGE_BYTES, &shadow->untouched};
  page->count = 1;
}

void shadow_clear(Shadow *shadow) {
  for (size_t i = 0; i < shadow->capacity; i++)
    if (shadow->pages[i]) page_clear(shadow, shadow->pages[i]);
  shadow->exhausted = false;
}

void shadow_destroy(Shadow *shadow) {
  shadow_clear(shadow);
  for (size_t i = 0; i < shadow->capacity; i++) free(shadow->pages[i]);
  free((void *)shadow->pages);
  for (History *next; shadow->spare; shadow->spare = next) {
    next = shadow->spare->next;
    free(shadow->spare);
  }
}

static Page **find_slot(Page **pages, size_t capacity, uintptr_t base) {
  for (uint64_t i = base / PAGE_BYTES * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
    Page **slot = &pages[i & (capacity - 1)];
    if (!*slot || (*slot)->base == base) return slot;
  }
}

static bool grow_table(Shadow *shadow) {
  size_t capacity = shadow->capacity ? 2 * shadow->capacity : 32;
  Page **pages = (Page **)calloc(capacity, sizeof *pages);
  if (!pages) return false;
  for (size_t i = 0; i < shadow->capacity; i++)
    if (shadow->pages[i]) *find_slot(pages, capacity, shadow->pages[i]->base) = shadow->pages[i];
  free((void *)shadow->pages);
  shadow->pages = pages;
  shadow->capacity = capacity;
  return true;
}

// The page, with room for the two segments that an update may add.
static Page *open_page(Shadow *shadow, uintptr_t base) {
  if (2 * shadow->page_count >= shadow->capacity && !grow_table(shadow)) return NULL;
  Page **slot = find_slot(shadow->pages, shadow->capacity, base), *page = *slot;
  if (page && page->count + 2 <= page->capacity) return page;
  uint32_t capacity = page ? 4 * page->capacity : 8;
  bool is_new = !page;
  if (!(page = realloc(*slot, sizeof *page + capacity * sizeof(Segment)))) return NULL;
  if (is_new) {
    *page = (Page){.base = base, .count = 1};
    page->segments[0] = (Segment){PAGE_BYTES, &shadow->untouched};
    shadow->page_count++;
  }
  page->capacity = capacity;
  return *slot = page;
}

// The segment that holds a byte.
static Segment *find_segment(Page *page, uint32_t offset) {
  Segment *first = page->segments;
  for (uint32_t count = page->count; count > 1; count -= count / 2)
    if (first[count / 2 - 1].end <= offset) first += count / 2;
  return first;
}

// Ends a segment at `offset`, and makes the rest of it the next.
static void split(Page *page, Segment *segment, uint32_t offset) {
  memmove(segment + 1, segment,
          (size_t)(page->segments + page->count++ - segment) * sizeof *segment);
  segment->end = offset;
  segment->history->uses++;
}

static void update_page(Shadow *shadow, Page *page, uint32_t begin, uint32_t end, Change *change,
                        void *context) {
  Segment *from = find_segment(page, begin);
  if (begin > (from > page->segments ? from[-1].end : 0)) split(page, from++, begin);
  Segment *to = from;
  for (; begin < end; from++) {
    if (from->end > end) split(page, from, end);
    History *old = from->history;
    History *new = change(context, old, (Range){page->base + begin, page->base + from->end});
    begin = from->end;
    if (to > page->segments && to[-1].history == new) {
      to[-1].end = begin;
    } else {
      *to++ = (Segment){begin, new};
      new->uses++;
    }
    release(shadow, old);
  }
  if (to == from) return;
  memmove(to, from, (size_t)(page->segments + page->count - from) * sizeof *to);
  page->count -= (uint32_t)(from - to);
}

void shadow_update(Shadow *shadow, Range range, Change *change, void *context) {
  for (uintptr_t base = range.begin - range.begin % PAGE_BYTES; base < range.end;
       base += PAGE_BYTES) {
    Page *page = open_page(shadow, base);
    uintptr_t begin = range.begin > base ? range.begin - base : 0;
    uintptr_t end = range.end - base < PAGE_BYTES ? range.end - base : PAGE_BYTES;
    if (page) update_page(shadow, page, (uint32_t)begin, (uint32_t)end, change, context);
    else shadow->exhausted = true;
  }
}
