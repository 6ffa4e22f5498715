// Loads the device code that a host object carries. Each image has names of its own, so one
// function may have different bodies for the host, the cube and the vector cores.
#include "launch/launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The file stays open: its name tells the loader one image from another, and addr2line reads it.
static void *load(const PtoImage *image, PtoError *error) {
  int file = memfd_create("pto-kernels", MFD_CLOEXEC);
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
  bool is_written = file >= 0 && write(file, image->bytes, image->size) == (ssize_t)image->size;
  void *library = is_written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library) return library;
  pto_fail(error, "cannot load the kernel: %s", is_written ? dlerror() : strerror(errno));
  if (file >= 0) close(file);
  return NULL;
}

DeviceFunction *image_function(PtoImage *image, const char *symbol, PtoError *error) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  if (!image->library) image->library = load(image, error);
  void *library = image->library;
  pthread_mutex_unlock(&lock);
  void *function = library ? dlsym(library, symbol) : NULL;
  if (library && !function) pto_fail(error, "cannot load the kernel: %s", dlerror());
  return (DeviceFunction *)function;
}
