// What the compiler and the runtime share about files.
#ifndef PTOC_FILES_H
#define PTOC_FILES_H

#include "ptoc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes all of it, or leaves the old file as it was.
PTO_API bool pto_write_file(const char *path, const void *bytes, size_t count, PtoError *error);

// Names this runtime's processor and headers. A library compiled for others must not be loaded.
PTO_API const char *pto_runtime_abi(void);

#ifdef __cplusplus
}
#endif
#endif
