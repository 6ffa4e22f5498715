// What a tool needs to read a module and to report on it.
#include "bridge/bridge.h"
#include "ir/names.h"
#include "ptoc/compiler.h"
#include "support/text.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

void pto_print_diagnostics(MlirContext context) { br_print_diagnostics(context); }

// Gives 0 or an errno.
static int read_all(FILE *file, Text *text) {
  char piece[1 << 16];
  while (!feof(file) && !ferror(file))
    text_append(text, piece, fread(piece, 1, sizeof piece, file));
  return ferror(file) ? errno : 0;
}

MlirModule pto_module_read(MlirContext context, const char *path) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
  int error = file ? read_all(file, &text) : errno;
  if (file && file != stdin) (void)fclose(file);

  MlirStringRef source = mlirStringRefCreate(text_string(&text), text.len);
  MlirModule module = {0};
  if (error)
    loc_error(mlirLocationUnknownGet(context), "cannot read %s: %s", path, strerror(error));
  else module = br_parse_module(context, source, file == stdin ? "<stdin>" : path);
  if (module.ptr) adopt_source_names(mlirModuleGetOperation(module), source);
  arena_free(&arena);
  return module;
}
