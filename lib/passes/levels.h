// The levels that a program passes through, and which ops each may still have.
#ifndef PTO_PASSES_LEVELS_H
#define PTO_PASSES_LEVELS_H

#include "ir/ir.h"

typedef enum { LEVEL_TENSOR, LEVEL_TILE, LEVEL_BLOCK, LEVEL_EXEC, LEVEL_ISA, LEVEL_COUNT } Level;
extern const char *const level_names[LEVEL_COUNT];

Level level_of(Op entry);                      // the highest of which its module has anything left
bool check_lowered_to(Op module, Level level); // reports the first op that is above it

#endif
