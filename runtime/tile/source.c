#include "tile/source.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_CALLS = 24 };

// Calls in one library, the innermost first.
typedef struct {
  Dl_info library;
  int count;
  char offsets[MOST_CALLS][24];
} Calls;

static bool add_call(Calls *calls, const void *return_address) {
  Dl_info library;
  if (calls->count == MOST_CALLS || !dladdr(return_address, &library) ||
      (calls->count && library.dli_fbase != calls->library.dli_fbase))
    return false;
  calls->library = library;
  (void)snprintf(calls->offsets[calls->count++], sizeof *calls->offsets, "%#" PRIxPTR,
                 (uintptr_t)return_address - 1 - (uintptr_t)library.dli_fbase);
  return true;
}

static bool is_isa_header(const char *file) {
  return strstr(file, "include/pto/") || strstr(file, "include/ptoc/") || strstr(file, "pkg_inc/");
}

// The first line of the calls, and of those that were inlined in them; without a file if none is
// known.
static PtoSite first_line(Calls *calls, bool skips_headers) {
  PtoSite site = {0};
  int ends[2];
  if (!calls->count || pipe2(ends, O_CLOEXEC) != 0) return site;
  char *words[MOST_CALLS + 5] = {"addr2line", "-i", "-e", (char *)calls->library.dli_fname};
  for (int i = 0; i < calls->count; i++) words[4 + i] = calls->offsets[i];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child;
  bool started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  FILE *answer = fdopen(ends[0], "r");
  char *text = NULL;
  for (size_t size = 0; answer && getline(&text, &size, answer) > 0;) {
    const char *colon = strrchr(text, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    if (!site.file && line > 0 && !(skips_headers && is_isa_header(text)))
      site = (PtoSite){strndup(text, (size_t)(colon - text)), (int32_t)line};
  }
  free(text);
  (void)(answer ? fclose(answer) : close(ends[0]));
  if (started) waitpid(child, NULL, 0);
  return site;
}

PtoSite source_of(const void *code) {
  Calls calls = {0};
  if (!add_call(&calls, code)) return (PtoSite){0};
  PtoSite site = first_line(&calls, false);
  const char *slash = strrchr(calls.library.dli_fname, '/');
  return site.file ? site : (PtoSite){strdup(slash ? slash + 1 : calls.library.dli_fname), 0};
}

// Passes the runtime's own frames, and ends with the kernel's, well before the fiber's first.
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context) {
  Calls *calls = context;
  Dl_info own, other;
  const void *address = (const void *)_Unwind_GetIP(frame); // NOLINT(performance-no-int-to-ptr)
  if (!calls->count && dladdr((const void *)add_frame, &own) && dladdr(address, &other) &&
      own.dli_fbase == other.dli_fbase)
    return _URC_NO_REASON;
  return add_call(calls, address) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

SiteText source_of_step(PtoSite site) {
  Calls calls = {0};
  if (site.file && is_isa_header(site.file)) _Unwind_Backtrace(add_frame, &calls);
  PtoSite caller = first_line(&calls, true);
  SiteText out;
  if (caller.file)
    (void)snprintf(out.text, sizeof out.text, "%s:%d: %s:%d", caller.file, caller.line, site.file,
                   site.line);
  else (void)snprintf(out.text, sizeof out.text, "%s:%d", site.file, site.line);
  free((char *)caller.file);
  return out;
}
