// Gives a manifest to each of its readers. The library is the relay of the task runtime's tests.
#include "fuzz.h"
#include "ptoc/results.h"
#include <dlfcn.h>
#include <unistd.h>

static MlirContext context;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  context = quiet_context();
  (void)remove("relay.so");
  require(symlink(RELAY, "relay.so") == 0, "cannot link to the relay");
  // libFuzzer keeps pointers into a library's counters, so it must stay loaded.
  require(dlopen(RELAY, RTLD_NOW), "cannot load the relay");
  return 0;
}

static void shape_results(const PtoProgram *program) {
  size_t count;
  const PtoParameter *parameters = pto_program_parameters(program, &count);
  PtoArgument *arguments = calloc(count, sizeof *arguments);
  for (size_t i = 0; i < count; i++)
    arguments[i] =
        (PtoArgument){parameters[i].dtype, parameters[i].rank, {3, 0, 64, 1, 7}, .integer = -5};
  (void)pto_program_shape_results(program, arguments, &(PtoError){0});
  free(arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (may_name_a_path(data, size)) return DISCARD;
  put_file("manifest.json", data, size);
  PtoProgram *program = pto_program_open(".", &(PtoError){0});
  if (program) shape_results(program);
  pto_program_close(program);
  // `false` is the compiler, so building stops at the first source.
  if (!pto_is_built(".")) require(!pto_build(context, ".", ".", "false"), "`false` built it");
  return 0;
}
