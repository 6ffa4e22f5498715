// Sends the values that a program computes to a debugger. runtime/tile/record.h has the format.
#ifndef PTOC_RECORD_H
#define PTOC_RECORD_H

#include "ptoc/task.h"

#ifdef __cplusplus
extern "C" {
#endif

// Connects the process to the Unix socket at `path`, or with NULL disconnects it. No program may be
// running. A process that is started with PTO_RECORD=path connects by itself.
PTO_API bool pto_record_to(const char *path, PtoError *error);

// For an orchestration: the first `extents` of each axis of a dense tensor, once its tasks have
// ended. Without a tensor, the value is the `count` integers themselves.
PTO_API void pto_record_tensor(const char *label, PtoTaskSite site, const PtoTensor *tensor,
                               const int64_t *extents, int count);

#ifdef __cplusplus
}
#endif
#endif
