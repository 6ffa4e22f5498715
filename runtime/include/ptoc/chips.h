// What the compiler and the runtime both need to know of a target. Code asks for one of these
// capabilities, and never for a chip by name.
#ifndef PTOC_CHIPS_H
#define PTOC_CHIPS_H

#include "ptoc/base.h"
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// The Ascend chips come first.
typedef enum { PTO_CHIP_A2A3, PTO_CHIP_A5, PTO_CHIP_CPU, PTO_CHIP_COUNT } PtoChip;
enum { PTO_DEVICE_COUNT = PTO_CHIP_CPU };

// X(space, KiB on a2a3, KiB on a5), of each core.
#define PTO_CAPACITIES(X)                                                                          \
  X(VEC, 192, 256)                                                                                 \
  X(MAT, 512, 512)                                                                                 \
  X(LEFT, 64, 64)                                                                                  \
  X(RIGHT, 64, 64)                                                                                 \
  X(ACC, 128, 256)                                                                                 \
  X(BIAS, 1, 4)                                                                                    \
  X(SCALING, 2, 4)                                                                                 \
  X(LEFT_SCALES, 0, 4)                                                                             \
  X(RIGHT_SCALES, 0, 4)

// The same in bytes, as PTO_A2A3_VEC and so on.
#define PTO_CAPACITY(space, a2a3, a5) PTO_A2A3_##space = (a2a3) << 10, PTO_A5_##space = (a5) << 10,
enum { PTO_CAPACITIES(PTO_CAPACITY) };
#undef PTO_CAPACITY

typedef struct {
  const char *name;
  int clusters; // each of a cube core and two vector cores
  // It has no device's rules, its instructions run one after another, and one core does all work.
  bool is_host;
  bool vector_in_order; // the vector pipe needs no barrier between dependent instructions
  // The cores of a cluster write one another's memory. A FIFO's slots then lie with the consumer,
  // and the cube has a set of flags for each vector core.
  bool joins_cores;
  bool has_registers; // a kernel may name the vector unit's
  bool has_mutexes;   // get_buf and rls_buf order the pipes
} PtoChipTraits;

PTO_API extern const PtoChipTraits pto_chips[PTO_CHIP_COUNT];

// A product made of a chip. Parts run the same code, and differ in their cores and their speed.
typedef struct {
  const char *name;
  PtoChip chip;
  int clusters;
  int memory_gib;
  const char *timing; // where it differs from its chip's, in the form of PTO_MODEL
} PtoSoc;

// The part that the variable PTO_PART names, if it is of that chip, and otherwise the chip's first.
// PTO_CHIP_COUNT stands for that part's chip, or else PTO_TARGET's. NULL if the name is unknown.
PTO_API const PtoSoc *pto_soc(PtoChip chip, PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
