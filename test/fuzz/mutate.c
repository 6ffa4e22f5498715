// Mutates text by words and lines. Changed bytes seldom parse, and so never reach what comes after.
#include "fuzz.h"
#include "support/arena.h"
#include <ctype.h>

typedef struct {
  const char *at;
  size_t length;
} Piece;

// clang-format off
static const char *const numbers[] = {
    "0", "1", "-1", "2", "3", "7", "16", "33", "65536", "2147483647", "2147483648", "4294967296",
    "4611686018427387904", "9223372036854775807", "-9223372036854775808", "1.5", "1e999", "?"};
static const char *const words[] = {
    "i0", "i1", "i8", "ui8", "si32", "i64", "i128", "index", "f16", "bf16", "f32", "f64", "f80",
    "none", "unit", "true", "null", "[]", "{}", "\"\"", "[[1]]", "array<i32>", "array<i64>",
    "tensor<f32>", "tensor<*xf32>", "tensor<0xf32>", "tensor<1x1x1x1x1x1xf32>", "memref<f32>",
    "memref<*xf32>", "memref<?x?xi1>", "vector<4xf32>", "complex<f32>"};
// clang-format on

// The kinds of piece: whether a character is part of one.
typedef bool Kind(int c);
static bool in_number(int c) { return isdigit(c); }
static bool in_word(int c) { return isalnum(c) || (c && strchr("_.%@#!", c)); }
static bool in_item(int c) { return !strchr(",:()[]{}\n", c); }
static bool in_line(int c) { return c != '\n'; }

static Piece pick(Piece text, Kind *kind, unsigned *seed) {
  const unsigned char *s = (const unsigned char *)text.at;
  size_t from = (size_t)rand_r(seed) % text.length;
  while (from < text.length && !kind(s[from])) from++;
  size_t to = from;
  while (from && kind(s[from - 1])) from--;
  while (to < text.length && kind(s[to])) to++;
  return (Piece){text.at + from, to - from};
}

// Another piece of the text, and if one is soon found, one that starts as `old` does.
static Piece pick_like(Piece text, Piece old, Kind *kind, unsigned *seed) {
  Piece other = pick(text, kind, seed);
  for (int tries = 0; tries < 8 && old.length && other.length && *other.at != *old.at; tries++)
    other = pick(text, kind, seed);
  return other;
}

static Piece one_of(const char *const *list, size_t count, unsigned *seed) {
  const char *text = list[(size_t)rand_r(seed) % count];
  return (Piece){text, strlen(text)};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  static Kind *const kinds[] = {in_number, in_word, in_word, in_item, in_line};
  if (!size || rand_r(&seed) % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  Kind *kind = kinds[(size_t)rand_r(&seed) % COUNT(kinds)];
  Piece text = {(const char *)data, size}, old = pick(text, kind, &seed), fresh = {"", 0};
  int choice = rand_r(&seed) % 8;
  if (kind == in_number) fresh = one_of(numbers, COUNT(numbers), &seed);
  else if (choice < 5) fresh = pick_like(text, old, kind, &seed);
  else if (choice < 7 && kind != in_line) fresh = one_of(words, COUNT(words), &seed);
  if (size - old.length + fresh.length > most) return size;

  char *copy = memcpy(malloc(fresh.length + 1), fresh.at, fresh.length);
  size_t start = (size_t)(old.at - text.at);
  memmove(data + start + fresh.length, old.at + old.length, size - start - old.length);
  memcpy(data + start, copy, fresh.length);
  free(copy);
  return size - old.length + fresh.length;
}
