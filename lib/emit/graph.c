#include "emit/graph.h"
#include "analysis/effects.h"
#include "bridge/bridge.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "ops/tensor.h"
#include "pto/isa.h"
#include "tile/tile.h"
#include <inttypes.h>
#include <string.h>

typedef struct Node {
  int id;
  Map sources; // the nodes that have an edge to it
} Node;

// A buffer, a tile_buf or a pointer, with all its views.
typedef struct {
  VEC(Node *) writers;
  bool was_read; // since they wrote, so the next write starts a new list
} Memory;

typedef struct {
  Arena *arena;
  Text *out;
  Map nodes, memories; // by op or argument; by root
  int count;
} Graph;

static const char *quoted(Arena *arena, const char *raw) {
  Text text = {.arena = arena};
  text_printf(&text, "\"");
  for (; *raw; raw++) {
    if (*raw == '\n') text_printf(&text, "\\n");
    else if (*raw == '&') text_printf(&text, "&amp;");
    else if (strchr("\"\\", *raw)) text_printf(&text, "\\%c", *raw);
    else text_printf(&text, "%c", (unsigned char)*raw < ' ' ? ' ' : *raw);
  }
  text_printf(&text, "\"");
  return text.at;
}

static bool is_memory(Value value) {
  Type type = value_type(value);
  return type_is_buffer(type) || strncmp(br_type_name(type).data, "pto.", 4) == 0;
}

static bool is_data(Value value) {
  return type_is_tensor(value_type(value)) || type_is_tile(value_type(value));
}

static Value root_of(Value memory) {
  Op def = value_def(memory);
  bool is_view = def.ptr && op_operand_count(def) && is_memory(op_operand(def, 0));
  return is_view ? root_of(op_operand(def, 0)) : memory;
}

static bool is_node(Op op) {
  if (op_region_count(op) || is_scf_yield(op) || is_memref_dim(op) || is_tensor_extent(op))
    return false;
  if (op_result_count(op) && is_memory(op_result(op, 0))) return false;
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_data(op_operand(op, i)) || is_memory(op_operand(op, i))) return true;
  return op_result_count(op) && is_data(op_result(op, 0));
}

static unsigned access_of(Op op, int operand) {
  if (op_in_dialect(op, "pto")) return isa_access(op, operand);
  if (is_block_call(op) || is_exec_submit(op))
    return operand < op_group(op, READS).count ? ACCESS_READ : ACCESS_READ | ACCESS_WRITE;
  return writes_buffer(op, root_of(op_operand(op, operand))) ? ACCESS_WRITE : ACCESS_READ;
}

static void describe_type(Text *label, Value value) {
  Type type = value_type(value);
  if (type_is_tensor(type) || type_is_buffer(type)) {
    text_printf(label, "\n%s %s", shape_text(shape_of(type)).s, type_text(shape_of(type).elem).s);
  } else if (type_is_tile(type)) {
    TileType tile = tile_of(value);
    text_printf(label, "\n[%" PRId64 ", %" PRId64 "] %s %s", tile.dims[ROWS], tile.dims[COLS],
                type_text(tile.elem).s,
                tile.space == NO_SPACE ? "" : space_name((PtoSpace)tile.space));
  }
}

static Node *add_node(Graph *g, const void *key, const char *label, Loc loc, const char *style) {
  Node *node = ARENA_NEW(g->arena, Node, 1);
  node->id = g->count++;
  map_put(g->arena, &g->nodes, key, node);
  const char *position = loc_position(g->arena, loc);
  text_line(g->out, "n%d [label=%s, tooltip=%s, %s];", node->id, quoted(g->arena, label),
            quoted(g->arena, position ? position : label), style);
  return node;
}

static void add_op(Graph *g, Op op) {
  Text label = {.arena = g->arena};
  const char *callee = callee_name(op);
  if (op_result_count(op) && value_name(op_result(op, 0)))
    text_printf(&label, "%s = ", value_name(op_result(op, 0)));
  text_printf(&label, "%s", callee ? callee : op_mnemonic(op));
  bool moves = false;
  for (int i = 0; i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    if (!is_memory(operand)) continue;
    moves |= !value_is_tile_buf(operand);
    if (access_of(op, i) & ACCESS_WRITE && value_name(root_of(operand)))
      text_printf(&label, "\n→ %s", value_name(root_of(operand)));
  }
  if (op_result_count(op)) describe_type(&label, op_result(op, 0));
  add_node(g, op.ptr, label.at, op_loc(op),
           callee  ? "fillcolor=\"#d9f0dc\""
           : moves ? "fillcolor=\"#fdebcf\""
                   : "fillcolor=\"#dce9fb\"");
}

static void open_cluster(Graph *g, const char *label) {
  text_line(g->out, "subgraph cluster%zu {", g->out->len);
  g->out->depth++;
  text_line(g->out, "label=%s;", quoted(g->arena, label));
}

static void close_braces(Graph *g) {
  g->out->depth--;
  text_line(g->out, "}");
}

static const char *region_label(Arena *arena, Op op, int region) {
  if (is_scf_if(op) && region) return "else";
  const char *index = is_scf_for(op) ? value_name(for_index(op)) : NULL;
  return arena_printf(arena, "%s %s", op_mnemonic(op), index ? index : "");
}

