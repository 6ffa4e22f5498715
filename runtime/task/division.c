// Programs are compiled with -fsanitize=integer-divide-by-zero, so that a zero divisor fails the
// run at its line instead of killing the process.
#include "ptoc/task.h"

// The start of what the compiler passes.
typedef struct {
  const char *file;
  uint32_t line;
} Place;

PTO_API void divided_by_zero(const Place *place) __asm__("__ubsan_handle_divrem_overflow");

void divided_by_zero(const Place *place) {
  pto_run_abort("%s:%u: an integer is divided by zero", place->file, place->line);
}
