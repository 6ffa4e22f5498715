// What the fuzzers share. Each writes its input into the current folder, for a reader to open.
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "ptoc/compiler.h"
#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// libFuzzer finds these by name. Returning DISCARD keeps an input out of the corpus.
#pragma GCC visibility push(default)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
#pragma GCC visibility pop
enum { DISCARD = -1 };

static inline void require(bool holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "broken: %s\n", what);
  abort();
}

static inline void put_file(const char *path, const void *data, size_t size) {
  (void)remove(path); // some file systems flush a file that is truncated
  FILE *file = fopen(path, "wbe");
  require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write");
}

static inline MlirLogicalResult ignore(MlirDiagnostic diagnostic, void *data) {
  (void)diagnostic, (void)data;
  return mlirLogicalResultSuccess();
}

static inline MlirContext quiet_context(void) {
  MlirContext context = pto_context_create();
  mlirContextAttachDiagnosticHandler(context, ignore, NULL, NULL);
  return context;
}

// JSON with a slash, however it is spelled, could send a reader to any file of the machine.
static inline bool may_name_a_path(const uint8_t *json, size_t size) {
  return memchr(json, '/', size) || memmem(json, size, "u002", 4);
}

#endif
