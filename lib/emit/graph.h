// The flow of data at any level, as Graphviz. Scalars, views and flags are left out.
#ifndef PTO_EMIT_GRAPH_H
#define PTO_EMIT_GRAPH_H

#include "ir/ir.h"
#include "support/text.h"

// One graph for a whole module, with a cluster for each function and kernel. Always true.
bool emit_graph_module(Op module, Text *out);
// A graph of one function or kernel. Gives the number of its nodes.
int emit_graph(Op function, const char *name, Text *out);

#endif
