#include "task/support.h"
#include "ptoc/elements.h"

#include "ptoc/task.h"
#include <stdio.h>
#include <string.h>
#include <time.h>

static const PtoFormat *format_of(PtoDType dtype) {
  static const PtoFormat none = {.member = "unknown"};
  return (size_t)dtype < PTO_DTYPE_COUNT ? &pto_formats[dtype] : &none;
}

const char *pto_dtype_name(PtoDType dtype) { return format_of(dtype)->name; }

size_t pto_dtype_size(PtoDType dtype) { return (size_t)format_of(dtype)->bytes; }

PtoDTypeKind pto_dtype_kind(PtoDType dtype) {
  PtoKind kind = format_of(dtype)->kind;
  return kind == PTO_KIND_SIGNED     ? PTO_DTYPE_SIGNED
         : kind == PTO_KIND_UNSIGNED ? PTO_DTYPE_UNSIGNED
                                     : PTO_DTYPE_REAL;
}

const char *pto_abi_dtype_name(uint8_t code) { return format_of(code)->member; }

size_t pto_abi_dtype_size(uint8_t code) { return pto_dtype_size(code); }

bool pto_fail(PtoError *error, const char *format, ...) {
  if (!error) return false;
  PtoError fresh; // an argument may be the old message
  fresh.message[0] = '\0';
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&fresh, format, arguments);
  va_end(arguments);
  memcpy(error->message, fresh.message, strlen(fresh.message) + 1);
  return false;
}

void error_append_list(PtoError *error, const char *format, va_list arguments) {
  size_t used = strlen(error->message);
  (void)vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

void error_append(PtoError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_append_list(error, format, arguments);
  va_end(arguments);
}

bool vector_grow(void *items_address, size_t *capacity, size_t item_size) {
  void *items;
  memcpy((void *)&items, items_address, sizeof items);
  size_t wanted = *capacity ? 2 * *capacity : 16;
  items = reallocarray(items, wanted, item_size);
  if (!items) return false;
  memcpy(items_address, (void *)&items, sizeof items);
  *capacity = wanted;
  return true;
}

ShapeText shape_text(const int64_t *shape, int rank) {
  ShapeText result = {"["};
  char *end = result.text + 1;
  for (int axis = 0; axis < rank && axis < PTO_MAX_RANK; axis++) {
    if (axis > 0) end = stpcpy(end, ", ");
    if (shape[axis] == PTO_ANY_SIZE) *end++ = '?';
    else end += snprintf(end, 21, "%" PRId64, shape[axis]);
  }
  *end = ']';
  return result;
}

ShapeText shape_text_u32(const uint32_t *shape, uint32_t rank) {
  int64_t wide[PTO_MAX_RANK];
  int count = 0;
  for (; (uint32_t)count < rank && count < PTO_MAX_RANK; count++) wide[count] = shape[count];
  return shape_text(wide, count);
}

bool shape_bytes(const int64_t *shape, int rank, size_t element_size, size_t *out_bytes) {
  int64_t bytes = (int64_t)element_size;
  for (int axis = 0; axis < rank; axis++)
    if (shape[axis] < 0 || __builtin_mul_overflow(bytes, shape[axis], &bytes)) return false;
  *out_bytes = (size_t)bytes;
  return true;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t clock_now(void) { return read_clock(CLOCK_MONOTONIC); }
int64_t clock_coarse(void) { return read_clock(CLOCK_MONOTONIC_COARSE); }

bool read_setting(const char *name, int least, int most, int *value, PtoError *error) {
  const char *text = getenv(name);
  if (!text || !*text) return true;
  char *end;
  long number = strtol(text, &end, 10);
  if (*end || number < least || number > most)
    return pto_fail(error, "%s must be a whole number from %d to %d, but is '%s'", name, least,
                    most, text);
  *value = (int)number;
  return true;
}
