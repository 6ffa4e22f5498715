// Which tasks read and write which bytes. Only the orchestrating thread uses an index.
#ifndef PTO_TASK_INDEX_H
#define PTO_TASK_INDEX_H

#include "task/region.h"

// A cheap superset of some regions: a range of addresses and, if they all repeat at one pitch, a
// range of columns. Without the columns, side-by-side tiles of a matrix would all seem to meet.
typedef struct {
  int64_t start, end;
  int64_t pitch, left, right; // pitch 0: no columns are known
} Bounds;

typedef struct Access {
  // A treap in the order of (region.start, serial), whose nodes bound their subtrees.
  struct Access *children[2];
  Bounds subtree, own;
  uint64_t serial;
  uint32_t priority;
  bool in_tree, writes;
  struct Access *next; // in the order of addition, or on the free list

  PtoTaskId task;
  uint64_t base; // the address of the view's buffer
  Region region;
} Access;

// All zeros is an empty index.
typedef struct {
  Access *readers, *writers;
  Access *oldest, *newest, *unused;
  uint64_t serial;
  int64_t effort; // for region_overlaps
} Index;

// Tasks must come in rising order. False when memory runs out.
bool index_add(Index *index, const Region *region, uint64_t base, PtoTaskId task, bool writes);

// Calls `visit` on every writer, or every reader, that overlaps `region`. If `supersede`, it then
// removes those that `region` covers.
typedef void AccessVisitor(void *context, const Access *access);
void index_visit(Index *index, bool writers, const Region *region, bool supersede,
                 AccessVisitor *visit, void *context);

// Removes the accesses of tasks before `task`.
void index_forget_before(Index *index, PtoTaskId task);

// Removes the accesses that lie within `region`.
void index_forget_region(Index *index, const Region *region);

// Keeps a bounded number of nodes for the next run.
void index_clear(Index *index);

#endif
