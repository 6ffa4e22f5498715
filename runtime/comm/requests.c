// What the host asks of its ranks.
#include "check/journal.h"
#include "check/watch.h"
#include "comm/host.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool pto_ranks_alive(const PtoRanks *ranks) { return !ranks->broken; }

static bool check_rank(const PtoRanks *ranks, int rank, PtoError *error) {
  return (rank >= 0 && rank < ranks->count) ||
         pto_fail(error, "there is no rank %d: the ranks are 0 to %d", rank, ranks->count - 1);
}

static bool ask_one(PtoRanks *ranks, int rank, Message request, const void *payload, void *sink,
                    PtoError *error) {
  if (!check_rank(ranks, rank, error)) return false;
  ranks->peers[rank].sink = sink;
  ranks_ask(ranks, rank, request, payload);
  bool ok = ranks_await(ranks, (Errand){0}, error);
  ranks->peers[rank].sink = NULL;
  return ok;
}

// Rank 0 comes last: it may share MPI with the host, and hold it until the others have joined in.
static bool ask_all(PtoRanks *ranks, Message request, const void *payload, Errand errand,
                    PtoError *error) {
  for (int r = ranks->count; r-- > 0;) ranks_ask(ranks, r, request, payload);
  return ranks_await(ranks, errand, error);
}

static void find_slowest(const PtoRanks *ranks, double *out_seconds) {
  uint64_t longest = 0;
  for (int r = 0; r < ranks->count; r++)
    if (ranks->peers[r].answer.words[0] > longest) longest = ranks->peers[r].answer.words[0];
  if (out_seconds) *out_seconds = (double)longest * 1e-9;
}

bool pto_ranks_load(PtoRanks *ranks, const char *directory, int *out_program, PtoError *error) {
  char path[PATH_MAX]; // the ranks have not followed the caller from one directory to another
  if (!realpath(directory, path)) return pto_fail(error, "%s: %m", directory);
  if (!ask_all(ranks, (Message){ASK_LOAD, .size = strlen(path)}, path, (Errand){0}, error))
    return false;
  *out_program = (int)ranks->peers[0].answer.words[0];
  return true;
}

bool pto_ranks_allocate(PtoRanks *ranks, int rank, size_t size, uint64_t *out_address,
                        PtoError *error) {
  if (!ask_one(ranks, rank, (Message){ASK_ALLOCATE, {size}, 0}, NULL, NULL, error)) return false;
  *out_address = ranks->peers[rank].answer.words[0];
  return true;
}

bool pto_ranks_free(PtoRanks *ranks, int rank, uint64_t address, PtoError *error) {
  return ask_one(ranks, rank, (Message){ASK_FREE, {address}, 0}, NULL, NULL, error);
}

bool pto_ranks_write(PtoRanks *ranks, int rank, uint64_t address, const void *data, size_t size,
                     PtoError *error) {
  return ask_one(ranks, rank, (Message){ASK_WRITE, {address}, size}, data, NULL, error);
}

bool pto_ranks_read(PtoRanks *ranks, int rank, uint64_t address, void *data, size_t size,
                    PtoError *error) {
  return ask_one(ranks, rank, (Message){ASK_READ, {address, size}, 0}, NULL, data, error);
}

bool pto_ranks_open_window(PtoRanks *ranks, size_t size, PtoWindowPlace out_places[],
                           PtoError *error) {
  ranks->window_size = 0;
  if (!ask_all(ranks, (Message){ASK_WINDOW, {size}, 0}, NULL, (Errand){0}, error)) return false;
  ranks->window_size = size;
  for (int r = 0; r < ranks->count; r++)
    out_places[r] =
        (PtoWindowPlace){ranks->peers[r].answer.words[0], ranks->peers[r].answer.words[1]};
  return true;
}

