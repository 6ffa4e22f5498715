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
static Words arguments(const Program *program, const char *source, const char *library,
                       const char *const *flags) {
  Arena *arena = program->arena;
  const char *runtime = runtime_folder(arena);
  Words words = {0};
  add_words(arena, &words, "-O0 -w -fwrapv -fPIC -shared -pipe -Wl,-Bsymbolic");
  VEC_PUSH(arena, &words, arena_printf(arena, "-D%s", program->target->macro));
  VEC_PUSH(arena, &words, arena_printf(arena, "-I%s/../include", runtime));
  VEC_PUSH(arena, &words, as_operand(arena, source));
  VEC_PUSH(arena, &words, arena_printf(arena, "-o%s", as_operand(arena, library)));
  VEC_PUSH(arena, &words, arena_printf(arena, "-L%s", runtime));
  for (; *flags; flags++) VEC_PUSH(arena, &words, arena_printf(arena, "%s", *flags));
  add_words(arena, &words, "-lpto_runtime");
  return words;
}

static Words command(Arena *arena, const char *cxx, Words rest) {
  Words words = {0};
  if (access(cxx, X_OK) == 0) VEC_PUSH(arena, &words, arena_printf(arena, "%s", cxx));
  else add_words(arena, &words, cxx);
  FOR_EACH(word, rest) VEC_PUSH(arena, &words, *word);
  VEC_PUSH(arena, &words, NULL);
  return words;
}

static bool run_compiler(const Program *program, const char *cxx, const char *source,
                         const char *library, const char *const *flags) {
  if (!cxx || !*cxx) cxx = getenv("CXX");
  const char *defaults[] = {"clang++-22", "clang++", "c++", "g++"};
  bool given = cxx && cxx[strspn(cxx, " \t")];
  Text output = {.arena = program->arena};
  int status = 0, error = ENOENT;
  for (size_t i = 0; i < (given ? 1 : COUNT(defaults)) && error == ENOENT; i++) {
    if (!given) cxx = defaults[i];
    error = run_command(command(program->arena, cxx, arguments(program, source, library, flags)).at,
                        &status, &output);
  }
  if (error == ENOENT && !given)
    return loc_error(program->loc, "found no C++ compiler: install clang++ or g++, or set CXX");
  if (error)
    return loc_error(program->loc, "cannot run the C++ compiler '%s': %s; set CXX", cxx,
                     strerror(error));
  if (WIFSIGNALED(status))
    return loc_error(program->loc, "the C++ compiler '%s' was ended by signal %d (%s)\n%.4000s",
                     cxx, WTERMSIG(status), strsignal(WTERMSIG(status)), text_string(&output));
  if (status == 0 && access(library, R_OK) == 0) return true;
  return loc_error(program->loc, "the C++ compiler '%s' failed%s:\n%.4000s", cxx,
                   status ? "" : " to write a library", text_string(&output));
}

// The library gets its name only once it is whole.
bool build_library(const Program *program, const char *cxx, const char *source, const char *library,
                   const char *const *flags) {
  const char *unfinished = arena_printf(program->arena, "%s.%d", library, gettid());
  bool ok = run_compiler(program, cxx, source, unfinished, flags) &&
            (rename(unfinished, library) == 0 ||
             loc_error(program->loc, "cannot write %s: %s", library, strerror(errno)));
  if (!ok) unlink(unfinished);
  return ok;
}

bool build_program(const Program *program, const char *directory, const char *cxx) {
  static const char *const flags[] = {"-std=c++17",     "-fno-exceptions", "-nostdlib",
                                      "-D__DAV_CUBE__", "-D__DAV_VEC__",   NULL};
  if (program->apart)
    return pto_build(mlirLocationGetContext(program->loc), directory, directory, cxx);
  return build_library(program, cxx, arena_printf(program->arena, "%s/program.cpp", directory),
                       arena_printf(program->arena, "%s/program.so", directory), flags);
}
