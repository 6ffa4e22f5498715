// Parses and verifies a module. One that passes must print as text that passes too.
#include "fuzz.h"

// The reader survives a parser's crash, which is still a finding here.
static void look_for_breakdown(MlirStringRef piece, void *data) {
  static const char start[] = "the parser broke down in ";
  (void)data;
  require(piece.length != sizeof start - 1 || memcmp(piece.data, start, piece.length) != 0,
          "a parser crashed");
}

static MlirLogicalResult abort_on_breakdown(MlirDiagnostic diagnostic, void *data) {
  MlirLocation loc = mlirDiagnosticGetLocation(diagnostic);
  if (mlirLocationEqual(loc, mlirLocationUnknownGet(mlirLocationGetContext(loc))))
    mlirDiagnosticPrint(diagnostic, look_for_breakdown, data);
  return mlirLogicalResultSuccess();
}

// Making a context takes longer than most inputs do, but one keeps every type that it has seen.
static MlirContext recent_context(void) {
  static MlirContext context;
  static unsigned uses;
  if (uses++ % 1000) return context;
  if (context.ptr) mlirContextDestroy(context);
  context = pto_context_create();
  mlirContextAttachDiagnosticHandler(context, abort_on_breakdown, NULL, NULL);
  return context;
}

static void print_to(MlirStringRef piece, void *file) {
  require(!piece.length || fwrite(piece.data, piece.length, 1, file) == 1, "cannot write");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (memmem(data, size, "linalg.", 7)) return DISCARD; // its parsers are MLIR's, and do crash
  MlirContext context = recent_context();
  put_file("input.mlir", data, size);
  MlirModule module = pto_module_read(context, "input.mlir", NULL, NULL);
  if (!module.ptr) return 0;

  char *text;
  FILE *stream = open_memstream(&text, &size);
  mlirOperationPrint(mlirModuleGetOperation(module), print_to, stream);
  require(fclose(stream) == 0, "cannot write");
  mlirModuleDestroy(module);
  put_file("printed.mlir", text, size);
  free(text);
  module = pto_module_read(context, "printed.mlir", NULL, NULL);
  require(module.ptr, "printed.mlir cannot be read");
  mlirModuleDestroy(module);
  return 0;
}
