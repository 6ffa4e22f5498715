// How every tool reads a file of IR.
#ifndef PTO_DRIVER_READ_H
#define PTO_DRIVER_READ_H

#include "ir/ir.h"

// Gives text or bytecode that MLIR's parser can take, followed by a NUL. "-" is standard input.
// False after an error has been reported.
bool read_source(Context context, Arena *arena, const char *path, MlirStringRef *out);
// Gives a verified module the names of its source, and the current format.
bool finish_reading(Op module, MlirStringRef source);

#endif
