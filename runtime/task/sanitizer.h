// Tells ThreadSanitizer or AddressSanitizer about fibers. Without them, all of this is empty.
#ifndef PTO_TASK_SANITIZER_H
#define PTO_TASK_SANITIZER_H

#include <stddef.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

typedef struct {
  void *state;
  const void *bottom;
  size_t size;
} SanitizedStack;

// `depart` comes just before a switch, and `arrive` just after, on the new stack.
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)

#include <sanitizer/tsan_interface.h>
#define sanitizer_create(stack, memory, bytes) ((stack)->state = __tsan_create_fiber(0))
#define sanitizer_destroy(stack) ((stack)->state ? __tsan_destroy_fiber((stack)->state) : (void)0)
#define sanitizer_depart(from, to)                                                                 \
  ((from)->state = __tsan_get_current_fiber(), __tsan_switch_to_fiber((to)->state, 0))
#define sanitizer_arrive(here, previous) (void)0

#elif defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

#include <sanitizer/asan_interface.h>
#define sanitizer_create(stack, memory, bytes) (*(stack) = (SanitizedStack){NULL, memory, bytes})
#define sanitizer_destroy(stack) __asan_unpoison_memory_region((stack)->bottom, (stack)->size)
#define sanitizer_depart(from, to)                                                                 \
  __sanitizer_start_switch_fiber(&(from)->state, (to)->bottom, (to)->size)
#define sanitizer_arrive(here, previous)                                                           \
  __sanitizer_finish_switch_fiber((here)->state, &(previous)->bottom, &(previous)->size)

#else

#define sanitizer_create(stack, memory, bytes) (void)0
#define sanitizer_destroy(stack) (void)0
#define sanitizer_depart(from, to) (void)0
#define sanitizer_arrive(here, previous) (void)0

#endif
#endif
