// Opens and closes a program directory.
#include "task/program.h"
#include "task/support.h"

#include <cjson/cJSON.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The loader maps segments unchecked, and dies of SIGBUS if the file ends inside one.
static bool is_whole_elf(int file, uint64_t size) {
  ElfW(Ehdr) header;
  if (pread(file, &header, sizeof header, 0) != sizeof header ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return false;
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    off_t at = (off_t)(header.e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, at) != sizeof segment || segment.p_offset > size ||
        segment.p_filesz > size - segment.p_offset)
      return false;
  }
  return true;
}

static bool inspect_library(const char *path, ino_t *out_inode, PtoError *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return pto_fail(error, "%s: %s", path, strerror(errno));
  struct stat status = {0};
  bool whole = fstat(file, &status) == 0 && is_whole_elf(file, (uint64_t)status.st_size);
  close(file);
  *out_inode = status.st_ino;
  return whole || pto_fail(error, "%s: not a shared library, or cut short", path);
}

static bool join(char path[PATH_MAX], const char *directory, const char *between, const char *name,
                 PtoError *error) {
  return snprintf(path, PATH_MAX, "%s/%s%s", directory, between, name) < PATH_MAX ||
         pto_fail(error, "%.200s: the path is too long", directory);
}

static bool open_library(PtoProgram *program, const char *directory, PtoError *error) {
  char path[PATH_MAX], unique[PATH_MAX];
  ino_t inode = 0;
  if (!join(path, directory, "", program->library_name, error) ||
      !inspect_library(path, &inode, error))
    return false;

  // dlopen knows a library by name, and would give the old code for a directory rebuilt while the
  // old program is open. So the name spells the file's inode, in steps that lead nowhere.
  char steps[2 * sizeof inode * CHAR_BIT + 1] = "";
  for (char *end = steps; inode; inode >>= 1) end = stpcpy(end, inode & 1 ? "./" : "/");
  if (!join(unique, directory, steps, program->library_name, error)) return false;
  program->library = dlopen(unique, RTLD_NOW | RTLD_LOCAL);
  if (program->library) return true;

  const char *reason = dlerror();
  size_t length = strlen(unique);
  if (strncmp(reason, unique, length) == 0) return pto_fail(error, "%s%s", path, reason + length);
  return pto_fail(error, "%s: %s", path, reason);
}

static bool find_function(const PtoProgram *program, const char *directory, const char *symbol,
                          void *out_function, PtoError *error) {
  void *address = dlsym(program->library, symbol);
  memcpy(out_function, (void *)&address, sizeof address);
  return address ||
         pto_fail(error, "%s/%s does not export '%s'", directory, program->library_name, symbol);
}

static bool load(PtoProgram *program, const char *directory, PtoError *error) {
  char path[PATH_MAX];
  if (!join(path, directory, "", "manifest.json", error) || !manifest_read(program, path, error) ||
      !open_library(program, directory, error) ||
      !find_function(program, directory, "aicpu_orchestration_config", (void *)&program->config,
                     error) ||
      !find_function(program, directory, program->entry_name, (void *)&program->entry, error))
    return false;
  program->directory = realpath(directory, NULL);
  for (size_t i = 0; i < program->kernel_count; i++) {
    Kernel *kernel = &program->kernels[i];
    if (!find_function(program, directory, kernel->symbol, (void *)&kernel->entry, error))
      return false;
  }
  return true;
}

PtoProgram *pto_program_open(const char *directory, PtoError *error) {
  PtoProgram *program = calloc(1, sizeof *program);
  if (program ? load(program, directory, error) : pto_fail(error, "out of memory")) return program;
  pto_program_close(program);
  return NULL;
}

void pto_program_close(PtoProgram *program) {
  if (!program) return;
  if (program->library) dlclose(program->library);
  cJSON_Delete(program->manifest);
  free(program->parameters);
  free(program->placements);
  for (size_t i = 0; program->kernels && i < program->kernel_count; i++)
    free(program->kernels[i].grid);
  free(program->directory);
  free(program->submits);
  free(program->kernels);
  free(program);
}

const PtoParameter *pto_program_parameters(const PtoProgram *program, size_t *out_count) {
  *out_count = program->parameter_count;
  return program->parameters;
}
