// Starts ranks, or borrows those of an mpirun, and ends them.
#include "comm/host.h"
#include "task/pool.h"
#include "tile/fabric.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_PATIENCE = 30, LOOK_MS = 5, START_MS = 60 * 1000, END_MS = 3000 };

// Ending

// True once the child is no more. The application may have reaped it.
static bool reap(PtoRanks *ranks, int milliseconds) {
  for (int waited = 0; ranks->child; waited += LOOK_MS) {
    if (waitpid(ranks->child, NULL, WNOHANG) != 0) ranks->child = 0;
    else if (waited >= milliseconds) return false;
    else poll(NULL, 0, LOOK_MS);
  }
  return true;
}

// A rank ends when its socket closes; mpirun sees to one that is stopped, and to MPI's files.
static void end_processes(PtoRanks *ranks) {
  for (int r = 0; r < ranks->count; r++) shutdown(ranks->peers[r].link.peer, SHUT_WR);
  if (!reap(ranks, 0)) kill(ranks->child, ranks->count > 1 ? SIGTERM : SIGKILL);
  if (!reap(ranks, END_MS)) kill(ranks->child, SIGKILL);
  reap(ranks, END_MS);
  for (int r = 0; r < ranks->count && ranks->peers[r].link.peer >= 0; r++) // if mpirun was killed
    poll(&(struct pollfd){ranks->peers[r].link.peer, POLLRDHUP, 0}, 1, END_MS);
}

void ranks_break(PtoRanks *ranks) {
  if (ranks->broken) return;
  ranks->broken = true;
  if (ranks->borrowed) return;
  if (ranks->owner == getpid()) end_processes(ranks);
  for (int r = 0; r < ranks->count; r++) close(ranks->peers[r].link.peer);
}

static void dismiss(PtoRanks *ranks) {
  for (int r = ranks->count; r-- > 0;) ranks_ask(ranks, r, (Message){.kind = TELL_QUIT}, NULL);
}

void pto_ranks_stop(PtoRanks *ranks) {
  if (!ranks || ranks->borrowed) return;
  if (!ranks->broken && ranks->owner == getpid()) {
    dismiss(ranks);
    reap(ranks, END_MS);
  }
  ranks_break(ranks);
  for (int r = 0; r < ranks->count; r++) free(ranks->peers[r].payload);
  free(ranks);
}

// Ranks of our own

// They talk only within this machine, and look for no devices, displays or names.
static const char *const local_settings[] = {
    "OMPI_MCA_oob_tcp_if_include=lo",    "PRTE_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_btl_tcp_if_include=lo",    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_if_base_do_not_resolve=1", "HWLOC_COMPONENTS=-gl,-opencl",
    "HWLOC_PLUGINS_PATH=/nonexistent"};

// Ours, and then all of the caller's that are not about MPI's networks.
static char **make_environment(bool over_tcp) {
  size_t count = 0, given = 0;
  while (environ[given]) given++;
  const char **all = calloc(COUNT_OF(local_settings) + given + 2, sizeof *all);
  if (!all) return NULL;
  for (; count < COUNT_OF(local_settings); count++) all[count] = local_settings[count];
  all[count++] = over_tcp ? "OMPI_MCA_btl=self,tcp" : "OMPI_MCA_btl=self,vader";
  for (size_t i = 0, ours = count; i < given; i++) {
    bool is_replaced =
        strstr(environ[i], "_tcp_if_exclude=") ||
        strncmp(environ[i], "PTO_CHECK=", strlen("PTO_CHECK=")) == 0; // each run says
    for (size_t j = 0; j < ours; j++)
      is_replaced |= strncmp(environ[i], all[j], strcspn(all[j], "=") + 1) == 0;
    if (!is_replaced) all[count++] = environ[i];
  }
  return (char **)all;
}

