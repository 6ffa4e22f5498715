#include "scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

static void remove_folder(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

// In a session of its own, so that a signal to the tool's whole group spares it.
static _Noreturn void sweep(const char *path, const int leash[2]) {
  setsid();
  close(leash[1]);
  char nothing;
  while (read(leash[0], &nothing, 1) < 0 && errno == EINTR) continue;
  remove_folder(path);
  _exit(0);
}

bool scratch_make(Scratch *scratch, PtoError *error) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  (void)snprintf(scratch->path, sizeof scratch->path, "%s/pto-run.XXXXXX", parent);
  if (!mkdtemp(scratch->path)) {
    *scratch->path = 0;
    return pto_fail(error, "cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
  }
  int leash[2] = {-1, -1};
  scratch->sweeper = pipe2(leash, O_CLOEXEC) == 0 ? fork() : -1;
  if (scratch->sweeper == 0) sweep(scratch->path, leash);
  if (leash[0] >= 0) close(leash[0]);
  scratch->leash = leash[1];
  return true;
}

void scratch_remove(Scratch *scratch) {
  if (!*scratch->path) return;
  if (scratch->leash >= 0) close(scratch->leash);
  if (scratch->sweeper > 0) waitpid(scratch->sweeper, NULL, 0);
  else remove_folder(scratch->path);
  *scratch->path = 0;
}
