// Arithmetic for what takes turns from one iteration of a loop to the next: slots and events.
#ifndef PTO_PASSES_ISA_TURNS_H
#define PTO_PASSES_ISA_TURNS_H

#include "ir/build.h"
#include "ir/types.h"

Value build_binary(Builder *b, const char *name, Value x, Value y);

// The number of an scf.for's iteration modulo `period`, as an index or an i64. It is computed at
// the start of the body, once for each entry of `made`. The builder stays where it is.
Value loop_turn(const Builder *outer, Map *made, Op loop, int period, Type type);

#endif
