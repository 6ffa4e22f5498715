// The memory that all the cores share: L2, which keeps the lines used last, and HBM behind it.
// Transfers must come in the order of their starts. Times are cycles.
#ifndef PTO_MODEL_CACHE_H
#define PTO_MODEL_CACHE_H

#include "model/recording.h"
#include "ptoc/comm.h"

typedef struct {
  uint32_t lines, dirty;
} Generation;

typedef struct {
  const PtoTiming *timing;
  double read_free, write_free, hbm_free; // when each way has moved all that it was given
  double hbm_busy;
  double link_free[PTO_MAX_RANKS]; // likewise for the link to each other chip

  // Lines age in generations, and leave a generation at a time.
  uint32_t *stamps; // by line: twice its generation, and one more if it is dirty
  uint64_t line_mask;
  VECTOR(Generation) generations;
  uint32_t oldest;
  uint64_t held, capacity; // lines
} Cache;

// `extent` is beyond the highest address. False when memory runs out.
bool cache_init(Cache *cache, const PtoTiming *timing, uint64_t extent);
// Before any transfer, and in this order: fills L2 with other data, and brings some bytes in.
void cache_crowd(Cache *cache);
void cache_fill(Cache *cache, uint64_t address, uint64_t size);
void cache_free(Cache *cache);

typedef struct {
  double end; // when the shared ways are done with it
  uint64_t missed_bytes;
  double stall; // how much longer it holds its core's port
} Passage;

Passage cache_transfer(Cache *cache, const Action *action, const uint64_t *addresses, double start);

#endif
