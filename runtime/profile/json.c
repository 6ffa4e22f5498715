#include "profile/json.h"

#include <inttypes.h>
#include <stdarg.h>

void put(FILE *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vfprintf(file, format, arguments);
  va_end(arguments);
}

static void put_unclosed(FILE *file, const char *before, const char *text) {
  (void)fputs_unlocked(before, file);
  (void)putc_unlocked('"', file);
  for (; text && *text; text++) {
    if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') put(file, "\\u%04x", *text);
    else (void)putc_unlocked(*text, file);
  }
}

void put_string(FILE *file, const char *before, const char *text) {
  put_unclosed(file, before, text);
  (void)putc_unlocked('"', file);
}

void put_place(FILE *file, const char *before, const char *path, int line) {
  put_unclosed(file, before, path);
  if (path) put(file, ":%d", line);
  (void)putc_unlocked('"', file);
}

void put_thousandths(FILE *file, const char *before, int64_t thousandths) {
  put(file, "%s%" PRId64 ".%03" PRId64, before, thousandths / 1000, thousandths % 1000);
}

void put_lane_name(FILE *file, int process, int lane, const char *name, int number) {
  put(file, ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\"", process, lane);
  put_unclosed(file, ",\"args\":{\"name\":", name);
  if (number >= 0) put(file, " %d", number);
  put(file, "\"}}");
}

void put_span(FILE *file, int process, int lane, const char *category, int64_t start, int64_t end) {
  put(file, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\"", process, lane, category);
  put_thousandths(file, ",\"ts\":", start);
  put_thousandths(file, ",\"dur\":", end - start);
}
