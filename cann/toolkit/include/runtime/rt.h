// What kernel projects take from the layer below acl/acl.h.
#ifndef RUNTIME_RT_H
#define RUNTIME_RT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rtError_t;
typedef void *rtStream_t;
enum { RT_ERROR_NONE };

// The address for set_ffts_base_addr. Nothing lies there.
rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *size);
rtError_t rtGetAiCoreCount(uint32_t *count);
rtError_t rtSetDevice(int32_t device);
rtError_t rtStreamCreate(rtStream_t *stream, int32_t priority);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtStreamDestroy(rtStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
