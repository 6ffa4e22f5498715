// What has last happened to each byte of memory. Bytes with the same past share one History, so an
// access costs by its runs, not by its size.
#ifndef PTO_CHECK_SHADOW_H
#define PTO_CHECK_SHADOW_H

#include "check/runs.h"

// The barriers across all blocks, by SyncCoreType.
enum { MEET_VECTORS, MEET_CUBES, MEET_ALL, MEETINGS };

typedef enum {
  UNTOUCHED,
  READS,
  ADDS, // atomically, so in any order with others that add
  WRITES,
  FILLS,  // writes padding or a constant, which may be read outside a valid region
  SPOILS, // as scratch
  FREES,  // gives a slot back to its FIFO
} Effect;

// One access by one instruction.
typedef struct {
  const char *name;
  PtoSite site;
  uint64_t tick; // its number on its pipe, from 1
  int32_t block;
  uint32_t meetings[MEETINGS]; // how many came before it
  uint8_t core, pipe, effect;
  bool is_wait; // its pipe does nothing more until it is over
  bool has_unit_flag;
} Event;

enum { MAX_SHARERS = 4 };

typedef struct History {
  size_t uses;
  struct History *next; // what the access numbered `serial` makes of it
  uint64_t serial;
  Event write;
  int sharer_count;
  Event sharers[MAX_SHARERS]; // reads and additions since the write
} History;

// Zeroed, it is empty.
typedef struct {
  struct Page **pages; // a hash table
  size_t page_count, capacity;
  History untouched, *spare;
  uint64_t serial;
  bool exhausted; // memory ran out, and something was not recorded
} Shadow;

void shadow_clear(Shadow *shadow); // keeps its memory for the next use
void shadow_destroy(Shadow *shadow);

// Not initialised beyond `uses`, and freed when the last byte that has had it changes. May be NULL.
History *shadow_new_history(Shadow *shadow);

// Gives each part of `range` the history that `change` returns for its present one.
typedef History *Change(void *context, History *history, Range part);
void shadow_update(Shadow *shadow, Range range, Change *change, void *context);

#endif
