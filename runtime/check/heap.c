#include "check/heap.h"

#include <stdlib.h>
#include <string.h>

// Sizes go up in steps, and then by doubling.
enum { STEP = 32, STEPS = 16, CHUNK_BYTES = 64 << 10 };

typedef struct Chunk {
  struct Chunk *next;
  size_t size;
  char bytes[];
} Chunk;

static size_t class_of(size_t size) {
  if (size <= (size_t)STEP * STEPS) return (size - 1) / STEP;
  return STEPS + (size_t)(63 - __builtin_clzll((size - 1) / STEP / STEPS));
}

void *heap_take(Heap *heap, size_t size) {
  size_t class = class_of(size);
  void *memory = heap->spare[class];
  if (memory) return heap->spare[class] = *(void **)memory, memory;
  size = class < STEPS ? (class + 1) * STEP : (size_t)STEP * STEPS << (class + 1 - STEPS);
  if (!heap->chunks || heap->used + size > heap->chunks->size) {
    size_t room = size > CHUNK_BYTES ? size : CHUNK_BYTES;
    Chunk *chunk = malloc(sizeof *chunk + room);
    if (!chunk) return NULL;
    *chunk = (Chunk){heap->chunks, room};
    heap->chunks = chunk, heap->used = 0;
  }
  heap->used += size;
  return heap->chunks->bytes + heap->used - size;
}

void heap_give(Heap *heap, void *memory, size_t size) {
  if (!memory) return;
  void **spare = &heap->spare[class_of(size)];
  *(void **)memory = *spare;
  *spare = memory;
}

void heap_clear(Heap *heap) {
  while (heap->chunks && heap->chunks->next) {
    Chunk *chunk = heap->chunks;
    heap->chunks = chunk->next;
    free(chunk);
  }
  heap->used = 0;
  memset((void *)heap->spare, 0, sizeof heap->spare);
}

void heap_destroy(Heap *heap) {
  heap_clear(heap);
  free(heap->chunks);
}
