// What a running kernel may ask of the task runtime. Each block runs on a fiber, so it can wait
// without holding a thread. Across any call that may suspend it, a block can move to another
// thread or be dropped (when the run fails): it must hold no lock and no memory of its own.
#ifndef PTOC_BLOCK_H
#define PTOC_BLOCK_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int32_t index, count; // in the task's launch
  int32_t sub_index;    // 1 on a cluster's second vector core, otherwise 0
  bool is_cube;
  int32_t cubes, vectors; // the cores that each block of this task has: 0-1 and 0-2
} PtoBlockInfo;

// NULL when the caller is not a task's block.
PTO_API const PtoBlockInfo *pto_block_info(void);

// Suspends the block until `ready(context)`. Any thread may ask `ready`, under the scheduler's
// lock, so it should only load atomics. `what` ends the sentence "waits for ..." in a deadlock
// report. Outside a task nothing can wait: the result is `ready(context)`; in one it is true.
PTO_API bool pto_block_wait(bool (*ready)(void *context), void *context, const char *what);

// A wait for a signal in global memory.
typedef struct {
  bool (*ready)(void *context);
  void (*describe)(void *context, char *text, size_t size); // ends "waits for ..."
  void *context;
  bool from_ranks; // another rank may end it, so it is no deadlock when nothing else can run
} PtoSignalWait;

// As pto_block_wait. Outside a task, the signal must come from another thread.
PTO_API void pto_block_wait_signal(const PtoSignalWait *wait);

// Looks once. If it is not ready, other blocks and processes run first.
PTO_API bool pto_block_test_signal(const PtoSignalWait *wait);

// Says that another block's wait may be over. This only saves time: waits are also looked at
// whenever a block ends or is suspended.
PTO_API void pto_block_notify(void);

// Lets other blocks run first. For loops that spin on global memory.
PTO_API void pto_block_yield(void);

// Lets a long block be interrupted or cancelled, and shows that it is not stuck. Takes a few
// nanoseconds.
PTO_API void pto_block_poll(void);

// A wait that follows the kernel's return, and so postpones the end of its task.
typedef struct {
  void (*wait)(uint64_t address, uint32_t value);
  uint64_t address;
  uint32_t value;
} PtoDeferred;
enum { PTO_MAX_DEFERRED = 64 }; // for one block; the run fails at the next

// False outside a task.
PTO_API bool pto_block_defer(PtoDeferred deferred);

typedef enum { PTO_SHARE_CLUSTER, PTO_SHARE_TASK } PtoSharing;

// Memory that starts as zeros and is the same for every caller with this key among the cores of
// one block (CLUSTER) or of all blocks (TASK), until the last of them ends. It is aligned to 64
// bytes. NULL outside a task; the run fails if memory runs out or callers disagree on the size.
PTO_API void *pto_block_shared(PtoSharing sharing, uint64_t key, size_t size);

// Whether this block's cube core and vector cores can write each other's tile memory, as an a5's
// do.
PTO_API bool pto_block_is_joined(void);

// Another core of such a block, or NULL if it has none of that kind and `sub_index`. Waits for that
// core to start. Its memory lasts until all the block's cores have ended.
PTO_API struct PtoCore *pto_block_neighbour(bool is_cube, int32_t sub_index);

#ifdef __cplusplus
}
#endif
#endif
