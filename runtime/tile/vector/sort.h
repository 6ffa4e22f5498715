// Sorting and selection. Keys first become i32 whose greatest is wanted first. If only a few are
// wanted, a bound on them leaves few candidates. What remains is sorted by counting the keys that
// precede each, or if there are many, a byte at a time.
#include "tile/vector/arithmetic.h"

enum {
  MOST_COUNTED = 12 * LANES, // keys, beyond which a radix sort is quicker
  GROUPS_FOR_EACH = 2,       // wanted key; about 1.4 candidates then remain for each
};

// Both arrays have room for a vector more.
typedef struct {
  int32_t *keys, *positions;
  int64_t count;
} Keyed;

INLINE void make_keys(const PtoSort *s, int32_t *to) {
  for (int64_t i = 0; i < s->count; i += LANES) {
    const float *from = (const float *)s->keys + i;
    Floats v = s->count - i < LANES ? load_some(from, s->count - i) : load(from);
    Ints size = (Ints)absolute(v), key = (Ints)v;
    if (!s->integers) key = pick(is_nan(v), (Ints){0} + INT32_MAX, pick(key < 0, -size, size));
    store(to + i, (Floats)(s->descending ? key : ~key));
  }
}

// The place of each key in the sorted order.
INLINE void count_places(const int32_t *keys, int64_t count, int32_t *places) {
  for (int64_t first = 0; first < count; first += LANES) {
    Ints own = (Ints)load(keys + first), earlier = {0}, later = {0};
    int64_t i = 0;
    for (; i < first; i++) earlier -= keys[i] >= own;
    for (; i < count && i < first + LANES; i++)
      later -= (keys[i] > own) | ((keys[i] == own) & ~first_lanes(i - first + 1));
    for (; i < count; i++) later -= keys[i] > own;
    store(places + first, (Floats)(earlier + later));
  }
}

// Gives whichever of the two holds the result.
static Keyed sort_by_bytes(Keyed from, Keyed to) {
  uint32_t counts[4][256] = {0};
  for (int64_t i = 0; i < from.count; i++) {
    uint32_t key = (uint32_t)(from.keys[i] ^= INT32_MAX); // now it rises, as an unsigned number
    EACH(4) counts[j][key >> 8 * j & 255]++;
  }
  for (int byte = 0; byte < 4; byte++) {
    uint32_t *next = counts[byte];
    if (next[(uint32_t)from.keys[0] >> 8 * byte & 255] == from.count) continue;
    for (uint32_t value = 0, total = 0; value < 256; value++) {
      uint32_t count = next[value];
      next[value] = total, total += count;
    }
    for (int64_t i = 0; i < from.count; i++) {
      int32_t key = from.keys[i];
      uint32_t place = next[(uint32_t)key >> 8 * byte & 255]++;
      to.keys[place] = key, to.positions[place] = from.positions[i];
    }
    Keyed sorted = {to.keys, to.positions, from.count};
    to = from, from = sorted;
  }
  return from;
}

// A key that at least `wanted` reach: they do if so many groups' greatest do.
INLINE int32_t lower_bound(Keyed all, int64_t wanted, int64_t groups, int32_t *tops) {
  memcpy(tops, all.keys, (size_t)groups * sizeof *tops);
  for (int64_t first = groups; first + groups <= all.count; first += groups)
    for (int64_t i = 0; i < groups; i += LANES)
      store(tops + i,
            (Floats)greater_integer((Ints)load(tops + i), (Ints)load(all.keys + first + i)));
  uint32_t bound = (uint32_t)INT32_MIN;
  for (uint32_t bit = 1U << 31; bit; bit >>= 1) {
    int64_t reached = 0;
    for (int64_t i = 0; i < groups; i += LANES)
      reached += __builtin_popcount(lanes_set((Ints)load(tops + i) >= (int32_t)(bound + bit)));
    bound += reached >= wanted ? bit : 0;
  }
  return (int32_t)bound;
}

INLINE void keep_from(int32_t bound, Keyed *all) {
  enum { WORD = 64 };
  int64_t kept = 0;
  for (int64_t first = 0; first < all->count; first += WORD) {
    uint64_t reach = 0;
    int64_t count = all->count - first < WORD ? all->count - first : WORD;
    for (int64_t i = 0; i < count; i += LANES)
      reach |= (uint64_t)lanes_set((Ints)load(all->keys + first + i) >= bound) << i;
    for (reach &= UINT64_MAX >> (WORD - count); reach; reach &= reach - 1) {
      int64_t at = first + __builtin_ctzll(reach);
      all->keys[kept] = all->keys[at], all->positions[kept++] = (int32_t)at;
    }
  }
  all->count = kept;
}

static void sort(const PtoSort *s) {
  const int64_t room = pto_sort_spare(s->count) / 4;
  const int64_t groups = (GROUPS_FOR_EACH * s->wanted + LANES - 1) / LANES * LANES;
  Keyed all = {s->spare, s->spare + room, s->count};
  Keyed other = {s->spare + 2 * room, s->spare + 3 * room, 0};
  make_keys(s, all.keys);
  if (all.count > 2 * LANES && all.count >= 2 * groups)
    keep_from(lower_bound(all, s->wanted, groups, other.keys), &all);
  else
    for (int32_t i = 0; i < all.count; i++) all.positions[i] = i;
  if (all.count <= MOST_COUNTED) {
    count_places(all.keys, all.count, other.keys);
    for (int64_t i = 0; i < all.count; i++) other.positions[other.keys[i]] = all.positions[i];
  } else {
    other = sort_by_bytes(all, other);
  }
  memcpy(s->positions, other.positions, (size_t)s->wanted * sizeof *s->positions);
}
