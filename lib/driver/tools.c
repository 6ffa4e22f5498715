// MLIR's own command-line drivers, given our dialects, passes and translations.
#include "ptoc/tools.h"
#include "bridge/bridge.h"
#include "emit/graph.h"
#include "emit/orchestration.h"
#include "emit/tile.h"
#include "ir/names.h"
#include "ptoc/compiler.h"
#include <mlir-c/Transforms.h>

static bool translate(bool (*emit)(Op, Text *), Op module, MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  bool ok = emit(module, &text);
  if (ok) write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
  return ok;
}

static bool to_tile_cpp(Op module, MlirStringCallback write, void *data) {
  return translate(emit_tile_module, module, write, data);
}

static bool to_orchestration_cpp(Op module, MlirStringCallback write, void *data) {
  return translate(emit_orchestration_module, module, write, data);
}

static bool to_dot(Op module, MlirStringCallback write, void *data) {
  return translate(emit_graph_module, module, write, data);
}

int pto_translate_main(int argc, char **argv) {
  br_register_translation("pto-to-cpp", "Write functions of the pto dialect as tile C++",
                          to_tile_cpp, pto_register_dialects, adopt_source_names);
  br_register_translation("pto-exec-to-cpp", "Write the entry's tasks as orchestration C++",
                          to_orchestration_cpp, pto_register_dialects, adopt_source_names);
  br_register_translation("pto-to-dot", "Write the flow of data, at any level, as Graphviz", to_dot,
                          pto_register_dialects, adopt_source_names);
  return br_translate_main(argc, argv);
}

int pto_opt_main(int argc, char **argv, MlirDialectRegistry registry) {
  mlirRegisterTransformsPasses();
  pto_register_dialects(registry);
  pto_register_passes();
  return br_opt_main(argc, argv, registry, adopt_source_names);
}
