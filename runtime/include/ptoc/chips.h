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

#ifdef __cplusplus
}
#endif
#endif
