// Finds a line of source by asking addr2line, which comes with the linker that has built the code.
#include "check/findings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Leaves `answer` as it is if there is none.
static void ask(const char *library, uintptr_t offset, char answer[PATH_MAX]) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  char address[32];
  (void)snprintf(address, sizeof address, "%#" PRIxPTR, offset);
  char *const words[] = {"addr2line", "-e", (char *)library, address, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child;
  bool started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (started) waitpid(child, NULL, 0); // its one line fits in the pipe
  ssize_t length = read(ends[0], answer, PATH_MAX - 1);
  if (length > 0) answer[length] = '\0';
  close(ends[0]);
}

PtoSite source_of(const void *code) {
  Dl_info info;
  if (!dladdr(code, &info)) return (PtoSite){0};
  char answer[PATH_MAX] = "";
  ask(info.dli_fname, (uintptr_t)code - 1 - (uintptr_t)info.dli_fbase, answer); // in the call
  const char *colon = strrchr(answer, ':');
  long line = colon ? strtol(colon + 1, NULL, 10) : 0;
  if (line > 0) return (PtoSite){strndup(answer, (size_t)(colon - answer)), (int32_t)line};
  const char *slash = strrchr(info.dli_fname, '/');
  return (PtoSite){strdup(slash ? slash + 1 : info.dli_fname), 0};
}
