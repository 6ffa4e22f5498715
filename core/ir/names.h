// Source names and positions. A value's name is its location's: loc("x"("model.py":3:4)).
#ifndef PTO_IR_NAMES_H
#define PTO_IR_NAMES_H

#include "ir/ir.h"

const char *loc_name(Loc loc);            // NULL when it has none
Loc loc_named(Loc loc, const char *name); // the same place under a new name; NULL removes the name
static inline const char *value_name(Value value) { return loc_name(value_loc(value)); }
void value_set_name(Value value, const char *name); // an op's results share one name

const char *loc_position(Arena *arena, Loc loc); // "model.py:3", or NULL when unknown

// MLIR's parser forgets SSA names. This recovers them from the `text` that `root` was read
// from; constants and the printer's own names (%0, %arg1) stay nameless.
void adopt_source_names(Op root, MlirStringRef text);

#endif
