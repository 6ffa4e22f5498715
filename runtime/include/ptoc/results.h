// The shapes of a program's results, for the caller who gives them storage.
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
