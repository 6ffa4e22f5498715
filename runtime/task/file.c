#include "task/file.h"
#include "ptoc/files.h"
#include "task/support.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(FILE *file, FileWriter *write, const void *context) {
  if (!file) return false;
  bool written = write(file, context);
  int reason = errno;
  if (fclose(file) != 0) return false;
  errno = reason;
  return written;
}

static bool replace(const char *path, FileWriter *write, const void *context) {
  struct stat old;
  char resolved[PATH_MAX], temporary[PATH_MAX + 64];
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return write_and_close(fopen(path, "we"), write, context);
  if (exists && access(path, W_OK) != 0) return false;
  if (exists && realpath(path, resolved)) path = resolved;

  (void)snprintf(temporary, sizeof temporary, "%s.%d-%" PRIx64, path, gettid(), clock_now());
  FILE *file = fopen(temporary, "wxe");
  if (!file) return false;
  if (exists) fchmod(fileno(file), old.st_mode & ACCESSPERMS);
  if (write_and_close(file, write, context) && rename(temporary, path) == 0) return true;
  int reason = errno;
  unlink(temporary);
  errno = reason;
  return false;
}

bool file_replace(const char *path, FileWriter *write, const void *context, PtoError *error) {
  return replace(path, write, context) ||
         pto_fail(error, "cannot write %s: %s", path, strerror(errno));
}

typedef struct {
  const void *at;
  size_t count;
} Bytes;

static bool write_bytes(FILE *file, const void *context) {
  const Bytes *bytes = context;
  return !bytes->count || fwrite(bytes->at, bytes->count, 1, file) == 1;
}

bool pto_write_file(const char *path, const void *bytes, size_t count, PtoError *error) {
  return file_replace(path, write_bytes, &(Bytes){bytes, count}, error);
}
