// Races between ranks. Under the checker, each rank keeps a journal of what it does to any window,
// and the host compares the journals after the run. A rank counts as one thread, in the order in
// which it happened to work; between ranks, only signals give an order.
#ifndef PTO_CHECK_JOURNAL_H
#define PTO_CHECK_JOURNAL_H

#include "tile/runs.h"

typedef enum {
  ENTRY_READ,
  ENTRY_ADD,
  ENTRY_WRITE,
  ENTRY_SIGNAL, // `ticket` numbers the signals that the owner's window gets
  ENTRY_WATCH,  // has seen the signals before `ticket`, as far as they are to its bytes
} EntryKind;

// `count` runs of `length` bytes, `step` apart, in the window of `owner`.
typedef struct {
  uint8_t kind, owner;
  int32_t ticket;
  uint64_t offset, length, step, count;
  int32_t line;
  char name[16], file[68]; // the end of the path
} Entry;

// On a rank. Any thread may add; false if memory has run out.
void journal_clear(void);
bool journal_add(EntryKind kind, const char *name, PtoSite site, const PtoView *view);
const void *journal_contents(uint64_t *out_size);

// On the host.
typedef struct {
  const Entry *entries;
  size_t count;
} Journal;

bool journals_compare(const Journal *journals, int count, PtoError *error);

#endif
