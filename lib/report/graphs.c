// Draws each function of each level with Graphviz.
#include "emit/graph.h"
#include "exec/exec.h"
#include "ops/block.h"
#include "ptoc/compiler.h"
#include "report/parts.h"
#include "support/system.h"
#include <unistd.h>

// Laying out takes more than linear time: about a second at these sizes.
enum { MOST_NODES = 400, MOST_NODES_IN_ALL = 3000 };

static const struct {
  const char *file, *name;
  bool with_kernels;
} levels[] = {{"tensor", "tensor", false},
              {"tile", "tile", false},
              {"block", "block", true},
              {"exec", "execute", false}};

typedef struct {
  cJSON *list;
  Text dot;
  int nodes;
} Drawing;

static void add_graph(Drawing *drawing, const char *level, Op function) {
  const char *name = op_string_attr(function, "sym_name");
  Text dot = {.arena = drawing->dot.arena};
  int nodes = emit_graph(function, name, &dot);
  bool drawn = nodes <= MOST_NODES && drawing->nodes + nodes <= MOST_NODES_IN_ALL;
  if (drawn) text_append(&drawing->dot, dot.at, dot.len), drawing->nodes += nodes;
  cJSON *graph = cJSON_CreateObject();
  cJSON_AddStringToObject(graph, "level", level);
  cJSON_AddStringToObject(graph, "name", name);
  cJSON_AddBoolToObject(graph, "drawn", drawn);
  cJSON_AddItemToArray(drawing->list, graph);
}

// Gives what went wrong, or NULL.
static const char *lay_out(const Text *dot, const char *scratch, Text *svg) {
  FILE *file = fopen(scratch, "we");
  bool written = file && fputs(text_string(dot), file) >= 0;
  if (file && fclose(file) != 0) written = false;
  char *input = arena_printf(svg->arena, "%s%s", *scratch == '/' ? "" : "./", scratch);
  char *words[] = {"dot", "-q", "-Tsvg", "-Gnslimit=4", "-Gmclimit=0.5", input, NULL};
  int status = 0, error = written ? run_command(words, &status, svg) : 0;
  unlink(scratch);
  if (error) return "Install Graphviz to see the graphs here.";
  return !written ? "The graphs could not be written." : status ? "Graphviz failed." : NULL;
}

cJSON *draw_levels(Arena *arena, Context context, const char *program, const char *scratch) {
  cJSON *root = cJSON_CreateObject();
  Drawing drawing = {cJSON_AddArrayToObject(root, "graphs"), .dot = {.arena = arena}};
  for (size_t i = 0; i < COUNT(levels); i++) {
    const char *path = arena_printf(arena, "%s/ir/%s.mlir", program, levels[i].file);
    MlirModule module = pto_module_read(context, path, NULL, NULL);
    if (!module.ptr) continue;
    FOR_OPS(op, mlirModuleGetBody(module))
      if (is_host_function(op)) add_graph(&drawing, levels[i].name, op);
    FOR_OPS(op, mlirModuleGetBody(module))
      if (levels[i].with_kernels && is_block_kernel(op)) add_graph(&drawing, levels[i].name, op);
    mlirModuleDestroy(module);
  }
  Text svg = {.arena = arena};
  const char *problem = drawing.dot.len ? lay_out(&drawing.dot, scratch, &svg) : NULL;
  cJSON_AddStringToObject(root, problem ? "problem" : "svg", problem ? problem : text_string(&svg));
  return root;
}
