// Runs programs on several simulated chips, each a process of its own: a rank. The caller is their
// host, and drives them as it would drive devices. A PtoRanks serves one thread at a time.
#ifndef PTOC_RANKS_H
#define PTOC_RANKS_H

#include "ptoc/comm.h"
#include "ptoc/profile.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PtoRanks PtoRanks;

// Starts `count` ranks on this machine. Under mpirun, several ranks are instead the processes that
// it started: the first goes on as the host too, and the others serve it in this call until it
// exits. They then get NULL with `out_served`, and should exit too. All must give the same
// `windows`, which says in words what windows the caller means to use, and may be NULL.
PTO_API PtoRanks *pto_ranks_start(int count, const char *windows, bool *out_served,
                                  PtoError *error);

// Leaves no process behind, whatever has happened.
PTO_API void pto_ranks_stop(PtoRanks *ranks);

// False once a rank has died or has stopped answering. All have been ended, and every call fails.
PTO_API bool pto_ranks_alive(const PtoRanks *ranks);

// Opens a program directory on every rank, until the ranks stop.
PTO_API bool pto_ranks_load(PtoRanks *ranks, const char *directory, int *out_program,
                            PtoError *error);

// A rank's memory, which starts as zeros. Its addresses mean nothing in the caller's process.
PTO_API bool pto_ranks_allocate(PtoRanks *ranks, int rank, size_t size, uint64_t *out_address,
                                PtoError *error);
PTO_API bool pto_ranks_free(PtoRanks *ranks, int rank, uint64_t address, PtoError *error);

// These reach the rank's window too.
PTO_API bool pto_ranks_write(PtoRanks *ranks, int rank, uint64_t address, const void *data,
                             size_t size, PtoError *error);
PTO_API bool pto_ranks_read(PtoRanks *ranks, int rank, uint64_t address, void *data, size_t size,
                            PtoError *error);

// The addresses, on one rank, of its window and of its PtoCommContext.
typedef struct {
  uint64_t window, context;
} PtoWindowPlace;

// Gives every rank a window of zeros that all the others can reach, in place of any earlier one.
PTO_API bool pto_ranks_open_window(PtoRanks *ranks, size_t size, PtoWindowPlace out_places[],
                                   PtoError *error);

typedef struct {
  int rank, program;
  const PtoArgument *arguments; // whose data are addresses on the rank
  size_t argument_count;
  const char *site;                 // such as "model.py:12", for errors; may be NULL
  const PtoProfileOptions *profile; // may be NULL. It needs a folder, which is made if need be
} PtoRankLaunch;

// Each rank runs its launches in their order, while the others run theirs. The first failure stops
// them all. `options.threads` counts for each rank; by default those of a host share its CPUs.
// `out_seconds`, unless NULL, gets the longest time that a rank took.
PTO_API bool pto_ranks_run(PtoRanks *ranks, const PtoRankLaunch *launches, size_t count,
                           PtoRunOptions options, double *out_seconds, PtoError *error);

// `from` and `to` are offsets in every rank's window, and a part is `count` elements.
typedef struct {
  enum {
    PTO_ALL_REDUCE,     // to = the reduction of all ranks' `to`
    PTO_REDUCE_SCATTER, // rank r's to[r] = the reduction of all ranks' to[r]
    PTO_BROADCAST,      // to = the root's `to`
    PTO_ALL_GATHER,     // to[r] = rank r's `from`
    PTO_ALL_TO_ALL,     // rank r's to[s] = rank s's from[r]
  } kind;
  PtoDType dtype;
  PtoReduction reduction;
  int root;
  size_t from, to, count;
} PtoCollective;

// Runs one of MPI's collectives on the windows, or an all-reduce straight on shared memory.
PTO_API bool pto_ranks_collect(PtoRanks *ranks, const PtoCollective *collective,
                               double *out_seconds, PtoError *error);

// The main function of pto-rank, the program that pto_ranks_start starts.
PTO_API int pto_rank_main(int argc, char **argv);

#ifdef __cplusplus
}
#endif
#endif
