// A growing string, with indented lines for the emitters.
#ifndef PTO_SUPPORT_TEXT_H
#define PTO_SUPPORT_TEXT_H

#include "support/arena.h"
#include <mlir-c/Support.h>

// Start with (Text){.arena = arena}.
typedef struct {
  Arena *arena;
  char *at;
  size_t len, cap;
  int depth; // of indentation, for text_line
} Text;

void text_append(Text *text, const char *bytes, size_t count);
void text_append_piece(MlirStringRef piece, void *text); // an MlirStringCallback
void text_printf(Text *text, const char *format, ...) PRINTF(2);
void text_line(Text *text, const char *format, ...) PRINTF(2); // indents, prints, ends the line
const char *text_string(const Text *text);                     // valid until the next append

// `raw` as a C string literal, quotes included, in printable ASCII: safe anywhere in C++ source.
const char *quote_c(Arena *arena, const char *raw);

#endif
