// The vendor's bounded memcpy and memset. Each gives 0, or else changes nothing.
#ifndef SECUREC_H
#define SECUREC_H

#include <errno.h>
#include <string.h>

typedef int errno_t;
#define EOK 0

static inline errno_t memcpy_s(void *to, size_t room, const void *from, size_t size) {
  return !to || !from ? EINVAL : size > room ? ERANGE : (memcpy(to, from, size), EOK);
}

static inline errno_t memset_s(void *to, size_t room, int byte, size_t size) {
  return !to ? EINVAL : size > room ? ERANGE : (memset(to, byte, size), EOK);
}

#endif
