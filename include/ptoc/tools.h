// The command-line drivers, for a `main` of one's own. Each gives the exit status, and may be
// called once in a process.
#ifndef PTOC_TOOLS_H
#define PTOC_TOOLS_H

#include "ptoc/base.h"
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// pto-opt, with the dialects of `registry` beside ours.
PTO_API int pto_opt_main(int argc, char **argv, MlirDialectRegistry registry);
PTO_API int pto_translate_main(int argc, char **argv);

// Writes all of a tool's output, or leaves the file as it was. "-" is standard output.
PTO_API bool pto_write_output(const char *path, MlirStringRef text, PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
