// A program library that passes its calls on, so that a test can hold its own orchestration and
// kernels, in C.
#ifndef TEST_RELAY_H
#define TEST_RELAY_H

#include "ptoc/task.h"

// Kernels 0 to 2 are for vector cores, and 3 for the cube.
enum { CUBE_KERNEL = 3, RELAY_KERNELS };

typedef void Entry(const PtoTensor *tensors);
typedef void KernelBody(int64_t *args);

extern Entry *relay_entry;
extern KernelBody *relay_kernels[RELAY_KERNELS];

#endif
