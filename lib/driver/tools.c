// MLIR's own command-line drivers, given our dialects, passes and translations.
#include "ptoc/tools.h"
#include "bridge/bridge.h"
#include "driver/read.h"
#include "emit/graph.h"
#include "emit/orchestration.h"
#include "emit/tile.h"
#include "passes/pipelines.h"
#include "ptoc/compiler.h"
#include "ptoc/files.h"
#include <errno.h>
#include <mlir-c/Transforms.h>
#include <stdio.h>
#include <string.h>

static bool translate(bool (*emit)(Op, Text *), Op module, MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  bool ok = emit(module, &text);
  if (ok) write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
  return ok;
}

static bool to_tile_cpp(Op module, MlirStringCallback write, void *data) {
  return run_pipeline(module, FIT_TO_CHIP) && translate(emit_tile_module, module, write, data);
}

static bool to_orchestration_cpp(Op module, MlirStringCallback write, void *data) {
  return translate(emit_orchestration_module, module, write, data);
}

static bool to_dot(Op module, MlirStringCallback write, void *data) {
  return translate(emit_graph_module, module, write, data);
}

static bool read_input(const char *path, MlirStringCallback take, void *data) {
  Context context = mlirContextCreateWithThreading(false);
  pto_print_diagnostics(context);
  Arena arena = {0};
  MlirStringRef source;
  bool ok = read_source(context, &arena, path, &source);
  if (ok) take(source, data);
  arena_free(&arena);
  mlirContextDestroy(context);
  return ok;
}

static bool write_output(const char *path, MlirStringRef text) {
  PtoError error;
  if (pto_write_output(path, text, &error)) return true;
  (void)fprintf(stderr, "error: %s\n", error.message);
  return false;
}

bool pto_write_output(const char *path, MlirStringRef text, PtoError *error) {
  if (strcmp(path, "-") != 0) return pto_write_file(path, text.data, text.length, error);
  return (fwrite(text.data, 1, text.length, stdout) == text.length && fflush(stdout) == 0) ||
         pto_fail(error, "cannot write the output: %s", strerror(errno));
}

static const BrFiles files = {read_input, write_output, finish_reading};

int pto_translate_main(int argc, char **argv) {
  br_register_translation("pto-to-cpp", "Write functions of the pto dialect as tile C++",
                          to_tile_cpp, files);
  br_register_translation("pto-exec-to-cpp", "Write the entry's tasks as orchestration C++",
                          to_orchestration_cpp, files);
  br_register_translation("pto-to-dot", "Write the flow of data, at any level, as Graphviz", to_dot,
                          files);
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  pto_register_dialects(registry);
  pto_register_passes();
  int status = br_translate_main(argc, argv, registry, files);
  mlirDialectRegistryDestroy(registry);
  return status;
}

int pto_opt_main(int argc, char **argv, MlirDialectRegistry registry) {
  mlirRegisterTransformsPasses();
  pto_register_dialects(registry);
  pto_register_passes();
  return br_opt_main(argc, argv, registry, files);
}
