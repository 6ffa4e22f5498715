// A bare kernel: a function of the ISA that no host program submits.
#ifndef PTO_DRIVER_BARE_H
#define PTO_DRIVER_BARE_H

#include "driver/program.h"

// Whether the entry, of this name unless that is NULL, is such a kernel.
bool is_bare(Op module, const char *name);

// These return false after reporting an error.
bool find_bare_entry(Op module, const char *name, Op *out);
bool compile_bare_kernel(Program *program, Op entry, const char *directory,
                         PtoCompileOptions options);

// Which functions run, and on how many cores of each block. A half that is absent is null.
typedef struct {
  Op cube, vector;
  int vector_cores;
} Launch;
// This must come before lowering, which forgets which functions share a FIFO.
bool plan_launch(const Program *program, Op entry, Launch *out);

#endif
