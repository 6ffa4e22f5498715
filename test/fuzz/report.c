// Writes the report of a run. An input is the run's files, with a form feed after each.
#include "ptoc/report.h"
#include "fuzz.h"
#include "support/arena.h"
#include <sys/stat.h>

static const struct {
  const char *path;
  bool is_json;
} files[] = {{"profile.json", true},
             {"manifest.json", true},
             {"merged_swimlane.json", true},
             {"kernels/kernel.pto", false},
             {"ir/block.mlir", false}};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  mkdir("kernels", ACCESSPERMS);
  mkdir("ir", ACCESSPERMS);
  return setenv("PATH", "absent", true); // so that Graphviz is not run
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *end = data + size;
  for (size_t i = 0; i < COUNT(files); i++) {
    const uint8_t *feed = memchr(data, '\f', (size_t)(end - data));
    size_t length = (size_t)((feed ? feed : end) - data);
    if (files[i].is_json && may_name_a_path(data, length)) return DISCARD;
    put_file(files[i].path, data, length);
    data = feed ? feed + 1 : end;
  }
  (void)remove("report.html");
  (void)pto_write_report((const char *[]){"."}, 1, "report.html", &(PtoError){0});
  return 0;
}
