// A core's surroundings: those of its task, or stand-ins when a program calls a kernel itself.
#ifndef PTO_TILE_HOST_H
#define PTO_TILE_HOST_H

#include "ptoc/block.h"
#include "tile/step.h"

// The core of a thread that is no block.
PtoCore *pto_host_core(void);

// The checker installs this. It ends the kernel that it has been checking on this core, if any, and
// begins another, unless that is not to be checked.
extern void (*pto_host_check)(PtoCore *core);

// Nobody is there to be told of such a core's fault, so it is printed and ends the program.
_Noreturn void pto_host_fail(const PtoCore *core);

// As the functions of ptoc/block.h, in a task or not. They fault when they return NULL or false.
PtoBlockInfo pto_cluster_info(const PtoCore *core);
void *pto_cluster_shared(PtoStep *step, PtoSharing sharing, uint64_t key, size_t size);
bool pto_cluster_wait(PtoStep *step, bool (*ready)(void *context), void *context, const char *what);

#endif
