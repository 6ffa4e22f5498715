#include "scratch.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MANIFEST "manifest.json"

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

// A compiler that outlives the tool may add a file meanwhile.
static void remove_folder(const char *path) {
  for (int tries = 0; tries < 3 && access(path, F_OK) == 0; tries++)
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// In a session of its own, so that a signal to the tool's whole group spares it.
static _Noreturn void sweep(const char *path, const char *made_parent, const int leash[2]) {
  setsid();
  close(leash[1]);
  char nothing;
  while (read(leash[0], &nothing, 1) < 0 && errno == EINTR) continue;
  remove_folder(path);
  if (made_parent) rmdir(made_parent);
  _exit(0);
}

static bool make_in(Scratch *scratch, const char *parent, const char *prefix, bool made_parent) {
  (void)snprintf(scratch->path, sizeof scratch->path, "%s/%spto-run.XXXXXX", parent, prefix);
  if (!mkdtemp(scratch->path)) {
    *scratch->path = 0;
    return false;
  }
  int leash[2] = {-1, -1};
  scratch->sweeper = pipe2(leash, O_CLOEXEC) == 0 ? fork() : -1;
  if (scratch->sweeper == 0) sweep(scratch->path, made_parent ? parent : NULL, leash);
  if (leash[0] >= 0) close(leash[0]);
  scratch->leash = leash[1];
  return true;
}

bool scratch_make(Scratch *scratch, PtoError *error) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  return make_in(scratch, parent, "", false) ||
         pto_fail(error, "cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
}

bool scratch_make_for(Scratch *scratch, const char *directory, PtoError *error) {
  bool made = mkdir(directory, 0777) == 0;
  if (!made && errno != EEXIST)
    return pto_fail(error, "cannot make %s: %s", directory, strerror(errno));
  return make_in(scratch, directory, ".", made) ||
         pto_fail(error, "cannot write in %s: %s", directory, strerror(errno));
}

// A folder is merged with one of its name. An empty name stands for all but the manifest.
static bool move_entry(int from, int to, const char *name) {
  if (*name && renameat(from, name, to, name) == 0) return true;
  if (*name && errno != ENOTEMPTY && errno != EEXIST) return false;
  int target = openat(to, *name ? name : ".", O_DIRECTORY | O_CLOEXEC);
  int source = target < 0 ? -1 : openat(from, *name ? name : ".", O_DIRECTORY | O_CLOEXEC);
  DIR *folder = source < 0 ? NULL : fdopendir(source);
  bool ok = folder;
  for (struct dirent *entry; ok && (entry = readdir(folder));) {
    const char *own = entry->d_name;
    if (strcmp(own, ".") != 0 && strcmp(own, "..") != 0 && (*name || strcmp(own, MANIFEST) != 0))
      ok = move_entry(source, target, own);
  }
  int reason = errno;
  if (folder) closedir(folder);
  if (target >= 0) close(target);
  errno = reason;
  return ok;
}

// The manifest goes first and comes back last, so that no mixture of two programs can be opened.
// Signals wait until then.
bool scratch_install(const Scratch *scratch, const char *directory, PtoError *error) {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  int from = open(scratch->path, O_DIRECTORY | O_CLOEXEC);
  int to = open(directory, O_DIRECTORY | O_CLOEXEC);
  bool ok = (from >= 0 && to >= 0 && (unlinkat(to, MANIFEST, 0) == 0 || errno == ENOENT) &&
             move_entry(from, to, "") && move_entry(from, to, MANIFEST)) ||
            pto_fail(error, "cannot write in %s: %s", directory, strerror(errno));
  if (from >= 0) close(from);
  if (to >= 0) close(to);
  sigprocmask(SIG_SETMASK, &before, NULL);
  return ok;
}

void scratch_remove(Scratch *scratch) {
  if (!*scratch->path) return;
  if (scratch->leash >= 0) close(scratch->leash);
  if (scratch->sweeper > 0) waitpid(scratch->sweeper, NULL, 0);
  else remove_folder(scratch->path);
  *scratch->path = 0;
}
