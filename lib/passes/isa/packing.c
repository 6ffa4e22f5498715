#include "passes/isa/packing.h"
#include <stdlib.h>

#define UNPLACED (-1)
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef VEC(Item *) ItemList;

// The items in order of birth, as an implicit binary tree that finds an item's contemporaries.
typedef struct {
  Arena *arena;
  ItemList by_birth;
  int *latest; // the last death in the subtree of which each is the root
  ItemList found;
} Packer;

// Ties go to the earlier item, so that the result does not depend on qsort.
static int by_birth(const void *x, const void *y) {
  const Item *a = *(Item *const *)x, *b = *(Item *const *)y;
  return a->first != b->first ? ORDER(a->first, b->first) : ORDER(a, b);
}

static int by_size(const void *x, const void *y) {
  const Item *a = *(Item *const *)x, *b = *(Item *const *)y;
  return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : by_birth(x, y);
}

static int by_death(const void *x, const void *y) {
  return ORDER((*(Item *const *)x)->last, (*(Item *const *)y)->last);
}

static int by_address(const void *x, const void *y) {
  return ORDER((*(Item *const *)x)->address, (*(Item *const *)y)->address);
}

static void sort(ItemList list, int (*order)(const void *, const void *)) {
  if (list.len) qsort((void *)list.at, list.len, sizeof *list.at, order);
}

static ItemList sorted(Arena *arena, Items items, int (*order)(const void *, const void *)) {
  ItemList list = {ARENA_NEW(arena, Item *, items.len), items.len, items.len};
  for (size_t i = 0; i < items.len; i++) list.at[i] = &items.at[i];
  sort(list, order);
  return list;
}

static int index_subtree(Packer *packer, size_t begin, size_t end) {
  if (begin == end) return -1;
  size_t root = begin + (end - begin) / 2;
  int left = index_subtree(packer, begin, root), right = index_subtree(packer, root + 1, end);
  return packer->latest[root] = MAX(MAX(left, right), packer->by_birth.at[root]->last);
}

static Packer packer_for(Arena *arena, Items items) {
  Packer packer = {arena, sorted(arena, items, by_birth), ARENA_NEW(arena, int, items.len), {0}};
  index_subtree(&packer, 0, items.len);
  return packer;
}

// Gathers the placed items that are live with `item` and reach above `floor`.
static void find_obstacles(Packer *packer, const Item *item, int64_t floor, size_t begin,
                           size_t end) {
  size_t root = begin + (end - begin) / 2;
  if (begin == end || packer->latest[root] < item->first) return;
  find_obstacles(packer, item, floor, begin, root);
  Item *other = packer->by_birth.at[root];
  if (other->first > item->last) return;
  if (other->last >= item->first && other->address != UNPLACED &&
      other->address + other->bytes > floor)
    VEC_PUSH(packer->arena, &packer->found, other);
  find_obstacles(packer, item, floor, root + 1, end);
}

// The lowest address from `floor` up that is free for all of the item's life.
static int64_t first_fit(Packer *packer, const Item *item, int64_t floor) {
  packer->found.len = 0;
  find_obstacles(packer, item, floor, 0, packer->by_birth.len);
  sort(packer->found, by_address);
  FOR_EACH(other, packer->found) {
    if ((*other)->address >= floor + item->bytes) break;
    floor = MAX(floor, (*other)->address + (*other)->bytes);
  }
  return floor;
}

static void unplace(ItemList list) {
  FOR_EACH(item, list)
    if (!(*item)->fixed) (*item)->address = UNPLACED;
}

// Places the items in the given order, each as low as it goes, and returns the top. In `layers`,
// each run of one size starts above all before it, which makes that run's packing optimal.
static int64_t place_low(Packer *packer, ItemList order, int64_t floor, bool layers) {
  unplace(order);
  int64_t top = floor, size = 0;
  FOR_EACH(each, order)
    if ((*each)->fixed) top = MAX(top, (*each)->address + (*each)->bytes);
  FOR_EACH(each, order) {
    Item *item = *each;
    if (item->fixed) continue;
    if (layers && item->bytes != size) floor = top, size = item->bytes;
    item->address = first_fit(packer, item, floor);
    top = MAX(top, item->address + item->bytes);
  }
  return top;
}

