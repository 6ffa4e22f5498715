// What the files of the checker share. Instructions run one at a time, in program order; on a chip
// each pipe runs ahead by itself. So the checker keeps, for each pipe, a clock of all that is
// certain to be finished when its next instruction starts, and compares accesses by it.
#ifndef PTO_CHECK_CHECKER_H
#define PTO_CHECK_CHECKER_H

#include "check/shadow.h"
#include "task/scheduler.h"
#include "tile/step.h"

enum { CUBE_CORE = 2 }; // of a block's cores; 0 and 1 are its vector cores

typedef struct {
  uint64_t done[PTO_CLUSTER_CORES][PTO_PIPE_COUNT]; // instructions of this block
  uint32_t meetings[MEETINGS];
} Clock;

// A flag, or one of an a5's numbered locks.
typedef struct {
  bool is_set;
  PtoSite site;
  Clock clock;
} Flag;

enum { LOCKS = 32 };

// An access to global memory that the checker has to come back to.
typedef struct {
  const char *name;
  PtoSite site;
  uint64_t tick;
  int role;
  PtoView view;
} Deed;

enum { MAX_COPIES = 128 }; // ends of asynchronous copies; beyond them, earlier ones count as over

typedef struct {
  Deed latest[PTO_PIPE_COUNT]; // each pipe's last use of a window
  Deed watch;                  // a look at a signal; without a name once it is in the journal
  Deed copies[MAX_COPIES];
  int copy_count;
} CommChecker;

// What all the blocks of a task share, under its lock.
typedef struct TaskChecker {
  pthread_mutex_t lock;
  Shadow global;
  bool polls; // a block has flushed its cache: blocks may be waiting for each other in memory
} TaskChecker;

// One for each core, kept from block to block.
typedef struct Checker {
  PtoCore *tile_core;
  Core *core; // NULL for a thread of a host program, which has no task and is checked by itself
  TaskChecker *task;
  PtoChip chip;
  int32_t block;
  int number;      // in its block
  bool sequential; // there are no pipes to order: the cpu target, or auto mode
  bool is_joined;  // other cores use `tiles` too, so it is under the task's lock
  bool uses_fifos, uses_locks;
  int flags_set;
  uint64_t issued[PTO_PIPE_COUNT];
  Clock known[PTO_PIPE_COUNT];
  Shadow tiles;
  Flag locks[LOCKS], flags[PTO_PIPE_COUNT][PTO_PIPE_COUNT][PTO_EVENT_IDS];
  CommChecker comm;
} Checker;

// watch.c: makes a fault that begins with the instruction and its line.
__attribute__((format(printf, 4, 5))) void report(PtoCore *core, const char *name, PtoSite site,
                                                  const char *format, ...);
#define REPORT(step, ...) report((step)->core, (step)->name, (step)->call->site, __VA_ARGS__)

// bounds.c

// Faults unless a global access lies in a buffer of the task's.
void bounds_keep(Core *core, const PtoStep *step, const PtoAccess *access);
// Faults unless it lies in a tensor that the task may use in this way. True if the task may write
// any of its bytes.
bool bounds_check(Core *core, const PtoStep *step, const PtoAccess *access);
// Appends "bytes 0 to 64 of 'x'". `core` may be NULL.
void bounds_describe(const Core *core, Range range, PtoError *text);

// pipes.c

const char *pipe_name(int pipe); // "PIPE_V"
void pipes_reset(Checker *checker);
// What is finished once a pipe has run all that it has been given.
Clock pipes_signal(const Checker *checker, PtoPipe pipe);
void pipes_learn(Checker *checker, PtoPipe pipe, const Clock *clock);
void pipes_barrier(Checker *checker, PtoPipe pipe);
bool pipes_step(Checker *checker,
                const PtoStep *step); // false unless it is a flag, lock or barrier
void pipes_end(Checker *checker);
int pipes_free_event(const Checker *checker, PtoPipe from, PtoPipe to);

// access.c

void access_step(Checker *checker, const PtoStep *step);
// A FIFO's slot in this core's memory is filled by another core, or given back to it.
void access_receive(Checker *checker, const PtoStep *step, const PtoTile *slot);
void access_give_back(Checker *checker, const PtoStep *step, PtoPipe pipe, const PtoTile *slot);

// comm.c

void comm_reset(Checker *checker);
void comm_check(Checker *checker, const PtoStep *step);  // before access_step
void comm_record(Checker *checker, const PtoStep *step); // after it
void comm_end(Checker *checker);

// cores.c

bool cores_step(Checker *checker, const PtoStep *step); // false unless it concerns other cores
void cores_end(Checker *checker);

#endif
