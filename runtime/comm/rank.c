// A process that is a rank: how it joins the others, and how pto-rank lives and dies.
#include "comm/host.h"
#include "task/pool.h"
#include "task/task.h"
#include "tile/fabric.h"

#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

bool find_companion(const char *name, char out_path[PATH_MAX], PtoError *error) {
  Dl_info library;
  dladdr(&pto_fabric, &library);
  const char *slash = strrchr(library.dli_fname, '/');
  (void)snprintf(out_path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - library.dli_fname) : 0,
                 library.dli_fname, name);
  return access(out_path, R_OK) == 0 ||
         pto_fail(error,
                  "several ranks need MPI, and this build has no %s. Install libopenmpi-dev and "
                  "openmpi-bin, and build ptoc again",
                  out_path);
}

bool join_world(bool several, PtoError *error) {
  pto_fabric.self = (Membership){.count = 1, .on_machine = 1};
  pto_is_rank = true;
  if (!several) return true;
  char path[PATH_MAX];
  int per_host = PTO_MAX_RANKS;
  if (!read_setting("PTO_RANKS_PER_HOST", 1, PTO_MAX_RANKS, &per_host, error) ||
      !find_companion(TRANSPORT_LIBRARY, path, error))
    return false;
  void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL); // MPI's own plugins need its symbols
  if (!library || !(pto_fabric.transport = dlsym(library, TRANSPORT_SYMBOL)))
    return pto_fail(error, "cannot load MPI: %s", dlerror());
  pto_fabric.self = pto_fabric.transport->join(per_host);
  return true;
}

static Link host = {.way = TO_HOST};

static int launcher = -1; // a handle on the mpirun that the host started

static void find_launcher(void) {
  char path[64], command[sizeof "mpirun"] = "";
  pid_t parent = getppid();
  (void)snprintf(path, sizeof path, "/proc/%d/cmdline", parent);
  FILE *file = fopen(path, "re");
  if (!file) return;
  if (fread(command, sizeof command, 1, file) && memcmp(command, "mpirun", sizeof command) == 0)
    launcher = (int)syscall(SYS_pidfd_open, parent, 0);
  (void)fclose(file);
}

// mpirun sometimes deadlocks as it cleans up after ranks that failed. The host then kills it; if
// the host is gone, a process left behind for a moment does.
static _Noreturn void abandon(bool host_is_gone) {
  enum { GRACE_MS = 3000 };
  if (host_is_gone && launcher >= 0 && _Fork() == 0) {
    setsid();
    dup2(launcher, 0);
    close_range(1, ~0U, 0);
    if (poll(&(struct pollfd){0, POLLIN, 0}, 1, GRACE_MS) == 0)
      syscall(SYS_pidfd_send_signal, 0, SIGKILL, NULL, 0);
  }
  _exit(1);
}

// A host that only ends its ranks shuts its side of the socket, and does not close it.
static bool has_hung_up(void) { return poll(&(struct pollfd){host.peer, 0, 0}, 1, 0) > 0; }

// Even a kernel that never calls the runtime must not outlive the host.
static void *end_with_host(void *unused) {
  while (poll(&(struct pollfd){host.peer, POLLRDHUP, 0}, 1, -1) <= 0) continue;
  abandon(has_hung_up());
  return unused;
}

// When one rank dies, mpirun ends the others. The host must know which was which.
static void say_last_words(int number, siginfo_t *info, void *context) {
  (void)context;
  PtoError text = {""};
  error_append(&text, "died of SIG%s", sigabbrev_np(number));
  if (core_current()) {
    error_append(&text, " in ");
    core_append(&text, core_current());
  }
  bool is_bystander = number == SIGTERM && info->si_pid == getppid();
  link_send(&host, (Message){SAY_DYING, {is_bystander}, strlen(text.message)}, text.message);
  _exit(128 + number);
}

static bool connect_to_host(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strnlen(name, sizeof address.sun_path - 1);
  memcpy(address.sun_path + 1, name, length);
  host.peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return connect(host.peer, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0 &&
         socket_is_ours(host.peer);
}

// Its arguments are the host's socket and the number of ranks.
int pto_rank_main(int argc, char **argv) {
  PtoError error = {"only pto_ranks_start can start this program"};
  find_launcher();
  if (argc != 3 || !connect_to_host(argv[1]) || !thread_start(end_with_host, NULL) ||
      !join_world(strcmp(argv[2], "1") != 0, &error)) {
    (void)fprintf(stderr, "pto-rank: error: %s\n", error.message);
    abandon(argc == 3 && has_hung_up());
  }
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGTERM};
  struct sigaction action = {.sa_sigaction = say_last_words, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  for (size_t i = 0; i < COUNT_OF(fatal); i++) sigaction(fatal[i], &action, NULL);
  (void)setvbuf(stdout, NULL, _IOLBF, 0);

  Message hello = {SAY_HELLO, {(uint64_t)pto_fabric.self.rank}, 0};
  if (!link_send(&host, hello, NULL) || !serve(&host)) abandon(has_hung_up());
  if (pto_fabric.transport) pto_fabric.transport->leave();
  return 0;
}
