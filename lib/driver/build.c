// Runs the host's C++ compiler on a saved program. No shell is involved.
#include "driver/program.h"
#include "support/system.h"
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef VEC(char *) Words;

static void add_words(Arena *arena, Words *words, const char *text) {
  char *rest = arena_printf(arena, "%s", text);
  for (char *word; (word = strsep(&rest, " \t"));)
    if (*word) VEC_PUSH(arena, words, word);
}

// The folder of the runtime's library. Its headers are in `include`, beside that folder.
static const char *runtime_folder(Arena *arena) {
  Dl_info info;
  char path[PATH_MAX];
  if (!dladdr((const void *)pto_program_open, &info) || !realpath(info.dli_fname, path)) return ".";
  return arena_printf(arena, "%.*s", (int)(strrchr(path, '/') - path), path);
}

// A path that the compiler cannot take for a flag.
static char *as_operand(Arena *arena, const char *path) {
  return arena_printf(arena, "%s%s", strchr("-@", *path) ? "./" : "", path);
}

// The work is in the runtime's kernels, so optimising this code would only slow the first call.
static void add_compiling(const Program *program, Words *words, const char *source,
                          const char *const *flags) {
  Arena *arena = program->arena;
  add_words(arena, words, "-O0 -w -fwrapv -fPIC -pipe");
  add_words(arena, words,
            "-fsanitize=integer-divide-by-zero"); // runtime/task/division.c reports it
  VEC_PUSH(arena, words, arena_printf(arena, "-D%s", program->target->macro));
  VEC_PUSH(arena, words, arena_printf(arena, "-I%s/../include", runtime_folder(arena)));
  VEC_PUSH(arena, words, as_operand(arena, source));
  for (; *flags; flags++) VEC_PUSH(arena, words, arena_printf(arena, "%s", *flags));
}

static void add_linking(Arena *arena, Words *words, const char *library) {
  VEC_PUSH(arena, words, arena_printf(arena, "-o%s", as_operand(arena, library)));
  VEC_PUSH(arena, words, arena_printf(arena, "-L%s", runtime_folder(arena)));
  add_words(arena, words, "-shared -Wl,-Bsymbolic -lpto_runtime");
}

// The copy of pto-isa whose headers the program's kernels meet, or NULL.
static const char *device_root(const Program *program) {
  const char *root = program->isa_root ? program->isa_root : getenv("PTO_ISA_ROOT");
  return root && *root && program->target->npu_arch ? root : NULL;
}

// The flags that put the program's copy of pto-isa before our headers; none if it has no copy.
static bool find_device_headers(const Program *program, Words *out_words) {
  Arena *arena = program->arena;
  const char *root = device_root(program);
  if (!root) return true;
  const char *const needed[] = {"pto-inst.hpp",
                                arena_printf(arena, "npu/%s", program->target->name)};
  for (size_t i = 0; i < COUNT(needed); i++)
    if (access(arena_printf(arena, "%s/include/pto/%s", root, needed[i]), R_OK) != 0)
      return loc_error(program->loc,
                       "PTO_ISA_ROOT or isa_root is '%s', which is no copy of pto-isa: it has no "
                       "include/pto/%s",
                       root, needed[i]);
  VEC_PUSH(arena, out_words, arena_printf(arena, "-I%s/include", root));
  VEC_PUSH(arena, out_words, arena_printf(arena, "-I%s/pkg_inc", root));
  VEC_PUSH(arena, out_words, arena_printf(arena, "-D__NPU_ARCH__=%d", program->target->npu_arch));
  add_words(arena, out_words, "-include ptoc/device/prelude.hpp -fno-caret-diagnostics");
  return true;
}

static Words command(Arena *arena, const char *cxx, Words rest) {
  Words words = {0};
  if (access(cxx, X_OK) == 0) VEC_PUSH(arena, &words, arena_printf(arena, "%s", cxx));
  else add_words(arena, &words, cxx);
  FOR_EACH(word, rest) VEC_PUSH(arena, &words, *word);
  VEC_PUSH(arena, &words, NULL);
  return words;
}

// Gives the compiler's name, or NULL if none was chosen and none is installed.
static const char *start_compiler(const Program *program, Words arguments, int *out_error,
                                  int *out_status, Text *output) {
  const char *cxx = program->cxx && *program->cxx ? program->cxx : getenv("CXX");
  const char *defaults[] = {"clang++-22", "clang++", "c++", "g++"};
  bool given = cxx && cxx[strspn(cxx, " \t")];
  *out_error = ENOENT;
  for (size_t i = 0; i < (given ? 1 : COUNT(defaults)) && *out_error == ENOENT; i++) {
    if (!given) cxx = defaults[i];
    *out_error = run_command(command(program->arena, cxx, arguments).at, out_status, output);
  }
  return given || *out_error != ENOENT ? cxx : NULL;
}

