#include "support/arena.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_feature(address_sanitizer)
// Each allocation is a chunk of exactly its size, so that an overrun is seen.
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 0, GRAIN = 1 };
#else
enum { FIRST_CHUNK = 1 << 12, LARGEST_CHUNK = 1 << 20, GRAIN = _Alignof(max_align_t) };
#endif

struct ArenaChunk {
  struct ArenaChunk *previous;
  size_t used, size;
  max_align_t bytes[];
};

void *arena_alloc(Arena *arena, size_t bytes) {
  bytes = (size_t)round_up((int64_t)bytes, GRAIN);
  struct ArenaChunk *chunk = arena->chunk;
  if (!chunk || chunk->size - chunk->used < bytes) {
    size_t size = chunk ? MIN(2 * chunk->size, LARGEST_CHUNK) : FIRST_CHUNK;
    size = MAX(size, bytes);
    chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) abort();
    chunk->previous = arena->chunk;
    chunk->size = size;
    arena->chunk = chunk;
  }
  chunk->used += bytes;
  return (char *)chunk->bytes + chunk->used - bytes;
}

void arena_free(Arena *arena) {
  while (arena->chunk) {
    struct ArenaChunk *previous = arena->chunk->previous;
    free(arena->chunk);
    arena->chunk = previous;
  }
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  char short_text[256]; // which spares most texts a second formatting
  size_t size = (size_t)vsnprintf(short_text, sizeof short_text, format, arguments) + 1;
  char *text = arena_alloc(arena, size);
  if (size <= sizeof short_text) memcpy(text, short_text, size);
  else vsnprintf(text, size, format, again);
  va_end(again);
  return text;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return text;
}

void *vec_reserve(Arena *arena, void *items, size_t len, size_t *cap, size_t item_size) {
  if (len < *cap) return items;
  *cap = MAX(2 * len, 4);
  void *grown = arena_alloc(arena, *cap * item_size);
  if (len) memcpy(grown, items, len * item_size);
  return grown;
}

struct MapSlot {
  const void *key, *value;
};

// The slot that holds `key`, or the empty one where it belongs.
static struct MapSlot *find_slot(const Map *map, const void *key) {
  size_t i = (size_t)((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32);
  for (;; i++) {
    struct MapSlot *slot = &map->slots[i & (map->cap - 1)];
    if (!slot->key || slot->key == key) return slot;
  }
}

void *map_get(const Map *map, const void *key) {
  return map->cap ? (void *)find_slot(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, const void *key, const void *value) {
  if (2 * map->len >= map->cap) {
    Map old = *map;
    map->cap = MAX(2 * old.cap, 16);
    map->slots = ARENA_NEW(arena, struct MapSlot, map->cap);
    for (size_t i = 0; i < old.cap; i++)
      if (old.slots[i].key) *find_slot(map, old.slots[i].key) = old.slots[i];
  }
  struct MapSlot *slot = find_slot(map, key);
  map->len += !slot->key;
  *slot = (struct MapSlot){key, value};
}
