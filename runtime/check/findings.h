// The faults that a checked run has found. The run goes on after one, and gives each distinct fault
// once, when it ends. Any thread may add to them.
#ifndef PTO_CHECK_FINDINGS_H
#define PTO_CHECK_FINDINGS_H

#include "ptoc/task.h"
#include "ptoc/tile.h"
#include "task/support.h"
#include "tile/source.h"
#include <pthread.h>
#include <stdatomic.h>

// What makes two faults the same.
typedef struct {
  const void *kind;     // any address that stands for it, such as a format's
  const char *names[2]; // of the instruction at fault and, unless NULL, of another that has a part
  PtoSite sites[2];
  bool is_mutual; // the two may change places
} FaultKey;

typedef struct {
  PtoTaskId task;
  int32_t block, core;
} Place;

typedef struct Finding {
  FaultKey key;
  Place place;
  char *text;
} Finding;

typedef VECTOR(Finding *) FindingList;

// Zeroed but for its lock, it is empty.
typedef struct {
  pthread_mutex_t lock;
  FindingList faults;
  FindingList origins; // reads of undefined bytes, which are faults only if the value matters
  VECTOR(struct CodeSite {
    const void *code;
    PtoSite site;
  })
  sites;
  atomic_bool exhausted; // memory ran out, and something was not recorded
} Findings;

// Whether a fault is new, or at an earlier place than before, and so worth putting into words.
bool findings_want(Findings *findings, const FaultKey *key, Place place);
void findings_add(Findings *findings, const Finding *fault);

// The origin with the same key. If there is none, a copy of this one, or NULL if it has no text. It
// lasts as long as the findings.
const Finding *findings_origin(Findings *findings, const Finding *origin);

// An access through a pointer is known by the address of its code, until it is reported.
enum { LINE_OF_CODE = -1 };
PtoSite findings_site(Findings *findings, PtoSite site);

// False if there are faults, which then come before any message that `error` has. Those that do not
// fit go to standard error. Leaves the findings empty.
bool findings_conclude(Findings *findings, const char *program, PtoError *error);

#endif
