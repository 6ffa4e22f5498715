// The host's side of the ranks.
#ifndef PTO_COMM_HOST_H
#define PTO_COMM_HOST_H

#include "comm/link.h"
#include "task/support.h"
#include <sys/types.h>

typedef struct {
  uint64_t launch, beats;
  bool stalled;
} Status;

typedef struct {
  Link link;
  bool busy;  // it owes an answer
  bool asked; // it owes a status
  Status status, earlier;
  Message answer;
  void *sink;    // where the payload of SAY_DONE goes; NULL: to `payload`
  char *payload; // of its latest message, with a zero after it
} Peer;

struct PtoRanks {
  int count;
  Peer peers[PTO_MAX_RANKS];
  pid_t owner;   // the process that started them
  pid_t child;   // mpirun or the only rank, if this process started it and has not ended it
  bool borrowed; // they are those of an mpirun around this process
  bool broken;
  int patience; // in seconds: how long nothing may happen
  size_t window_size;
};

// launch.c: ends the processes at once. Every later call fails.
void ranks_break(PtoRanks *ranks);

// rank.c: the path of a file that is built beside this library if MPI was found.
bool find_companion(const char *name, char out_path[PATH_MAX], PtoError *error);

// watch.c

// The request that the ranks are working on.
typedef struct {
  const PtoRankLaunch *launches; // NULL unless it is a run
  size_t launch_count;
  PtoRunOptions options;
} Errand;

// Sends a request, whose answer ranks_await will wait for.
void ranks_ask(PtoRanks *ranks, int rank, Message request, const void *payload);

// Waits for every answer that is owed. If a rank fails, or none can go on, it stops them all.
bool ranks_await(PtoRanks *ranks, Errand errand, PtoError *error);

#endif
