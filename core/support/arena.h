// An arena, and vectors and maps that live in one. A pass gets an arena that dies with it.
#ifndef PTO_SUPPORT_ARENA_H
#define PTO_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b)                                                                                 \
  do {                                                                                             \
    __typeof__(a) swap_held = (a);                                                                 \
    (a) = (b);                                                                                     \
    (b) = swap_held;                                                                               \
  } while (0)

// For n >= 0 and step > 0.
static inline int64_t ceil_div(int64_t n, int64_t step) { return n / step + (n % step != 0); }
static inline int64_t round_up(int64_t n, int64_t step) { return ceil_div(n, step) * step; }

// A zeroed Arena is empty. Like MLIR itself, it treats exhausted memory as fatal.
typedef struct {
  struct ArenaChunk *chunk;
} Arena;

void *arena_alloc(Arena *arena, size_t bytes); // zeroed
void arena_free(Arena *arena);                 // leaves it empty and usable
char *arena_printf(Arena *arena, const char *format, ...) PRINTF(2);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);
#define ARENA_NEW(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))

// A growable array; zeroed is empty. Pushing invalidates pointers into it.
#define VEC(T)                                                                                     \
  struct {                                                                                         \
    T *at;                                                                                         \
    size_t len, cap;                                                                               \
  }
#define VEC_PUSH(arena, vec, ...)                                                                  \
  ((vec)->at = (__typeof__((vec)->at))vec_reserve(arena, (void *)(vec)->at, (vec)->len,            \
                                                  &(vec)->cap, sizeof(__typeof__(*(vec)->at))),    \
   (vec)->at[(vec)->len] = (__VA_ARGS__), (void)(vec)->len++)
// `item` points at each element of anything with `at` and `len`.
#define FOR_EACH(item, vec)                                                                        \
  for (__typeof__(&(vec).at[0]) item = (vec).at; item && item < (vec).at + (vec).len; item++)
void *vec_reserve(Arena *arena, void *items, size_t len, size_t *cap, size_t item_size);

// A hash map from a non-null pointer (such as an MLIR handle's `ptr`) to a pointer; zeroed is
// empty. It cannot be iterated, so output never depends on addresses.
typedef struct {
  struct MapSlot *slots;
  size_t len, cap;
} Map;

void *map_get(const Map *map, const void *key); // NULL when absent
void map_put(Arena *arena, Map *map, const void *key, const void *value);

#endif
