// Runs a host function of the tensor, tile, block or exec level, an element at a time and in
// program order. It shares no code with the lowering or the kernels, so that it can judge them.
#ifndef PTO_INTERPRET_INTERPRET_H
#define PTO_INTERPRET_INTERPRET_H

#include "ir/ir.h"
#include "ptoc/runtime.h"
#include <stdio.h>

// Takes what pto_program_run does, results included, and writes the same tensors. The arguments
// must suit the function. False after reporting an error. If `observed` is given, each `observe`
// appends doubles to it: its key, its operand's rank and valid extents, and the elements.
bool interpret(Op entry, const PtoArgument *arguments, size_t count, FILE *observed);

// An element in memory. Integers beyond 2^53 are rounded.
double read_number(Type elem, const void *data, int64_t index);

#endif
