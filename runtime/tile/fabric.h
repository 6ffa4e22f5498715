// The windows of all ranks, as one rank's instructions see them.
//
// On a chip, another rank's window is a range of addresses, which any instruction may use. So it is
// here. The window of a rank on this host is mapped. For a distant one the range is a mirror, whose
// bytes are fetched before an instruction reads them, and sent after it has written them.
#ifndef PTO_TILE_FABRIC_H
#define PTO_TILE_FABRIC_H

#include "tile/runs.h"
#include "tile/step.h"
#include "tile/transport.h"
#include <stdatomic.h>

// It changes only between runs.
typedef struct {
  const Transport *transport; // NULL for a rank that is alone
  Membership self;            // all zeros in a process that is no rank
  size_t capacity;            // of each window
  char *windows[PTO_MAX_RANKS];
  bool distant[PTO_MAX_RANKS];
  PtoCommContext context;
  atomic_bool has_worked; // an instruction that is no wait has touched global memory
} Fabric;

extern Fabric pto_fabric;

// Every rank calls these at once. A window that is large enough is only cleared.
bool fabric_open(size_t size);
void fabric_close(void);

// A place in a rank's window. The context also gives addresses to the ranks that do not exist.
typedef struct {
  int rank; // -1 for any other memory
  size_t offset;
} Spot;

Spot fabric_locate(uintptr_t address);

static inline bool fabric_is_distant(Spot spot) {
  return spot.rank >= 0 && pto_fabric.distant[spot.rank];
}

// Sets or adds to a word, atomically and after this rank's earlier copies. Gives its old value.
int32_t fabric_update(int32_t *word, PtoNotification how, int32_t value);

// Adds to a counter that each rank has for the checker, and gives its old value.
int32_t fabric_tickets(int rank, int32_t more);

// Starts a copy between a distant window and memory that is not distant.
void fabric_start_copy(void *to, const void *from, size_t size);

// Completes the copies that this rank has started.
void fabric_flush(void);

#endif
