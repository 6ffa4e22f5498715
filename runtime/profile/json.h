// Streams JSON, since a trace may have millions of events. Errors are left in the FILE.
#ifndef PTO_PROFILE_JSON_H
#define PTO_PROFILE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) void put(FILE *file, const char *format, ...);

// Each of these writes `before` as it is, and then a value.
void put_string(FILE *file, const char *before, const char *text); // NULL is ""
void put_place(FILE *file, const char *before, const char *path, int line);
// To three places, and from an integer, so that no locale can change the point.
void put_thousandths(FILE *file, const char *before, int64_t thousandths);

// Chrome's events. A span is left open, for its name and arguments.
void put_lane_name(FILE *file, int process, int lane, const char *name, int number); // -1: none
void put_span(FILE *file, int process, int lane, const char *category, int64_t start, int64_t end);

#endif
