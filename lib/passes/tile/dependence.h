// How two grids depend on each other through memory.
#ifndef PTO_PASSES_TILE_DEPENDENCE_H
#define PTO_PASSES_TILE_DEPENDENCE_H

#include "tile/tile.h"

typedef VEC(Access) Accesses;
Accesses accesses_in(Arena *arena, Op grid);
// Those of a buffer. False if anything else uses it, such as a view.
bool direct_accesses(Arena *arena, Value buffer, Accesses *out);
// Whether both move the same kind of tile at the same offsets, of whatever buffers.
bool is_congruent(const Access *a, const Access *b);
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
// Makes loads and stores of a grid reach each buffer that it writes through just one window, by
// going round the views that have constant offsets.
void join_windows(Builder *b, Op grid);
bool may_join_windows(Conflicts conflicts);

// Whether a point's access stays, on the buffer's axis `d`, within its own step of its grid's axis.
bool stays_in_step(const Access *access, int d, int axis);
// Whether points that differ along these axes of the two grids touch different elements.
bool is_pointwise(Conflicts conflicts, int first_axis, int second_axis);

#endif