static void add_nodes(Graph *g, Block block) {
  FOR_OPS(op, block) {
    if (is_node(op)) add_op(g, op);
    for (int region = 0; region < op_region_count(op); region++) {
      open_cluster(g, region_label(g->arena, op, region));
      add_nodes(g, op_body(op, region));
      close_braces(g);
    }
  }
}

// An edge that runs against the text is carried by a loop.
static void add_edge(Graph *g, const Node *from, Node *to) {
  if (!from || map_get(&to->sources, from)) return;
  map_put(g->arena, &to->sources, from, from);
  text_line(g->out, "n%d -> n%d%s;", from->id, to->id,
            from->id >= to->id ? " [style=dashed, constraint=false]" : "");
}

// Follows a value back through loops and branches to the nodes that may have made it.
static void link_value(Graph *g, Value value, Node *to) {
  if (map_get(&to->sources, value.ptr)) return;
  map_put(g->arena, &to->sources, value.ptr, value.ptr);
  Op def = value_def(value), owner = value_owner(value);
  int index = value_index(value);
  if (is_scf_for(owner)) {
    if (!def.ptr) link_value(g, for_initial(owner, --index), to);
    link_value(g, yielded(owner, 0, index), to);
  } else if (is_scf_if(owner)) {
    for (int arm = 0; arm < 2; arm++) link_value(g, yielded(owner, arm, index), to);
  } else {
    add_edge(g, map_get(&g->nodes, def.ptr ? (const void *)def.ptr : value.ptr), to);
  }
}

static Memory *memory_of(Graph *g, Value value) {
  Value root = root_of(value);
  Memory *memory = map_get(&g->memories, root.ptr);
  if (!memory) map_put(g->arena, &g->memories, root.ptr, memory = ARENA_NEW(g->arena, Memory, 1));
  return memory;
}

static void link_op(Graph *g, Op op, Node *node) {
  for (int i = 0; i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    if (is_data(operand)) link_value(g, operand, node);
    if (!is_memory(operand) || !(access_of(op, i) & ACCESS_READ)) continue;
    Memory *memory = memory_of(g, operand);
    FOR_EACH(writer, memory->writers)
      if (*writer != node) add_edge(g, *writer, node);
    if (!memory->writers.len) add_edge(g, map_get(&g->nodes, root_of(operand).ptr), node);
    memory->was_read = true;
  }
  for (int i = 0; i < op_operand_count(op); i++) {
    if (!is_memory(op_operand(op, i)) || !(access_of(op, i) & ACCESS_WRITE)) continue;
    Memory *memory = memory_of(g, op_operand(op, i));
    if (memory->was_read) memory->writers.len = 0, memory->was_read = false;
    VEC_PUSH(g->arena, &memory->writers, node);
  }
}

// A second iteration of each loop finds what passes through memory from one iteration to the next.
static void add_edges(Graph *g, Block block, bool again) {
  FOR_OPS(op, block) {
    Node *node = map_get(&g->nodes, op.ptr);
    if (node) link_op(g, op, node);
    if (op_result_count(op) == 1 && is_memory(op_result(op, 0)) &&
        SAME(root_of(op_result(op, 0)), op_result(op, 0)))
      memory_of(g, op_result(op, 0))->writers.len = 0;
    for (int region = 0; region < op_region_count(op); region++)
      add_edges(g, op_body(op, region), again);
    if (is_scf_for(op) && !again) add_edges(g, op_body(op, 0), true);
  }
}

static void add_function(Graph *g, Op function) {
  Block body = op_body(function, 0);
  for (int i = 0; i < block_arg_count(body); i++) {
    Value argument = block_arg(body, i);
    if (!is_memory(argument) && !is_data(argument)) continue;
    Text label = {.arena = g->arena};
    text_printf(&label, "%s", value_name(argument) ? value_name(argument) : "argument");
    describe_type(&label, argument);
    add_node(g, argument.ptr, label.at, value_loc(argument), "shape=cylinder, style=solid");
  }
  add_nodes(g, body);
  add_edges(g, body, false);
}

static Graph open_graph(const char *name, Text *out) {
  text_line(out, "digraph %s {", quoted(out->arena, name));
  out->depth++;
  text_line(out, "graph [fontname=sans, fontsize=10, color=gray, labeljust=l, ranksep=0.25];");
  text_line(out,
            "node [fontname=sans, fontsize=10, shape=box, style=\"rounded,filled\", height=0];");
  text_line(out, "edge [arrowsize=0.6];");
  return (Graph){.arena = out->arena, .out = out};
}

int emit_graph(Op function, const char *name, Text *out) {
  Graph g = open_graph(name, out);
  add_function(&g, function);
  close_braces(&g);
  return g.count;
}

bool emit_graph_module(Op module, Text *out) {
  Graph g = open_graph("module", out);
  FOR_OPS(function, op_body(module, 0)) {
    const char *name = op_string_attr(function, "sym_name");
    if (!name || !op_region_count(function) || !op_body(function, 0).ptr) continue;
    open_cluster(&g, name);
    add_function(&g, function);
    close_braces(&g);
  }
  close_braces(&g);
  return true;
}
