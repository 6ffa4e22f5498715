// How two grids depend on each other through memory.
#ifndef PTO_PASSES_TILE_DEPENDENCE_H
#define PTO_PASSES_TILE_DEPENDENCE_H

#include "tile/tile.h"

typedef VEC(Access) Accesses;
Accesses accesses_in(Arena *arena, Op grid);
bool is_vector_grid(Op op);

// The first later op that a grid cannot move past, or that its scope joins it to; null when none
// is near. `accesses` are the grid's.
Op first_dependent(Op grid, Accesses accesses);

// Pairs of accesses to one buffer, the first from the earlier grid, of which at least one writes.
typedef struct {
  Access first, second;
} Conflict;
typedef VEC(Conflict) Conflicts;
Conflicts conflicts_between(Arena *arena, Op earlier, Op later);

// Whether each pair goes through one window. A kernel's buffers may not overlap otherwise.
bool share_windows(Conflicts conflicts);
// Whether points that differ along these axes of the two grids touch different elements.
bool is_pointwise(Conflicts conflicts, int first_axis, int second_axis);

#endif
