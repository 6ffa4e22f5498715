// Compiles .pto to tile C++, with PTOAS's command line.
#include "ptoc/assembler.h"
#include "ptoc/compiler.h"
#include "ptoc/tools.h"
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const char *program = "pto-as";

static int fail(const char *subject, const char *reason) {
  fprintf(stderr, "%s: error: %s%s%s\n", program, subject, *reason ? ": " : "", reason);
  return 1;
}

static void write_to(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

static bool is_flag(const char *word, const char *name) {
  return word[0] == '-' && strcmp(word + 1 + (word[1] == '-'), name) == 0;
}

static void print_help(void) {
  printf("Usage: %s [FLAG]... [INPUT.pto] [-o OUTPUT.cpp]\n"
         "Input and output default to the standard streams.\n\n",
         program);
  pto_as_describe_flags(write_to, stdout);
  printf("  --%-36s %s\n", "emit-pto-ir", "write the lowered .pto, not C++");
  printf("  --%-36s %s\n", "list-ops", "describe every op");
  printf("  --version\n  --help\n");
}

static int assemble(const char *input, const char *output, const PtoAsOptions *options,
                    bool keeps_ir) {
  // The context and the module are left to the end of the process, which frees them sooner.
  // They stay reachable, so that a leak checker reports only what was lost.
  __attribute__((used)) static MlirContext context;
  __attribute__((used)) static MlirModule module;
  context = pto_context_create();
  pto_print_diagnostics(context);
  module = pto_module_read(context, input, options->target, NULL);
  if (!module.ptr) return 1;
  MlirOperation root = mlirModuleGetOperation(module);
  if (!pto_as_lower(root, options)) return 1;
  char *text = NULL;
  size_t length = 0;
  FILE *memory = open_memstream(&text, &length);
  if (!memory) return fail(strerror(errno), "");
  int status = !(keeps_ir ? pto_as_export(root, false, write_to, memory)
                          : pto_as_emit(root, write_to, memory));
  if (ferror(memory) | fclose(memory)) status = fail(strerror(errno), "");
  PtoError error;
  if (!status && !pto_write_output(output, mlirStringRefCreate(text, length), &error))
    status = fail(error.message, "");
  free(text);
  return status;
}

// A long kernel's IR is walked many times. Huge pages spare that most faults and TLB misses.
static void use_huge_pages(void) {
  enum { HEAP = 512 << 20, PAGE = 4096, SMALL = 4 << 20 }; // a short kernel stays within SMALL
  mallopt(M_TOP_PAD, HEAP), mallopt(M_TRIM_THRESHOLD, 2 * HEAP), mallopt(M_MMAP_MAX, 0);
  char *volatile first = malloc(SMALL);
  char *start = first + SMALL - (uintptr_t)(first + SMALL) % PAGE;
  if (first) (void)madvise(start, HEAP, MADV_HUGEPAGE);
  free(first);
}

int main(int argc, char **argv) {
  use_huge_pages();
  if (argc) program = strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0];
  PtoAsOptions options = {0};
  PtoError error;
  const char *input = NULL, *output = "-";
  bool keeps_ir = false;
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i];
    int taken = pto_as_read_flag(&options, argv + i, &error);
    if (taken < 0) return fail(error.message, "");
    if (taken) i += taken - 1;
    else if (is_flag(word, "help") || is_flag(word, "help-hidden") || is_flag(word, "h"))
      return print_help(), 0;
    else if (is_flag(word, "version")) return puts("ptoas 0.60 (ptoc " PTO_VERSION ")") < 0;
    else if (is_flag(word, "list-ops")) return pto_as_describe_ops(write_to, stdout), 0;
    else if (is_flag(word, "emit-pto-ir")) keeps_ir = true;
    else if (is_flag(word, "o") && i + 1 == argc) return fail(word, "needs a file name");
    else if (is_flag(word, "o")) output = argv[++i];
    else if (strncmp(word, "-o=", 3) == 0) output = word + 3;
    else if (word[0] == '-' && word[1]) return fail(word, "unknown flag; see --help");
    else if (input) return fail(word, "there can be only one input");
    else input = word;
  }
  return assemble(input ? input : "-", output, &options, keeps_ir);
}