// Has every load and store call ptoc/pointers.h. g++ makes such calls by default.
static void add_instrumentation(const Program *program, Words *words) {
  Text version = {.arena = program->arena};
  Words question = {0};
  add_words(program->arena, &question, "--version");
  start_compiler(program, question, &(int){0}, &(int){0}, &version);
  add_words(program->arena, words,
            "-g1 -gdwarf-4 -fsanitize=kernel-address -DPTO_WATCH_POINTERS -include ptoc/pointers.h "
            "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset");
  if (strstr(text_string(&version), "clang"))
    add_words(program->arena, words,
              "-mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-stack=0 "
              "-mllvm -asan-globals=0 -mllvm -asan-opt-same-temp=0");
}

// `purpose` ends the sentence "the C++ compiler failed".
static bool run_compiler(const Program *program, Words arguments, const char *purpose) {
  Text output = {.arena = program->arena};
  int status = 0, error;
  const char *cxx = start_compiler(program, arguments, &error, &status, &output);
  if (!cxx)
    return loc_error(program->loc, "found no C++ compiler: install clang++ or g++, or set CXX");
  if (error)
    return loc_error(program->loc, "cannot run the C++ compiler '%s': %s; set CXX", cxx,
                     strerror(error));
  if (WIFSIGNALED(status))
    return loc_error(program->loc, "the C++ compiler '%s' was ended by signal %d (%s)\n%.4000s",
                     cxx, WTERMSIG(status), strsignal(WTERMSIG(status)), text_string(&output));
  return status == 0 || loc_error(program->loc, "the C++ compiler '%s' failed%s:\n%.4000s", cxx,
                                  purpose, text_string(&output));
}

// The library gets its name only once it is whole.
bool build_library(const Program *program, const char *source, const char *library,
                   const char *const *flags, int traits) {
  const char *on_device = " on pto-isa's device headers";
  Arena *arena = program->arena;
  Words words = {0};
  if (traits & HAS_KERNELS && !find_device_headers(program, &words)) return false;
  if (words.len && !program->target->has_intrinsics) {
    add_words(arena, &words, "-fsyntax-only");
    add_compiling(program, &words, source, flags);
    if (!run_compiler(program, words, on_device)) return false;
    words.len = 0;
  }
  const char *purpose = words.len ? on_device : "";
  if (words.len || traits & HAND_WRITTEN) add_instrumentation(program, &words);
  else add_words(arena, &words, "-DPTO_TYPES_VERIFIED");
  const char *unfinished = arena_printf(arena, "%s.%d", library, gettid());
  add_compiling(program, &words, source, flags);
  add_linking(arena, &words, unfinished);
  bool ok = run_compiler(program, words, purpose) &&
            (access(unfinished, R_OK) == 0 ||
             loc_error(program->loc, "the C++ compiler failed to write a library")) &&
            (rename(unfinished, library) == 0 ||
             loc_error(program->loc, "cannot write %s: %s", library, strerror(errno)));
  if (!ok) unlink(unfinished);
  return ok;
}

#define UNITY_FLAGS "-std=c++17", "-fno-exceptions", "-nostdlib"

static bool has_kernel_for(const Program *program, bool cube) {
  FOR_EACH(kernel, program->kernels)
    if (kernel->cube == cube) return true;
  return false;
}

// Device headers give one function different bodies for cube and vector cores, so each kind of core
// gets a library of its own.
static bool build_by_core(const Program *program, const char *directory, const char *source,
                          const char *library) {
  Arena *arena = program->arena;
  const char *links[] = {
      UNITY_FLAGS, "-Wl,--no-as-needed", arena_printf(arena, "-L%s", directory), NULL, NULL, NULL};
  const char **link = links + COUNT(links) - 3;
  for (int cube = 0; cube < 2; cube++) {
    if (!has_kernel_for(program, cube)) continue;
    const char *name = cube ? "cube.so" : "vector.so";
    const char *flags[] = {UNITY_FLAGS, cube ? "-D__DAV_CUBE__" : "-D__DAV_VEC__",
                           arena_printf(arena, "-Wl,-soname,$ORIGIN/%s", name), NULL};
    if (!build_library(program, source, arena_printf(arena, "%s/%s", directory, name), flags,
                       HAS_KERNELS))
      return false;
    *link++ = arena_printf(arena, "-l:%s", name);
  }
  return build_library(program, source, library, links, 0);
}

bool build_program(const Program *program, const char *directory) {
  static const char *const flags[] = {UNITY_FLAGS, "-D__DAV_CUBE__", "-D__DAV_VEC__", NULL};
  if (program->apart)
    return pto_build_with(mlirLocationGetContext(program->loc), directory, directory,
                          (PtoCompileOptions){.cxx = program->cxx, .isa_root = program->isa_root});
  const char *source = arena_printf(program->arena, "%s/program.cpp", directory);
  const char *library = arena_printf(program->arena, "%s/program.so", directory);
  if (device_root(program) && has_kernel_for(program, true) && has_kernel_for(program, false))
    return build_by_core(program, directory, source, library);
  return build_library(program, source, library, flags, HAS_KERNELS);
}
