// Kernels that need other cores, or an observer, for cores_test.c and observer_test.c.
#ifndef TEST_CORES_KERNELS_H
#define TEST_CORES_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SIDE = 16, ENTRIES = 7, BLOCKS = 3 };

// How the FIFO kernels pass their entries.
typedef struct {
  int split;      // a TileSplitAxis
  bool direct;    // as a5 does, or else through global memory
  bool as_global; // the cube stores to its slot and loads from it
  bool quantised; // the cube halves what it pushes
  int extra_pops; // by the cube
} Passing;

// The global memory of the FIFO kernels, which lies in their task's tensor.
typedef struct {
  float matrices[BLOCKS][ENTRIES][SIDE][SIDE], slots[BLOCKS][4][SIDE][SIDE];
} Memory;

extern Passing passing;
extern Memory *memory;
extern int32_t counts[BLOCKS][3];

// The cube sends each matrix, the vector cores add one more than their number, and the cube stores
// it.
void fifo_cube(int64_t *args);
void fifo_vector(int64_t *args);

// Each core counts the cores that it has seen arrive, which should be all it waited for.
void meet_all(int64_t *args);
void meet_by_flags(int64_t *args);
void meet_in_pairs(int64_t *args);

// Gives a tile an address that does not exist, then uses the tile's pointer.
void misplace(int64_t *args);

// Loads a window of `data`, sums its rows and stores them, ordered by events.
void with_events(float *data);

#ifdef __cplusplus
}
#endif
#endif