// The child has a process group of its own, so that Ctrl-C reaches only the host.
static int spawn(pid_t *out_child, const char *const *words, bool over_tcp) {
  char **environment = make_environment(over_tcp);
  if (!environment) return ENOMEM;
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  int failure =
      posix_spawnp(out_child, words[0], &files, &attributes, (char *const *)words, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  free((void *)environment);
  return failure;
}

static bool start_child(PtoRanks *ranks, const char *socket_name, PtoError *error) {
  char program[PATH_MAX], library[PATH_MAX], count[16], hosts[32];
  int per_host = PTO_MAX_RANKS;
  if (!read_setting("PTO_RANKS_PER_HOST", 1, PTO_MAX_RANKS, &per_host, error) ||
      !find_companion("pto-rank", program, error) ||
      (ranks->count > 1 && !find_companion(TRANSPORT_LIBRARY, library, error)))
    return false;
  (void)snprintf(count, sizeof count, "%d", ranks->count);
  (void)snprintf(hosts, sizeof hosts, "localhost:%d", ranks->count);
  const char *const alone[] = {program, socket_name, count, NULL};
  const char *const several[] = {"mpirun",
                                 "--quiet",
                                 "--allow-run-as-root",
                                 "--oversubscribe",
                                 "--bind-to",
                                 "none",
                                 "--host",
                                 hosts,
                                 "-n",
                                 count,
                                 program,
                                 socket_name,
                                 count,
                                 NULL};
  const char *const *words = ranks->count > 1 ? several : alone;
  int failure = spawn(&ranks->child, words, per_host < ranks->count);
  if (failure) ranks->child = 0;
  return !failure || pto_fail(error, "cannot run %s: %s", words[0], strerror(failure));
}

static bool has_input(int socket) {
  return poll(&(struct pollfd){socket, POLLIN, 0}, 1, LOOK_MS) > 0;
}

static void limit_waits(int socket, int seconds) {
  struct timeval limit = {.tv_sec = seconds};
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

static bool accept_ranks(PtoRanks *ranks, int listener, PtoError *error) {
  Link links[PTO_MAX_RANKS];
  for (int accepted = 0, waited = 0; accepted < ranks->count; waited += LOOK_MS) {
    if (waited > START_MS || reap(ranks, 0)) return pto_fail(error, "the ranks did not start");
    int socket = has_input(listener) ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (socket >= 0 && socket_is_ours(socket)) ranks->peers[accepted++].link.peer = socket;
    else if (socket >= 0) close(socket);
  }
  for (int i = 0; i < ranks->count; i++) { // each learns its rank from MPI, once all have begun
    const Link *link = &ranks->peers[i].link;
    Message hello;
    limit_waits(link->peer, START_MS / 1000);
    if (!link_receive(link, &hello, sizeof hello) || hello.kind != SAY_HELLO)
      return pto_fail(error, "the ranks did not start");
    limit_waits(link->peer, ranks->patience);
    links[hello.words[0]] = *link;
  }
  for (int r = 0; r < ranks->count; r++) ranks->peers[r].link = links[r];
  return true;
}

// The socket is an abstract one, which the kernel names and no file outlives.
static bool start_own(PtoRanks *ranks, PtoError *error) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bool listens =
      listener >= 0 &&
      bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
      getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
      listen(listener, PTO_MAX_RANKS) == 0;
  bool ok = listens ? start_child(ranks, address.sun_path + 1, error) &&
                          accept_ranks(ranks, listener, error)
                    : pto_fail(error, "cannot make a socket for the ranks: %m");
  close(listener);
  return ok;
}

// The ranks of an mpirun, which MPI lets a process join only once

static PtoRanks *borrowed;
static pthread_t first_rank;

static void *serve_beside_host(void *link) {
  serve(link);
  return NULL;
}

// Without MPI_Finalize, mpirun ends the other processes.
static void give_back(void) {
  if (borrowed->broken || borrowed->owner != getpid()) return;
  dismiss(borrowed);
  pthread_join(first_rank, NULL);
  pto_fabric.transport->leave();
}

static bool agree(const char *windows, PtoError *error) {
  enum { LENGTH = 1024 };
  static char all[PTO_MAX_RANKS][LENGTH];
  char own[LENGTH] = "";
  (void)snprintf(own, sizeof own, "%s", windows ? windows : "");
  pto_fabric.transport->gather(own, all, LENGTH);
  for (int r = 1; r < pto_fabric.self.count; r++)
    if (strcmp(all[r], all[0]) != 0)
      return pto_fail(error,
                      "the ranks disagree on their windows: rank 0 has %s, but rank %d has %s",
                      *all[0] ? all[0] : "none", r, *all[r] ? all[r] : "none");
  return true;
}

static bool borrow(PtoRanks *ranks, const char *windows, bool *out_served, PtoError *error) {
  static Link own_end = {.way = TO_HOST};
  if (pto_fabric.transport) return pto_fail(error, "this process has already left MPI");
  if (!join_world(true, error)) return false;
  const Transport *transport = pto_fabric.transport;
  bool agreed = agree(windows, error);
  if (!agreed || pto_fabric.self.rank > 0) {
    *out_served = agreed && serve(&(Link){transport, 0, TO_HOST});
    transport->leave();
    return false;
  }
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return pto_fail(error, "cannot make a socket for rank 0: %m");
  own_end.peer = ends[0];
  ranks->peers[0].link.peer = ends[1];
  for (int r = 1; r < ranks->count; r++) ranks->peers[r].link = (Link){transport, r, TO_RANK};
  if (pthread_create(&first_rank, NULL, serve_beside_host, &own_end) != 0)
    return pto_fail(error, "cannot start a thread for rank 0");
  ranks->borrowed = true;
  borrowed = ranks;
  return atexit(give_back) == 0;
}

PtoRanks *pto_ranks_start(int count, const char *windows, bool *out_served, PtoError *error) {
  int given = 0, patience = DEFAULT_PATIENCE;
  *out_served = false;
  if (count < 1 || count > PTO_MAX_RANKS)
    return pto_fail(error, "there can be 1 to %d ranks, not %d", PTO_MAX_RANKS, count), NULL;
  if (!read_setting("PTO_WAIT_TIMEOUT", 1, 1000000, &patience, error) ||
      (count > 1 && !read_setting("OMPI_COMM_WORLD_SIZE", 1, INT_MAX, &given, error)))
    return NULL;
  if (given && given != count)
    return pto_fail(error, "the program needs %d ranks, but mpirun has started %d", count, given),
           NULL;
  if (given && borrowed) return borrowed;

  PtoRanks *ranks = calloc(1, sizeof *ranks);
  if (!ranks) return pto_fail(error, "no memory for the ranks"), NULL;
  *ranks = (PtoRanks){.count = count, .owner = getpid(), .patience = patience};
  for (int r = 0; r < count; r++) ranks->peers[r].link.peer = -1;
  if (given ? borrow(ranks, windows, out_served, error) : start_own(ranks, error)) return ranks;
  ranks_break(ranks);
  pto_ranks_stop(ranks);
  return NULL;
}
