// Replays one block on the pipes of its cores. A pipe runs ahead by itself until it must wait, or
// comes to a transfer: those share memory with other blocks, so the chip says when each is made.
// Times are cycles.
#ifndef PTO_MODEL_PIPES_H
#define PTO_MODEL_PIPES_H

#include "model/cache.h"
#include "model/model.h"

// For each kind of meeting of a task's blocks, the time by which it had each number of arrivals.
typedef struct {
  VECTOR(double) arrivals[MEETING_KINDS];
  bool has_news, exhausted;
} Meetings;

typedef struct {
  uint32_t next;
  double free, complete; // when it can start another action; when its results are all there
} PipeState;

typedef struct {
  const Unit *unit;
  size_t event;   // in the modelled trace
  int64_t traced; // its position in the pipe trace, or -1
  double *done;   // by action; NaN until known
  PipeState pipes[PTO_PIPE_COUNT];
  Usage usage; // with cycles for times
} Runner;

typedef struct {
  Model *model;
  Meetings *meetings;
  double start;
  int member_count;
  Runner runners[PTO_CLUSTER_CORES];

  // The earliest transfer that can be made, if `transferring`.
  Runner *transferring;
  PipeState *transfer_pipe;
} Replay;

// The caller has filled in all but the state of the runners. False when memory runs out.
bool replay_begin(Replay *replay);
void replay_free(Replay *replay);

typedef enum { REPLAY_TRANSFERS, REPLAY_MEETS, REPLAY_ENDS } ReplayState;

// Runs every pipe as far as it can go. Gives the time of the next transfer, or of the end.
ReplayState replay_advance(Replay *replay, double *out_time);
void replay_transfer(Replay *replay, Cache *cache, double start);

double runner_end(const Runner *runner);

static inline int64_t nanoseconds_of(const Model *model, double cycles) {
  return (int64_t)(cycles / model->recording.timing.clock_ghz + 0.5);
}

#endif
