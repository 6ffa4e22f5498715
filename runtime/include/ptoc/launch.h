// Kernels that a host program launches one at a time, as `kernel<<<blocks, l2, stream>>>(...)`, and
// the device that they run on. A launch has ended when its call returns. docs/reference/simulate.md
// has more.
#ifndef PTOC_LAUNCH_H
#define PTOC_LAUNCH_H

#include "ptoc/chips.h"
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A source's code for one kind of core: a shared object, which pto-cc has put in the host's object.
typedef struct {
  const char *bytes;
  uint64_t size;
  void *library; // once it is loaded
} PtoImage;

// pto-cc writes these.
typedef struct {
  const char *abi; // of the runtime that it was compiled for
  const char *name, *file;
  const char *symbol;      // in each image, of a function that takes the packed arguments
  PtoImage *cube, *vector; // NULL where such a core has nothing to do
  int32_t line, chip;
  int32_t vector_cores; // in each block
  int32_t scales;       // it shares out its work by the number of those, so one will also do
} PtoDeviceKernel;

// The two halves of a launch, on one thread. A fault is printed, and kept for pto_launch_fault.
PTO_API int pto_launch_configure(uint32_t blocks);
PTO_API void pto_launch(const PtoDeviceKernel *kernel, const void *arguments, size_t size);

// Whether a launch has failed since the last pto_launch_fault, which takes its message. That lasts
// until the next is taken. A process that ends with a fault untaken has the status 1.
PTO_API bool pto_launch_has_failed(void);
PTO_API const char *pto_launch_fault(void); // NULL if there is none

// Device memory. A kernel is held to the allocations that its arguments point into. A new one
// takes the place of any that it overlaps.
PTO_API void pto_memory_declare(const void *data, size_t size);
PTO_API void pto_memory_forget(const void *data);

// Work of the device's has used the allocation around this address, which is then in its L2.
PTO_API void pto_memory_touch(const void *address);
PTO_API bool pto_memory_was_touched(const void *address);

// The modelled clock, in microseconds. It runs, and launches are modelled, only while it is held.
PTO_API void pto_clock_hold(void);
PTO_API void pto_clock_release(void);
PTO_API double pto_clock_read(void);
PTO_API void pto_clock_charge(size_t bytes); // for work that is no kernel: moving so many bytes

// Python has waited for the device, which then idles for `wake_us` if its next work is a launch.
PTO_API void pto_clock_drain(void);

#ifdef __cplusplus
}
#endif
#endif
