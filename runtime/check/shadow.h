// What has happened to each byte of memory. Bytes with the same past share one History, and rows
// with the same columns one pattern, so an access costs by the pasts that it meets, not by its
// size.
#ifndef PTO_CHECK_SHADOW_H
#define PTO_CHECK_SHADOW_H

#include "check/heap.h"
#include "task/support.h"
#include "tile/runs.h"

// The barriers across all blocks, by SyncCoreType.
enum { MEET_VECTORS, MEET_CUBES, MEET_ALL, MEETINGS };

// Those from WRITES on begin a new history.
typedef enum {
  UNTOUCHED,
  READS,
  ADDS,    // atomically, so in any order with others that add
  REPEATS, // stores what another core has stored, so in any order with that core
  WRITES,
  FILLS,  // writes padding or a constant, which may be read outside a valid region
  SPOILS, // as scratch
  FREES,  // gives a slot back to its FIFO
} Effect;

// One access by one instruction.
typedef struct {
  const char *name;
  PtoSite site;
  uint64_t task;
  uint64_t tick;   // its number on its pipe, from 1
  uint64_t digest; // of the addresses and values that scalar stores have written; otherwise 0
  int32_t block;
  uint32_t meetings[MEETINGS]; // how many came before it
  uint8_t core, pipe, effect;
  bool is_wait; // its pipe does nothing more until it is over
  bool is_poll; // it may be looking for another core's signal
  bool has_unit_flag;
} Event;

// The accesses to some bytes, from the latest back to the last write.
typedef struct History {
  size_t uses;
  struct History *next; // what the access numbered `serial` makes of it
  uint64_t serial;
  struct History *earlier;      // NULL for the write, as are the next two
  const struct History *unlike; // the latest with another effect
  const struct History *write;
  const struct Finding *origin; // of the undefined value that the bytes hold, or NULL
  uint8_t undefined_bits;
  Event event;
} History;

static inline const Event *history_write(const History *history) {
  return &(history->write ? history->write : history)->event;
}

// What some shadows share, under one lock. Zeroed, it is empty.
typedef struct {
  Heap heap;
  History untouched;
  uint64_t serial;
  VECTOR(struct Zone) fresh; // on their way into a shadow
  bool exhausted;            // memory ran out, and something was not recorded
} Past;

// With only these first two set, it is empty.
typedef struct {
  Past *past;
  uintptr_t base; // of a tensor, whose rows then begin there; 0 for any other memory
  VECTOR(struct Leaf) leaves;
} Shadow;

void shadow_clear(Shadow *shadow);
// After either of these, its shadows must be made anew.
void past_clear(Past *past);
void past_destroy(Past *past);

// `event` after `earlier`, or as a write if that is NULL. It is freed when the last byte that has
// had it changes. NULL if memory has run out.
History *shadow_new_history(Shadow *shadow, const Event *event, History *earlier);

// Gives each part of `patch` the history that `change` returns for its present one.
typedef History *Change(void *context, History *history, Patch part);
void shadow_update(Shadow *shadow, Patch patch, Change *change, void *context);

#endif
