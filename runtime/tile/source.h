// Finds lines of source by asking addr2line, which comes with the linker that has built the code.
// That starts a process, so these are only for faults.
#ifndef PTO_TILE_SOURCE_H
#define PTO_TILE_SOURCE_H

#include "ptoc/tile.h"

// The line that has compiled to `code`, or else its library. The caller frees the file.
PtoSite source_of(const void *code);

// "file:line", for the instruction that is running. If that lies in one of pto-isa's headers, the
// kernel's own line comes first: "model.py:12: .../TAdd.hpp:40".
typedef struct {
  char text[1024];
} SiteText;
SiteText source_of_step(PtoSite site);

#endif