int64_t pack_peak(Arena *arena, Items items, int *out_time) {
  ItemList births = sorted(arena, items, by_birth), deaths = sorted(arena, items, by_death);
  int64_t live = 0, peak = 0;
  size_t dead = 0;
  FOR_EACH(item, births) {
    while (deaths.at[dead]->last < (*item)->first) live -= deaths.at[dead++]->bytes;
    live += (*item)->bytes;
    if (live > peak) peak = live, *out_time = (*item)->first;
  }
  return peak;
}

bool pack_tightly(Arena *arena, Items items, int64_t capacity) {
  int time;
  int64_t least = pack_peak(arena, items, &time), best_top = INT64_MAX;
  if (least > capacity) return false;
  Packer packer = packer_for(arena, items);
  ItemList largest_first = sorted(arena, items, by_size);
  const struct Way {
    ItemList order;
    bool layers;
  } ways[] = {{largest_first, false}, {packer.by_birth, false}, {largest_first, true}};
  const struct Way *best = ways;
  for (const struct Way *way = ways; way < ways + COUNT(ways); way++) {
    int64_t top = place_low(&packer, way->order, 0, way->layers);
    if (top == least) return true;
    if (top < best_top) best = way, best_top = top;
  }
  return place_low(&packer, best->order, 0, best->layers) <= capacity;
}

// Places items one after another round and round [floor, ceiling).
static bool place_in_turn(Packer *packer, ItemList order, int64_t floor, int64_t ceiling) {
  unplace(order);
  int64_t next = floor;
  FOR_EACH(each, order) {
    Item *item = *each;
    int64_t address = first_fit(packer, item, next);
    if (address + item->bytes > ceiling) address = first_fit(packer, item, floor);
    if (address + item->bytes > ceiling) return false;
    item->address = address;
    next = address + item->bytes;
  }
  return true;
}

// Each group gets a stretch of its own: the least that it needs, and a share of what is left.
static bool place_groups_apart(Packer *packer, int64_t capacity, int64_t alignment) {
  struct {
    ItemList items;
    int64_t bytes, most; // of its stretch; and what would be enough to reuse nothing
  } groups[PACK_GROUPS] = {0};
  int64_t floor = 0;
  FOR_EACH(each, packer->by_birth) {
    Item *item = *each;
    if (item->fixed) continue;
    VEC_PUSH(packer->arena, &groups[item->group].items, item);
    groups[item->group].most += item->bytes;
  }
  int64_t spare = capacity, least[PACK_GROUPS];
  for (int g = 0; g < PACK_GROUPS; g++) {
    unplace(packer->by_birth);
    spare -= groups[g].bytes = least[g] = place_low(packer, groups[g].items, 0, false);
  }
  if (spare < 0) return false;
  // Each round lets every group that can use it hold its live items once more.
  for (bool grown = true; grown;) {
    grown = false;
    for (int g = 0; g < PACK_GROUPS; g++) {
      int64_t more = MIN(MIN(least[g], groups[g].most - groups[g].bytes), spare);
      if (more < alignment) continue;
      groups[g].bytes += more, spare -= more, grown = true;
    }
  }
  unplace(packer->by_birth);
  for (int g = 0; g < PACK_GROUPS; floor += groups[g++].bytes) {
    int64_t ceiling = floor + groups[g].bytes;
    if (!place_in_turn(packer, groups[g].items, floor, ceiling) &&
        place_low(packer, groups[g].items, floor, false) > ceiling)
      return false;
  }
  return true;
}

bool pack_spread(Arena *arena, Items items, int64_t capacity, int64_t alignment) {
  int time;
  if (pack_peak(arena, items, &time) > capacity) return false;
  Packer packer = packer_for(arena, items);
  ItemList movable = {0};
  int64_t total = 0;
  FOR_EACH(item, packer.by_birth) {
    total += (*item)->bytes;
    if (!(*item)->fixed) VEC_PUSH(arena, &movable, *item);
  }
  if (total > capacity && place_groups_apart(&packer, capacity, alignment)) return true;
  return place_in_turn(&packer, movable, 0, capacity);
}
