// Finds pairs of tasks that declare the same bytes, one to write them, with no order between them.
#include "task/order.h"

typedef struct {
  History *history;
  const Access *unordered; // the earliest found
  bool exhausted;
} Inquiry;

static size_t edges_end(const History *history, PtoTaskId task) {
  return task + 1 < history->nodes.count ? history->nodes.items[task + 1].first_edge
                                         : history->edges.count;
}

// Walks back from the newest task. Edges lead to earlier tasks, so none before `target` can help.
static bool newest_follows(Inquiry *inquiry, PtoTaskId target) {
  History *history = inquiry->history;
  history->search++;
  history->stack.count = 0;
  for (PtoTaskId task = history->nodes.count - 1;;
       task = history->stack.items[--history->stack.count]) {
    for (size_t i = history->nodes.items[task].first_edge; i < edges_end(history, task); i++) {
      PtoTaskId before = history->edges.items[i];
      HistoryNode *node = &history->nodes.items[before];
      if (before == target) return true;
      if (before < target || node->visited == history->search) continue;
      node->visited = history->search;
      inquiry->exhausted |= !VECTOR_PUSH(&history->stack, before);
    }
    if (history->stack.count == 0) return false;
  }
}

static void follow(Inquiry *inquiry, PtoTaskId task) {
  History *history = inquiry->history;
  history->nodes.items[task].follower = history->nodes.count;
  inquiry->exhausted |= !VECTOR_PUSH(&history->edges, task);
}

static void examine(void *context, const Access *access) {
  Inquiry *inquiry = context;
  History *history = inquiry->history;
  if (history->nodes.items[access->task].follower == history->nodes.count) return;
  // A path that is found becomes an edge, which keeps the next task's walk short.
  if (newest_follows(inquiry, access->task)) follow(inquiry, access->task);
  else if (!inquiry->unordered || access->task < inquiry->unordered->task)
    inquiry->unordered = access;
}

static bool report(const History *history, const Operand *operand, int position,
                   const Access *earlier, PtoError *error) {
  pto_fail(error, "%s its tensor %d, of shape %s, and nothing orders it after ",
           use_writes(operand->use) ? "writes" : "reads", position,
           shape_text_u32(operand->tensor->shape, operand->tensor->rank).text);
  label_append(error, &history->nodes.items[earlier->task].label);
  error_append(error, ", which %s some of the same bytes", earlier->writes ? "writes" : "reads");
  return false;
}

bool history_add(History *history, const Request *request, const IdList *before, PtoError *error) {
  if (!VECTOR_PUSH(&history->nodes,
                   (HistoryNode){.label = *request->label, .first_edge = history->edges.count}))
    return pto_fail(error, "no memory for the checker");
  Inquiry inquiry = {.history = history};
  for (size_t i = 0; i < before->count; i++) follow(&inquiry, before->items[i]);
  if (history->last_element > 0) follow(&inquiry, history->last_element - 1);
  if (request->kind == REQUEST_ELEMENT) history->last_element = request->label->id + 1;

  int count = request->kind == REQUEST_EMPTY ? 0 : request->operand_count;
  for (int i = 0; i < count; i++) {
    const Operand *operand = &request->operands[i];
    if (!operand_is_tracked(operand)) continue;
    Region region = region_of_tensor(operand->tensor);
    bool writes = use_writes(operand->use);
    index_visit(&history->touched, true, &region, writes, examine, &inquiry);
    if (writes) index_visit(&history->touched, false, &region, true, examine, &inquiry);
    if (inquiry.unordered && !inquiry.exhausted)
      return report(history, operand, i, inquiry.unordered, error);
  }
  for (int i = 0; i < count; i++) {
    const Operand *operand = &request->operands[i];
    if (!operand_is_tracked(operand)) continue;
    Region region = region_of_tensor(operand->tensor);
    inquiry.exhausted |=
        !index_add(&history->touched, &region, 0, request->label->id, use_writes(operand->use));
  }
  return !inquiry.exhausted || pto_fail(error, "no memory for the checker");
}

void history_clear(History *history) {
  index_clear(&history->touched);
  free(history->nodes.items);
  free(history->edges.items);
  free(history->stack.items);
  *history = (History){.touched = history->touched};
}
