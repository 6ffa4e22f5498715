#include "task/order.h"

// Steps to spend on two views with unrelated strides before assuming that they overlap.
enum { OVERLAP_EFFORT = 256 };

void order_begin(Order *order, bool strict, bool keeps_all, bool remembers) {
  order->strict = strict;
  order->leader = PTO_NO_TASK;
  order->keeps_all = keeps_all;
  order->remembers = keeps_all || remembers;
  order->index.effort = OVERLAP_EFFORT;
}

void order_end(Order *order) { index_clear(&order->index); }

void order_recycle(Order *order, uint64_t address, uint64_t size) {
  if (!order->remembers) return; // finished tasks are forgotten anyway
  Region region = region_of_bytes(address, size);
  index_forget_region(&order->index, &region);
}

typedef struct {
  Order *order;
  uint64_t base;
  bool exhausted;
} Collector;

static void follow(Collector *collector, PtoTaskId task) {
  if (task != PTO_NO_TASK && !VECTOR_PUSH(&collector->order->before, task))
    collector->exhausted = true;
}

// simpler compares only views that have one base address.
static void follow_access(void *context, const Access *access) {
  Collector *collector = context;
  if (!collector->order->strict || access->base == collector->base) follow(collector, access->task);
}

// A writer that follows an access also stands in for it, so what it covers leaves the index.
static void follow_conflicts(Collector *collector, const Request *request, const Operand *operand,
                             const Region *region) {
  Order *order = collector->order;
  bool writes = use_writes(operand->use), after_writers = true, after_readers = writes;
  size_t count = order->before.count;
  collector->base = operand->tensor->address;

  // simpler lets a plain write follow nothing, and no task follow a reader. Only the
  // orchestrator's own write does, and only where the bytes have a producer.
  if (order->strict) after_writers = operand->use != PTO_USE_WRITE;
  if (after_writers) index_visit(&order->index, true, region, writes, follow_access, collector);
  if (order->strict)
    after_readers = writes && request->kind == REQUEST_ELEMENT &&
                    (order->before.count > count || operand->tensor->creator != PTO_NO_TASK);
  if (after_readers) index_visit(&order->index, false, region, true, follow_access, collector);
}

static bool is_inferred(const Request *request, const Operand *operand) {
  return !request->manual && !operand->tensor->manual && operand->use != PTO_USE_CREATE;
}

// What is not inferred itself is still recorded, for later tasks to follow; but not by simpler.
static bool is_recorded(const Order *order, const Request *request, const Operand *operand) {
  if (order->strict) return is_inferred(request, operand);
  return operand->use != PTO_USE_CREATE || request->kind == REQUEST_KERNELS;
}

bool order_add(Order *order, const Request *request, PtoTaskId finished, PtoError *error) {
  if (!order->keeps_all) index_forget_before(&order->index, finished);
  order->before.count = 0;
  Collector collector = {.order = order};
  follow(&collector, order->leader);
  for (uint32_t i = 0; i < request->stated_count; i++) follow(&collector, request->stated[i]);

  Region regions[PTO_MAX_TASK_TENSORS + 1];
  for (int i = 0; i < request->operand_count; i++) {
    const Operand *operand = &request->operands[i];
    if (!request->manual && operand->use != PTO_USE_CREATE)
      follow(&collector, operand->tensor->creator);
    if (!operand_is_tracked(operand)) continue;
    regions[i] = region_of_tensor(operand->tensor);
    if (is_inferred(request, operand)) follow_conflicts(&collector, request, operand, &regions[i]);
  }

  // Only now, so that a task does not find itself.
  for (int i = 0; i < request->operand_count; i++) {
    const Operand *operand = &request->operands[i];
    if (operand_is_tracked(operand) && is_recorded(order, request, operand) &&
        !index_add(&order->index, &regions[i], operand->tensor->address, request->label->id,
                   use_writes(operand->use)))
      collector.exhausted = true;
  }
  return !collector.exhausted || pto_fail(error, "no memory for its dependencies");
}
