// The vendor's host library, on ptoc/launch.h.
#include "acl/acl.h"
#include "ptoc/launch.h"
#include "ptoc/timing.h"
#include "runtime/rt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// With one device and no queues, most arguments have nothing to choose.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// As the device allocates. Kernels count on both: they load whole blocks of a tensor's last bytes.
enum { ALIGNMENT = 512, BLOCK_BYTES = 32 };

// A stream or a context. It is no address of the host's, and nor is the other.
#define HANDLE ((void *)0x100)
enum { FLAG_ADDRESS = 0x1000, FLAG_BYTES = 32 };

static aclError valid(bool condition) { return condition ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }
#define GIVE(pointer, value) ((pointer) ? (*(pointer) = (value), ACL_SUCCESS) : valid(false))

aclError aclInit(const char *configuration) { return ACL_SUCCESS; }
aclError aclFinalize(void) { return ACL_SUCCESS; }
const char *aclGetRecentErrMsg(void) { return pto_launch_fault(); }
float aclFloat16ToFloat(aclFloat16 value) { return (float)pto_element_decode(PTO_F16, value); }
aclFloat16 aclFloatToFloat16(float value) { return (aclFloat16)pto_element_encode(PTO_F16, value); }

// Devices.

static const PtoSoc *find_part(void) {
  PtoError error;
  const PtoSoc *part = pto_soc(PTO_CHIP_COUNT, &error);
  if (!part) (void)fprintf(stderr, "error: %s\n", error.message);
  return part;
}

aclError aclrtSetDevice(int32_t device) { return valid(device >= 0 && find_part()); }
aclError aclrtResetDevice(int32_t device) { return valid(device >= 0); }
aclError aclrtGetDevice(int32_t *device) { return GIVE(device, 0); }
aclError aclrtGetDeviceCount(uint32_t *count) { return GIVE(count, 1); }
aclError aclrtCreateContext(aclrtContext *context, int32_t device) { return GIVE(context, HANDLE); }
aclError aclrtSetCurrentContext(aclrtContext context) { return valid(context); }
aclError aclrtDestroyContext(aclrtContext context) { return valid(context); }

const char *aclrtGetSocName(void) {
  const PtoSoc *part = find_part();
  return part ? part->name : NULL;
}

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t *value) {
  const PtoSoc *part = find_part();
  PtoTiming timing;
  if (!part || !pto_timing_read(part->chip, &timing, NULL)) return valid(false);
  switch (attribute) {
  case ACL_DEV_ATTR_AICORE_CORE_NUM:
  case ACL_DEV_ATTR_CUBE_CORE_NUM: return GIVE(value, part->clusters);
  case ACL_DEV_ATTR_VECTOR_CORE_NUM: return GIVE(value, 2 * part->clusters);
  case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE: return GIVE(value, (int64_t)part->memory_gib << 30);
  case ACL_DEV_ATTR_L2_CACHE_SIZE: return GIVE(value, (int64_t)(timing.l2_mib * (1 << 20)));
  default: return valid(false);
  }
}

// Memory.

aclError aclrtMallocHost(void **data, size_t size) {
  if (!data || !size) return valid(false);
  return (*data = calloc(size, 1)) ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFreeHost(void *data) { return free(data), ACL_SUCCESS; }

aclError aclrtMalloc(void **data, size_t size, aclrtMemMallocPolicy policy) {
  if (!data || !size || size > SIZE_MAX / 2) return valid(false);
  size = (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES + BLOCK_BYTES;
  if (posix_memalign(data, ALIGNMENT, size) != 0) return ACL_ERROR_BAD_ALLOC;
  pto_memory_declare(memset(*data, 0, size), size);
  return ACL_SUCCESS;
}

aclError aclrtFree(void *data) { return pto_memory_forget(data), aclrtFreeHost(data); }

aclError aclrtMemcpy(void *to, size_t room, const void *from, size_t size, aclrtMemcpyKind kind) {
  if (!to || !from || size > room) return valid(size == 0);
  memmove(to, from, size);
  if (kind != ACL_MEMCPY_DEVICE_TO_DEVICE) return ACL_SUCCESS;
  pto_memory_touch(from), pto_memory_touch(to);
  pto_clock_charge(2 * size);
  return ACL_SUCCESS;
}

aclError aclrtMemset(void *to, size_t room, int32_t byte, size_t size) {
  if (!to || size > room) return valid(size == 0);
  pto_memory_touch(memset(to, byte, size));
  pto_clock_charge(size);
  return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t size,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return aclrtMemcpy(to, room, from, size, kind);
}

aclError aclrtMemsetAsync(void *to, size_t room, int32_t byte, size_t size, aclrtStream stream) {
  return aclrtMemset(to, room, byte, size);
}

aclError aclrtCmoAsync(void *data, size_t size, aclrtCmoType type, aclrtStream stream) {
  if (type == ACL_RT_CMO_TYPE_PREFETCH) pto_memory_touch(data);
  return valid(data);
}

// Streams.

aclError aclrtSynchronizeDevice(void) {
  return pto_launch_has_failed() ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream *stream) { return GIVE(stream, HANDLE); }
aclError aclrtDestroyStream(aclrtStream stream) { return ACL_SUCCESS; }
aclError aclrtSynchronizeStream(aclrtStream stream) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds) {
  return aclrtSynchronizeDevice();
}

// Events. One that has a time holds the clock, since any later event may be compared with it.

typedef struct {
  bool is_timed, has_time;
  double microseconds;
} Event;

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flags) {
  aclError status = aclrtMallocHost(event, sizeof(Event));
  if (status == ACL_SUCCESS) ((Event *)*event)->is_timed = flags & ACL_EVENT_TIME_LINE;
  return status;
}

aclError aclrtCreateEvent(aclrtEvent *event) {
  return aclrtCreateEventWithFlag(event, ACL_EVENT_TIME_LINE);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  if (event && ((Event *)event)->has_time) pto_clock_release();
  return aclrtFreeHost(event);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  Event *own = event;
  if (!own || !own->is_timed) return valid(own);
  if (!own->has_time) pto_clock_hold();
  *own = (Event){true, true, pto_clock_read()};
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) { return aclrtSynchronizeDevice(); }
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) { return valid(event); }

aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start, aclrtEvent end) {
  const Event *first = start, *last = end;
  if (!first || !last || !first->has_time || !last->has_time) return valid(false);
  return GIVE(milliseconds, (float)((last->microseconds - first->microseconds) / 1000));
}

// The layer below.

rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *size) {
  if (size) *size = FLAG_BYTES;
  return GIVE(address, FLAG_ADDRESS);
}

rtError_t rtGetAiCoreCount(uint32_t *count) {
  const PtoSoc *part = find_part();
  return part ? GIVE(count, (uint32_t)part->clusters) : valid(false);
}

rtError_t rtSetDevice(int32_t device) { return aclrtSetDevice(device); }
rtError_t rtStreamCreate(rtStream_t *stream, int32_t priority) { return aclrtCreateStream(stream); }
rtError_t rtStreamSynchronize(rtStream_t stream) { return aclrtSynchronizeDevice(); }
rtError_t rtStreamDestroy(rtStream_t stream) { return ACL_SUCCESS; }
