// What the routines of ptoc/routines.h share. Each checks its operands, passes pto_step_begin, and
// only then works.
#ifndef PTO_TILE_ROUTINE_H
#define PTO_TILE_ROUTINE_H

#include "ptoc/routines.h"
#include "tile/handlers.h"

enum { PTO_ROUTINE_TENSORS = 3, PTO_LAST_AXIS = PTO_MAX_RANK - 1 };

typedef struct {
  PtoStep *step;
  int count;
  // Their last axes are dense. An axis of one element has a stride of 0, and so repeats.
  PtoGlobal tensors[PTO_ROUTINE_TENSORS];
  int64_t options[PTO_CONV_OPTIONS];
} PtoRoutine;

#define PTO_DECLARE_ROUTINE(name, ...) void pto_routine_##name(const PtoRoutine *r);
PTO_ROUTINES(PTO_DECLARE_ROUTINE)

// Faults for that reason, unless the condition holds. Gives the condition.
bool pto_routine_expects(const PtoRoutine *r, bool condition, const char *what);

// These read the first option and the second, and fault at a bad one.
int pto_routine_axis(const PtoRoutine *r); // from 0 to PTO_LAST_AXIS
PtoFunction pto_routine_join(const PtoRoutine *r);

// Whether a tensor has the extents of another on every axis but `except`, or may `repeat` to them.
bool pto_routine_fits(const PtoGlobal *tensor, const PtoGlobal *like, int except, bool repeat);

// A walk over matrices, one of each tensor at a time. Their columns run along the last axis. Their
// rows run along `axis`, or if that is the last, along the one before it.
typedef struct {
  const PtoRoutine *routine;
  const PtoGlobal *leader; // whose extents are walked
  int row;
  int64_t next;
  PtoView at[PTO_ROUTINE_TENSORS];
} PtoPlanes;
PtoPlanes pto_planes(const PtoRoutine *r, int leader, int axis);
bool pto_planes_next(PtoPlanes *planes); // false after the last, or after a fault

#endif
