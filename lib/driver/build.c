// Runs the host's C++ compiler on a saved program. No shell is involved.
#include "driver/program.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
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

// Gives an errno if the command could not start. Otherwise gives 0, its status and all it printed.
static int run(Words words, int *out_status, Text *output) {
  int pipe_ends[2];
  if (pipe2(pipe_ends, O_CLOEXEC)) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDERR_FILENO);
  pid_t child;
  int error = posix_spawnp(&child, words.at[0], &actions, NULL, words.at, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_ends[1]);
  char piece[4096];
  for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(pipe_ends[0], piece, sizeof piece))) > 0;)
    text_append(output, piece, (size_t)got);
  close(pipe_ends[0]);
  // A host that ignores SIGCHLD leaves no status to collect; a missing library then tells.
  if (!error && TEMP_FAILURE_RETRY(waitpid(child, out_status, 0)) < 0) *out_status = 0;
  return error;
}

bool build_library(const Program *program, const char *cxx, const char *source, const char *library,
                   const char *const *flags) {
  if (!cxx || !*cxx) cxx = getenv("CXX");
  const char *defaults[] = {"clang++-22", "clang++", "c++"};
  bool given = cxx && cxx[strspn(cxx, " \t")];
  Text output = {.arena = program->arena};
  int status = 0, error = ENOENT;
  for (size_t i = 0; i < (given ? 1 : COUNT(defaults)) && error == ENOENT; i++) {
    if (!given) cxx = defaults[i];
    error = run(command(program->arena, cxx, arguments(program, source, library, flags)), &status,
                &output);
  }
  if (error)
    return loc_error(program->loc, "cannot run the C++ compiler '%s': %s; set CXX", cxx,
                     strerror(error));
  if (status == 0 && access(library, R_OK) == 0) return true;
  return loc_error(program->loc, "the C++ compiler '%s' failed:\n%.4000s", cxx,
                   text_string(&output));
}

bool build_program(const Program *program, const char *directory, const char *cxx) {
  static const char *const flags[] = {"-std=c++17",     "-fno-exceptions", "-nostdlib",
                                      "-D__DAV_CUBE__", "-D__DAV_VEC__",   NULL};
  if (program->apart)
    return pto_build(mlirLocationGetContext(program->loc), directory, directory, cxx);
  return build_library(program, cxx, arena_printf(program->arena, "%s/program.cpp", directory),
                       arena_printf(program->arena, "%s/program.so", directory), flags);
}
