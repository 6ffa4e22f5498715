// What reading PTOAS's files and writing them have in common.
#ifndef PTO_MIGRATE_PTOAS_H
#define PTO_MIGRATE_PTOAS_H

#include "ir/build.h"

// On a module whose 4-bit floats are counted as ptoc counts them.
#define VALUES_ATTR "pto.fp4_counts_values"

enum { WITHIN_BLOCK = 2 };  // an ffts_mode
bool is_paired_flag(Op op); // a sync.set or sync.wait between a cube core and one vector core
Op build_like_flag(Builder *b, Op op, const char *name, Attr mode); // before it

#endif
