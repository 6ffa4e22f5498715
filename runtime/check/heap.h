// Memory for the checker's many small records. It keeps them close together, and frees them all at
// once: both matter, since a kernel's own work pushes them out of the cache.
#ifndef PTO_CHECK_HEAP_H
#define PTO_CHECK_HEAP_H

#include <stddef.h>

enum { HEAP_CLASSES = 80 };

// Zeroed, it is empty.
typedef struct {
  struct Chunk *chunks; // the latest first
  size_t used;          // of that one
  void *spare[HEAP_CLASSES];
} Heap;

void *heap_take(Heap *heap, size_t size); // NULL if memory has run out
void heap_give(Heap *heap, void *memory, size_t size);
void heap_clear(Heap *heap); // keeps some memory for the next use
void heap_destroy(Heap *heap);

#endif