static bool check_journals(const PtoRanks *ranks, PtoError *error) {
  Journal journals[PTO_MAX_RANKS];
  for (int r = 0; r < ranks->count; r++)
    journals[r] = (Journal){(const Entry *)ranks->peers[r].payload,
                            ranks->peers[r].answer.size / sizeof(Entry)};
  return journals_compare(journals, ranks->count, error);
}

static bool check_launch(const PtoRanks *ranks, const PtoRankLaunch *launch, PtoError *error) {
  if (!check_rank(ranks, launch->rank, error)) return false;
  const char *folder = launch->profile ? launch->profile->folder : "";
  if (!folder) return pto_fail(error, "a rank's profile needs a folder");
  return !launch->profile || mkdir(folder, 0777) == 0 || errno == EEXIST ||
         pto_fail(error, "cannot make %s: %m", folder);
}

static void tell_launch(PtoRanks *ranks, const PtoRankLaunch *launch) {
  size_t size = launch->argument_count * sizeof(PtoArgument);
  ranks_ask(ranks, launch->rank, (Message){TELL_LAUNCH, {(uint64_t)launch->program}, size},
            launch->arguments);
  if (!launch->profile) return;
  ProfileOrder order = {*launch->profile, ""};
  if (realpath(order.options.folder, order.folder))
    ranks_ask(ranks, launch->rank, (Message){TELL_PROFILE, .size = sizeof order}, &order);
}

bool pto_ranks_run(PtoRanks *ranks, const PtoRankLaunch *launches, size_t count,
                   PtoRunOptions options, double *out_seconds, PtoError *error) {
  // The ranks have the environment of the time when they started.
  if (!run_resolve_check(&options, error)) return false;
  if (options.trace)
    return pto_fail(error, "several ranks cannot write one trace; give each launch a profile");
  for (size_t i = 0; i < count; i++)
    if (!check_launch(ranks, &launches[i], error)) return false;
  for (size_t i = 0; i < count; i++) tell_launch(ranks, &launches[i]);
  if (!ask_all(ranks, (Message){ASK_RUN, .size = sizeof options}, &options,
               (Errand){launches, count, options}, error))
    return false;
  find_slowest(ranks, out_seconds);
  return check_journals(ranks, error);
}

static bool check_in_window(const PtoRanks *ranks, size_t offset, size_t size, PtoError *error) {
  return (offset <= ranks->window_size && size <= ranks->window_size - offset) ||
         pto_fail(error, "a collective needs %zu bytes from %zu of a window that has %zu", size,
                  offset, ranks->window_size);
}

static bool check_collective(const PtoRanks *ranks, const PtoCollective *c, PtoError *error) {
  if (c->kind > PTO_ALL_TO_ALL || c->reduction > PTO_REDUCE_PRODUCT || !pto_dtype_size(c->dtype))
    return pto_fail(error, "a collective's kind, reduction or dtype is unknown");
  if (c->count > INT_MAX)
    return pto_fail(error, "a collective takes %d elements at most, not %zu", INT_MAX, c->count);
  size_t part = c->count * pto_dtype_size(c->dtype), all = part * (size_t)ranks->count;
  size_t to = c->kind == PTO_ALL_REDUCE || c->kind == PTO_BROADCAST ? part : all;
  size_t from = c->kind == PTO_ALL_GATHER ? part : c->kind == PTO_ALL_TO_ALL ? all : 0;
  if (from && c->from < c->to + to && c->to < c->from + from)
    return pto_fail(error, "a collective's source and destination may not overlap");
  return check_rank(ranks, c->root, error) && check_in_window(ranks, c->to, to, error) &&
         check_in_window(ranks, c->from, from, error);
}

bool pto_ranks_collect(PtoRanks *ranks, const PtoCollective *collective, double *out_seconds,
                       PtoError *error) {
  if (!check_collective(ranks, collective, error) ||
      !ask_all(ranks, (Message){ASK_COLLECT, .size = sizeof *collective}, collective, (Errand){0},
               error))
    return false;
  find_slowest(ranks, out_seconds);
  return true;
}
