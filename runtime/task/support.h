// Small things that every part of the task runtime uses.
#ifndef PTO_TASK_SUPPORT_H
#define PTO_TASK_SUPPORT_H

#include "ptoc/runtime.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Read without a call, which matters on every submit; glibc keeps room for such variables.
#define THREAD_LOCAL static _Thread_local __attribute__((tls_model("initial-exec")))

#define VECTOR(type)                                                                               \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

// False, with the vector unchanged, when memory runs out.
#define VECTOR_PUSH(vector, ...)                                                                   \
  (((vector)->count < (vector)->capacity ||                                                        \
    vector_grow((void *)&(vector)->items, &(vector)->capacity, sizeof *(vector)->items)) &&        \
   ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

bool vector_grow(void *items_address, size_t *capacity, size_t item_size);

typedef VECTOR(uint64_t) IdList;

// Adds to the message, as far as there is room.
__attribute__((format(printf, 2, 3))) void error_append(PtoError *error, const char *format, ...);
void error_append_list(PtoError *error, const char *format, va_list arguments);

// "[2, ?, 4]", returned by value so that it can be a printf argument.
typedef struct {
  char text[128];
} ShapeText;

ShapeText shape_text(const int64_t *shape, int rank);
ShapeText shape_text_u32(const uint32_t *shape, uint32_t rank);

// False if a size is negative or the product does not fit.
bool shape_bytes(const int64_t *shape, int rank, size_t element_size, size_t *out_bytes);

// Reads a variable of the environment. Leaves `value` alone if it is unset or empty.
bool read_setting(const char *name, int least, int most, int *value, PtoError *error);

// For loops that spin.
static inline void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

// Monotonic nanoseconds. The coarse clock is several times cheaper and ticks every few ms.
int64_t clock_now(void);
int64_t clock_coarse(void);

#endif
