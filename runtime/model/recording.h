// What each block of a run asked of its core, as lists of actions. Blocks that differ only in their
// global addresses share one list.
#ifndef PTO_MODEL_RECORDING_H
#define PTO_MODEL_RECORDING_H

#include "ptoc/timing.h"
#include "task/observer.h"
#include <pthread.h>

typedef enum {
  ACT_WORK,
  ACT_READ, // work that shares L2 and HBM with other cores, as does the next
  ACT_WRITE,
  ACT_LINK,    // work that shares the link to another chip; `bytes.address` is that rank
  ACT_MARK,    // happens once its pipe's earlier work is complete, and does not hold the pipe
  ACT_BARRIER, // the same, and holds it
  ACT_WAIT,    // holds its pipe until `latency` after another action
  ACT_ARRIVE,  // a mark that counts towards a meeting of the task's blocks
  ACT_MEET,    // holds its pipe until that has so many arrivals
} ActionKind;

// How the bytes of a read or a write use L2.
typedef enum { L2_NORMAL, L2_BYPASS, L2_PREFETCH, L2_ALWAYS_HIT, L2_ALWAYS_MISS } L2Use;

enum { NO_ACTION = INT32_MAX, MEETING_KINDS = 3 + 2 * 16 }; // SYNCALL's, and a2a3's flags

// Without padding, so that lists compare as bytes.
typedef struct {
  uint8_t kind, pipe;
  uint16_t opcode;
  uint32_t next; // on its pipe
  uint32_t gate; // it is issued `delay` after this action of the scalar pipe
  float delay, busy, latency;
  const char *file;
  int32_t line;
  uint32_t l2_use;
  union {
    struct {
      uint32_t runs, run_bytes, pitch;
      uint32_t address; // its position among the unit's
    } bytes;
    struct {
      uint32_t member, action;
    } wait;
    struct {
      uint32_t kind, arrivals;
    } meeting;
    uint32_t flops; // of work on the matrix pipe
  };
} Action;

// Action 0 is the block's start, on the scalar pipe.
typedef struct Stream {
  struct Stream *next; // in its bucket
  uint64_t hash;
  bool is_traced;
  uint32_t first[PTO_PIPE_COUNT], count;
  Action actions[];
} Stream;

// One member of one block.
typedef struct {
  PtoTaskId task;
  int32_t block, member;
  Stream *stream;
  uint64_t *addresses; // the model's own, which do not depend on the host's allocator
} Unit;

// An argument, as the chip holds it.
typedef struct {
  uintptr_t host;
  uint64_t address, size;
  const Placement *placement;
} PlacedArgument;

enum { STREAM_BUCKETS = 1024 };

typedef struct Recording {
  Observer observer;
  PtoTiming timing;
  bool computes;            // instructions do their arithmetic
  atomic_bool needs_values; // ...or else the run was stopped, because it would have to
  VECTOR(PlacedArgument) arguments;
  uint64_t workspace; // the address at which that begins

  pthread_mutex_t lock;
  VECTOR(Unit) units;
  Stream *streams[STREAM_BUCKETS];
  size_t action_count;
  struct Recorder *recorders;
} Recording;

// record.c: the hooks by which a recording observes its run.
extern const Observer recording_observer;

// streams.c
void recording_free(Recording *recording);

#endif
