#include "check/graph.h"

static bool add_edge(Graph *graph, PtoTaskId before) {
  GraphNode *node = &graph->nodes.items[before];
  if (node->follower == graph->nodes.count - 1) return true;
  node->follower = graph->nodes.count - 1;
  return VECTOR_PUSH(&graph->edges, before);
}

bool graph_add(Graph *graph, const TaskLabel *label, const IdList *before, bool is_awaited) {
  bool added = VECTOR_PUSH(&graph->labels, *label) &&
               VECTOR_PUSH(&graph->nodes, (GraphNode){.first_edge = graph->edges.count});
  for (size_t i = 0; added && i < before->count; i++) added = add_edge(graph, before->items[i]);
  if (added && graph->awaited) added = add_edge(graph, graph->awaited - 1);
  if (added && is_awaited) graph->awaited = label->id + 1;
  return added;
}

// Edges lead to earlier tasks, so none before `target` can help.
static void reach(Graph *graph, PtoTaskId task, PtoTaskId before, PtoTaskId target) {
  GraphNode *node = &graph->nodes.items[before];
  node->follower = task;
  if (before <= target || node->visited == graph->search) return;
  node->visited = graph->search;
  graph->exhausted |= !VECTOR_PUSH(&graph->stack, before);
}

// Walks back from `task`. All that it passes is marked, which answers many later questions.
static bool search(Graph *graph, PtoTaskId task, PtoTaskId target) {
  graph->search++;
  graph->stack.count = 0;
  for (PtoTaskId at = task;; at = graph->stack.items[--graph->stack.count]) {
    const GraphNode *node = &graph->nodes.items[at];
    size_t end = at + 1 < graph->nodes.count ? node[1].first_edge : graph->edges.count;
    for (size_t i = node->first_edge; i < end; i++)
      reach(graph, task, graph->edges.items[i], target);
    for (size_t i = 0; i < COUNT_OF(node->shortcuts); i++)
      if (node->shortcuts[i]) reach(graph, task, node->shortcuts[i] - 1, target);
    if (graph->nodes.items[target].follower == task) return true;
    if (graph->stack.count == 0) return false;
  }
}

bool graph_follows(Graph *graph, PtoTaskId task, PtoTaskId earlier) {
  if (earlier >= task) return false;
  GraphNode *node = &graph->nodes.items[earlier];
  if (node->follower == task) return true;
  if (node->stranger == task || !search(graph, task, earlier)) return node->stranger = task, false;
  PtoTaskId *shortcuts = graph->nodes.items[task].shortcuts; // keep its successors' walks short
  shortcuts[earlier % COUNT_OF(node->shortcuts)] = earlier + 1;
  return true;
}

void graph_destroy(Graph *graph) {
  free(graph->nodes.items);
  free(graph->labels.items);
  free(graph->edges.items);
  free(graph->stack.items);
}
