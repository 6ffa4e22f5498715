// The shapes of a program's results, for the caller who gives them storage.
//
// The manifest's "result_sizes" is a list of steps, each a string with one value: `constant N`,
// `scalar PARAMETER`, `size PARAMETER AXIS`, or an operation on earlier steps, by their places.
// Those are add, sub, mul, div, rem, floordiv, ceildiv, min, max, eq to ge, and select. `result`
// gives the next dynamic axis its size, so ["size 0 0", "result 0"] makes a result as long as the
// first argument.
#ifndef PTOC_RESULTS_H
#define PTOC_RESULTS_H

#include "ptoc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// `arguments` has an entry for each parameter. From those that are given, fills in the dtype, the
// rank and the shape of those that are returned.
PTO_API bool pto_program_shape_results(const PtoProgram *program, PtoArgument *arguments,
                                       PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
