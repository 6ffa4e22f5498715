// Works out which earlier tasks a new one must follow and, when checking, that those are enough.
#ifndef PTO_TASK_ORDER_H
#define PTO_TASK_ORDER_H

#include "task/index.h"
#include "task/support.h"
#include "task/task.h"

// One tensor of a task.
typedef struct {
  const PtoTensor *tensor;
  PtoUse use;
} Operand;

typedef enum {
  REQUEST_KERNELS,
  REQUEST_EMPTY,   // carries order but touches nothing
  REQUEST_ELEMENT, // the orchestrator's own read or write, which every later task follows
} RequestKind;

typedef struct {
  const TaskLabel *label;
  RequestKind kind;
  bool manual; // its scope is
  const Operand *operands;
  int operand_count;
  const PtoTaskId *stated;
  uint32_t stated_count;
} Request;

typedef struct {
  TaskLabel label;
  size_t first_edge; // its edges end where the next node's begin
  uint64_t visited;  // by this search
  uint64_t follower; // one more than the latest task with an edge to it
} HistoryNode;

// Every task of a checked run, finished or not, so that a verdict does not depend on timing.
typedef struct {
  VECTOR(HistoryNode) nodes;
  IdList edges, stack;
  Index touched;
  PtoTaskId last_element; // one more than the latest REQUEST_ELEMENT, or 0
  uint64_t search;
} History;

// Zeroed before its first use.
typedef struct {
  bool strict, check;
  bool remembers; // `before` lists finished tasks too
  Index index;
  IdList before; // the result of order_add; may repeat a task
  History history;
} Order;

void order_begin(Order *order, bool strict, bool check, bool remembers);
void order_end(Order *order);

// Tasks before `finished` need not appear in `before`.
bool order_add(Order *order, const Request *request, PtoTaskId finished, PtoError *error);

// These bytes have no unfinished user, and are about to become another buffer.
void order_recycle(Order *order, uint64_t address, uint64_t size);

static inline bool use_writes(PtoUse use) {
  return use != PTO_USE_READ && use != PTO_USE_UNTRACKED;
}

// Nothing can conflict over a tensor that no task may write.
static inline bool operand_is_tracked(const Operand *operand) {
  return operand->use != PTO_USE_UNTRACKED && !operand->tensor->read_only;
}

// race.c. False if the request and an earlier task conflict with no path of edges between them.
bool history_add(History *history, const Request *request, const IdList *before, PtoError *error);
void history_clear(History *history);

#endif
