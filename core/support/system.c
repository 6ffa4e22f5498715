#include "support/system.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int read_stream(FILE *file, Text *text) {
  char piece[1 << 16];
  while (!feof(file) && !ferror(file))
    text_append(text, piece, fread(piece, 1, sizeof piece, file));
  return ferror(file) ? errno : 0;
}

int read_file(const char *path, Text *text) {
  FILE *file = fopen(path, "re");
  if (!file) return errno;
  int error = read_stream(file, text);
  (void)fclose(file);
  return error;
}

int run_command(char *const *words, int *out_status, Text *output) {
  int pipe_ends[2];
  if (pipe2(pipe_ends, O_CLOEXEC)) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDERR_FILENO);
  pid_t child;
  int error = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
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
