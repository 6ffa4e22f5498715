#include "support/text.h"
#include <string.h>

void text_append(Text *text, const char *bytes, size_t count) {
  if (text->len + count >= text->cap) {
    text->cap = 2 * (text->len + count) + 64;
    char *grown = arena_alloc(text->arena, text->cap);
    if (text->len) memcpy(grown, text->at, text->len);
    text->at = grown;
  }
  if (count) memcpy(text->at + text->len, bytes, count);
  text->len += count;
  text->at[text->len] = '\0';
}

static void append_formatted(Text *text, const char *format, va_list arguments) {
  const char *piece = arena_vprintf(text->arena, format, arguments);
  text_append(text, piece, strlen(piece));
}

void text_append_piece(MlirStringRef piece, void *text) {
  text_append(text, piece.data, piece.length);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_formatted(text, format, arguments);
  va_end(arguments);
}

void text_line(Text *text, const char *format, ...) {
  for (int i = 0; i < text->depth; i++) text_append(text, "  ", 2);
  va_list arguments;
  va_start(arguments, format);
  append_formatted(text, format, arguments);
  va_end(arguments);
  text_append(text, "\n", 1);
}

const char *text_string(const Text *text) { return text->at ? text->at : ""; }

const char *quote_c(Arena *arena, const char *raw) {
  Text text = {.arena = arena};
  text_append(&text, "\"", 1);
  for (; *raw; raw++) {
    unsigned char c = (unsigned char)*raw;
    if (strchr("\"\\?", c)) text_printf(&text, "\\%c", c); // '?' could start a trigraph
    else if (c < ' ' || c > '~') text_printf(&text, "\\%03o", c);
    else text_append(&text, raw, 1);
  }
  text_append(&text, "\"", 1);
  return text.at;
}
