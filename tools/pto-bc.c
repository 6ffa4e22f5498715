// Converts between .pto text and PTO bytecode, with the command line of PTOAS's ptobc.
#include "ptoc/assembler.h"
#include "ptoc/compiler.h"
#include "ptoc/tools.h"
#include <stdio.h>
#include <string.h>

static const char usage[] = "Usage: pto-bc encode|decode [--pto-arch=a3|a5] [INPUT] [-o OUTPUT]\n"
                            "Input and output default to the standard streams.\n";

typedef struct {
  const char *path;
  bool failed;
} Output;

static void write_output(MlirStringRef text, void *data) {
  Output *output = data;
  PtoError error;
  output->failed = !pto_write_output(output->path, text, &error);
  if (output->failed) fprintf(stderr, "pto-bc: error: %s\n", error.message);
}

int main(int argc, char **argv) {
  if (argc == 2 && strcmp(argv[1], "--help") == 0) return fputs(usage, stdout) < 0;
  if (argc == 2 && strcmp(argv[1], "--version") == 0)
    return puts("pto-bc (ptoc " PTO_VERSION ")") < 0;
  bool encodes = argc > 1 && strcmp(argv[1], "encode") == 0;
  bool ok = encodes || (argc > 1 && strcmp(argv[1], "decode") == 0);
  const char *input = NULL, *target = NULL;
  Output output = {"-", false};
  for (int i = 2; ok && i < argc; i++) {
    if (strcmp(argv[i], "-o") == 0 && i + 1 < argc) output.path = argv[++i];
    else if (strncmp(argv[i], "--pto-arch=", strlen("--pto-arch=")) == 0)
      target = strchr(argv[i], '=') + 1;
    else if (input || (argv[i][0] == '-' && argv[i][1])) ok = false;
    else input = argv[i];
  }
  if (!ok) return fputs(usage, stderr), 1;
  MlirContext context = pto_context_create();
  pto_print_diagnostics(context);
  MlirModule module = pto_module_read(context, input ? input : "-", target, NULL);
  ok = module.ptr && pto_as_export(mlirModuleGetOperation(module), encodes, write_output, &output);
  if (module.ptr) mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return !ok || output.failed;
}
