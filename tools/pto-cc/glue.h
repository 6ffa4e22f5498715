// Joins a source's three modules. On the host a kernel packs its arguments and calls pto_launch. On
// a core, an entry unpacks them and calls the kernel. Both follow the parameters as clang has
// lowered them, so any type passes as it would in a plain call.
#ifndef PTO_CC_GLUE_H
#define PTO_CC_GLUE_H

#include "command.h"
#include "module.h"

typedef struct {
  const char *name;                     // on a core
  const Function *stub;                 // on the host
  const Function *bodies[DEVICE_SIDES]; // NULL for a core that the launch leaves out
  Origin origin;
  int vector_cores;
  bool scales;
} Kernel;

typedef struct {
  Module modules[SIDES];
  VEC(Kernel) kernels;
  Text images[DEVICE_SIDES]; // empty where no kernel has a body
} Source;

bool find_kernels(Source *source);
bool has_kernels_for(const Source *source, Side side);

void write_device_module(const Source *source, Side side, Text *out);
void write_host_module(const Source *source, PtoChip chip, Text *out); // once there are images

// Declares aclrtlaunch_NAME. False unless the kernel is extern "C" and takes only simple types.
bool write_launch_header(const Source *source, const Kernel *kernel, Text *out);

#endif
