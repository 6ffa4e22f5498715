// A launch is a program of one task, made on the spot. Its tensors are the allocations that the
// kernel's arguments point into.
#ifndef PTO_LAUNCH_LAUNCH_H
#define PTO_LAUNCH_LAUNCH_H

#include "ptoc/launch.h"
#include "task/program.h"
#include "task/support.h"

typedef void DeviceFunction(const void *arguments);

typedef struct {
  PtoProgram program; // first, so that a block finds the rest
  const PtoDeviceKernel *source;
  const PtoSoc *part;
  const void *packed; // the kernel's arguments
  size_t packed_size;
  PtoLaunch task;
  DeviceFunction *functions[CORE_KINDS];

  // What `program` points at.
  char location[1024], names[PTO_MAX_TASK_TENSORS][48];
  Kernel kernels[CORE_KINDS];
  PtoParameter parameters[PTO_MAX_TASK_TENSORS];
  Placement placements[PTO_MAX_TASK_TENSORS];
  PtoArgument arguments[PTO_MAX_TASK_TENSORS];

  uint64_t ages[PTO_MAX_TASK_TENSORS]; // of each tensor, as memory_age gives them
  uint64_t stranger;                   // an argument that points at memory of no allocation, or 0
  uint64_t digest;                     // of the arguments, whatever their addresses
} Launch;

// image.c: NULL on failure.
DeviceFunction *image_function(PtoImage *image, const char *symbol, PtoError *error);

// memory.c
typedef struct {
  uintptr_t begin;
  size_t size;
  uint64_t used; // when it last was, or 0
} Allocation;

bool memory_find(uintptr_t address, Allocation *out_allocation);
void memory_touch_together(const PtoArgument *tensors, size_t count); // L2 keeps all or none
#define NEVER_USED UINT64_MAX
uint64_t memory_age(const Allocation *allocation); // its bytes, and all that were used after them

// clock.c: models the launch, if the clock is held or profiles are wanted, and changes no argument.
bool clock_advance(Launch *launch, PtoError *error);

// fault.c
void fault_keep(const PtoError *error);

static inline uint64_t digest_add(uint64_t digest, uint64_t word) {
  digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return digest ^ digest >> 29;
}

#endif
