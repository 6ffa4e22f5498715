// Works out which earlier tasks a new one must follow.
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

// Zeroed before its first use.
typedef struct {
  bool strict;
  bool keeps_all;   // no finished task is forgotten
  bool remembers;   // `before` lists finished tasks too
  PtoTaskId leader; // which every task follows; may be PTO_NO_TASK
  Index index;
  IdList before; // the result of order_add; may repeat a task
} Order;

void order_begin(Order *order, bool strict, bool keeps_all, bool remembers);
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

#endif
