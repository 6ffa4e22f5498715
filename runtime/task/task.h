// A submitted task, and the logical core on which one of its blocks runs.
#ifndef PTO_TASK_TASK_H
#define PTO_TASK_TASK_H

#include "ptoc/block.h"
#include "task/program.h"
#include <stdatomic.h>

enum { CACHE_LINE = 64 };

typedef struct Scheduler Scheduler;
typedef struct Task Task;

// What messages and traces say of a task.
typedef struct {
  PtoTaskId id;
  const char *name;
  const char *location; // its own or else its first kernel's, from the manifest; may be NULL
  PtoTaskSite site;
} TaskLabel;

// Appends "task 3 'softmax' (model.py:12)".
void label_append(PtoError *text, const TaskLabel *label);

typedef struct Edge {
  PtoTaskId before;
  Task *after;
  struct Edge *next; // among the successors of `before`
} Edge;

typedef struct Shared {
  struct Shared *next;
  int32_t block; // or -1 for the whole task
  uint64_t key;
  size_t size;
  _Alignas(CACHE_LINE) char data[];
} Shared;

typedef struct {
  PtoTest test;
  uint8_t dtype;
  const void *element;
  int64_t value;
} Condition;

// Each block has one to three members, a kernel on a core. A unit is one member of one block.
typedef struct {
  const Kernel *kernel;
  int32_t sub_index;
} Member;

static inline const char *member_location(const TaskLabel *label, const Member *members,
                                          int member) {
  bool is_own = label->location != members[0].kernel->location;
  return is_own ? label->location : members[member].kernel->location;
}

struct Task {
  // Written by the orchestrator before it publishes the task. The arrays outlive it, for the next
  // task in this slot.
  _Alignas(CACHE_LINE) TaskLabel label;
  int32_t block_count, member_count;
  Member members[PTO_CLUSTER_CORES];
  Condition condition;
  bool stream, outgrows_cache;
  uint32_t inputs, untracked; // a bit for each tensor that it may only read, or uses as it likes
  int32_t tensor_count, tensor_capacity, edge_count, edge_capacity, scalar_count;
  PtoTensor *tensors;
  Edge *edges;
  uint64_t scalars[PTO_MAX_TASK_SCALARS];

  // Under the scheduler's lock; `done` may also be read without it.
  atomic_bool done;
  int32_t unmet;
  int64_t started_units, unfinished_units;
  Edge *successors;
  Task *next;
  Shared *shared;
  void *observation; // the observer's, or NULL
};

static inline int64_t task_units(const Task *task) {
  return (int64_t)task->block_count * task->member_count;
}

typedef enum { BLOCK_NEW, BLOCK_WAITING, BLOCK_YIELDED, BLOCK_ENDED, BLOCK_DROPPED } BlockState;

// Under the scheduler's lock, except while a thread runs it.
typedef struct Core {
  Scheduler *scheduler;
  CoreKind kind;
  int number;
  struct PtoCore *tiles;
  size_t capacity[PTO_SPACE_COUNT];
  struct Fiber *fiber;
  void *observation; // the checker's, which it keeps from run to run

  Task *task; // NULL when idle
  const Kernel *kernel;
  int32_t member; // of its task
  PtoBlockInfo info;
  int64_t args[PTO_ARG_COUNT];
  BlockState state;
  bool on_caller;       // the thread that runs it is the one that called pto_program_run
  bool takes_addresses; // a scalar of its task has been found to be a pointer
  size_t event;         // in the trace
  atomic_uint beats;    // counts its blocks' signs of life; may be read at any time

  bool (*ready)(void *context);
  void *context;
  const char *awaited;         // NULL once its kernel has ended
  const PtoSignalWait *signal; // in place of `awaited`, while it is suspended for one
  int naps;                    // since it last loaded a tile, or found a signal ready
  struct Core *next;

  PtoDeferred deferred[PTO_MAX_DEFERRED];
  int deferred_count;
} Core;

// Runs the core's block, on this thread, until it ends or is suspended.
void core_run(Core *core);

// Forgets a block that will not go on.
void core_drop(Core *core);

// The core whose block is calling, or NULL.
Core *core_current(void);

// Appends the block's task and, where it has several, which block and member this is.
void core_append(PtoError *text, const Core *core);

// Fails the run in the block's name. The second is for the block itself, and does not return.
void core_fail(const Core *core, const char *reason);
_Noreturn void core_abort(Core *core);

#endif
