// Every task of a checked run, finished or not, and those that it follows. With them, a verdict on
// two accesses does not depend on which has happened first.
#ifndef PTO_CHECK_GRAPH_H
#define PTO_CHECK_GRAPH_H

#include "task/support.h"
#include "task/task.h"

typedef struct {
  size_t first_edge;      // its edges end where the next node's begin
  uint64_t visited;       // by this search
  PtoTaskId follower;     // a task that is known to follow it, or 0
  PtoTaskId stranger;     // one that is known not to, or 0
  PtoTaskId shortcuts[4]; // one more than distant tasks that it has been found to follow
} GraphNode;

// Zeroed, it is empty.
typedef struct {
  VECTOR(GraphNode) nodes;
  VECTOR(TaskLabel) labels; // apart from the nodes, so that a search touches less
  IdList edges, stack;
  PtoTaskId awaited; // one more than the last task that the orchestration has waited for, or 0
  uint64_t search;
  bool exhausted; // memory ran out
} Graph;

// Tasks come in order. Each also follows what the orchestration has waited for.
bool graph_add(Graph *graph, const TaskLabel *label, const IdList *before, bool is_awaited);
bool graph_follows(Graph *graph, PtoTaskId task, PtoTaskId earlier);
void graph_destroy(Graph *graph);

#endif
