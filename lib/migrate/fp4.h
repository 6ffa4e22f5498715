#ifndef PTO_MIGRATE_FP4_H
#define PTO_MIGRATE_FP4_H

#include "ir/build.h"

// Changes the unit of every tile of 4-bit floats without boxes, and of the views that it moves to
// or from. The module need not be verified.
typedef enum { TO_VALUES, TO_BYTES } Unit;
void recount_fp4(Builder *b, Unit unit, Op module);

#endif
