// Shows the checker what hand-written C++ does through pointers. The compiler calls these
// functions before each load and store; they are hidden, so that they do not meet a real
// sanitizer's.
//
// For a library of your own, set `accesses` in its manifest and add these flags. The last two lines
// are for clang alone. Without them, a task is taken to use all of each tensor that none of its
// instructions touches, and tile bytes written through data() count as never written.
//
//   -g1 -fsanitize=kernel-address -DPTO_WATCH_POINTERS -include ptoc/pointers.h
//   -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset
//   -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-stack=0
//   -mllvm -asan-globals=0 -mllvm -asan-opt-same-temp=0
#ifndef PTOC_POINTERS_H
#define PTOC_POINTERS_H

#include "ptoc/base.h"
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PTO_POINTER_WRITES = 1, PTO_POINTER_COPIES = 2 };

// `code` is the return address of a call on the line that makes the access.
PTO_API void pto_pointer_access(const void *address, size_t size, int how, const void *code);

#ifdef PTO_WATCH_POINTERS
#ifndef PTO_POINTER_LOADS
#define PTO_POINTER_LOADS 0
#endif
#define PTO_HOOK __attribute__((weak, visibility("hidden"), no_sanitize("kernel-address")))
#define PTO_SEE(address, size, how)                                                                \
  pto_pointer_access(address, size, how, __builtin_return_address(0))
#define PTO_HOOKS(size)                                                                            \
  PTO_HOOK void __asan_load##size##_noabort(void *at) { PTO_SEE(at, size, PTO_POINTER_LOADS); }    \
  PTO_HOOK void __asan_store##size##_noabort(void *at) { PTO_SEE(at, size, PTO_POINTER_WRITES); }
PTO_HOOKS(1)
PTO_HOOKS(2)
PTO_HOOKS(4)
PTO_HOOKS(8)
PTO_HOOKS(16)
PTO_HOOK void __asan_loadN_noabort(void *at, long size) { PTO_SEE(at, size, PTO_POINTER_COPIES); }
PTO_HOOK void __asan_storeN_noabort(void *at, long size) { PTO_SEE(at, size, PTO_POINTER_WRITES); }
PTO_HOOK void __asan_handle_no_return(void) {}
PTO_HOOK void __asan_before_dynamic_init(const void *) {}
PTO_HOOK void __asan_after_dynamic_init(void) {}

// The linker puts these in place of the C library's.
void *__real_memmove(void *to, const void *from, size_t size);
void *__real_memset(void *to, int byte, size_t size);
#define PTO_COPY_HOOK(name)                                                                        \
  PTO_HOOK void *__wrap_##name(void *to, const void *from, size_t size) {                          \
    PTO_SEE(from, size, PTO_POINTER_COPIES);                                                       \
    PTO_SEE(to, size, PTO_POINTER_WRITES);                                                         \
    return __real_memmove(to, from, size);                                                         \
  }
PTO_COPY_HOOK(memcpy)
PTO_COPY_HOOK(memmove)
PTO_HOOK void *__wrap_memset(void *to, int byte, size_t size) {
  PTO_SEE(to, size, PTO_POINTER_WRITES);
  return __real_memset(to, byte, size);
}
#undef PTO_COPY_HOOK
#undef PTO_HOOKS
#undef PTO_SEE
#undef PTO_HOOK
#endif

#ifdef __cplusplus
}
#endif
#endif
