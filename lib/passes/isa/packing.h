// Places items that have a size and a lifetime in one memory, so that no two that are live at once
// share a byte. It knows nothing of IR.
#ifndef PTO_PASSES_ISA_PACKING_H
#define PTO_PASSES_ISA_PACKING_H

#include "support/arena.h"

enum { PACK_GROUPS = 8 };

typedef struct {
  int64_t bytes;   // a multiple of the memory's alignment, as every address then is
  int first, last; // when it is live, both included
  int group;       // below PACK_GROUPS; spreading keeps groups apart
  bool fixed;      // its address is given
  int64_t address;
} Item;

typedef struct {
  Item *at;
  size_t len;
} Items;

// Each gives an address to every item that lacks one, and returns whether all are within
// `capacity`.

// Uses the least memory that it can find a way to. Besides what is fixed, that is never more than
// the sum, over the sizes, of the size times the most items of that size live at once.
bool pack_tightly(Arena *arena, Items items, int64_t capacity);
// Uses all the memory, so that an address is taken again as late as possible, and by its own group.
bool pack_spread(Arena *arena, Items items, int64_t capacity, int64_t alignment);

// The most bytes that are live at once, and the first time at which they are.
int64_t pack_peak(Arena *arena, Items items, int *out_time);

#endif
