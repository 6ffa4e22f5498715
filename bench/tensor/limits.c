// The machine's limits: loops that only multiply and add, only read, or only copy, on every thread.
#include <omp.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX512F__
enum { LANES = 16, CHAINS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, CHAINS = 12 };
#else
enum { LANES = 4, CHAINS = 24 };
#endif

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t Words __attribute__((vector_size(4 * LANES), aligned(1)));

// The results of these two only keep their loops from being optimised away.
float multiply_add(int64_t count) {
  float total = 0;
#pragma omp parallel reduction(+ : total)
  {
    Floats sums[CHAINS], factor = 1.0F / (float)count - (Floats){0};
    for (int j = 0; j < CHAINS; j++) sums[j] = (float)j - (Floats){0};
    for (int64_t i = count / LANES / CHAINS / omp_get_num_threads(); i > 0; i--) {
#pragma GCC unroll 24
      for (int j = 0; j < CHAINS; j++) sums[j] = sums[j] * factor + factor;
    }
    for (int j = 0; j < CHAINS; j++)
      for (int lane = 0; lane < LANES; lane++) total += sums[j][lane];
  }
  return total;
}

// Each thread follows `streams` places at once, which some processors read faster than one.
uint32_t read_bytes(const Words *data, int64_t bytes, int streams) {
  uint32_t total = 0;
#pragma omp parallel reduction(| : total)
  {
    int64_t length = bytes / (int64_t)sizeof *data / omp_get_num_threads() / streams;
    const Words *mine = data + length * streams * omp_get_thread_num();
    Words seen = {0};
    for (int64_t i = 0; i + 1 < length; i += 2)
      for (int s = 0; s < streams; s++) seen |= mine[s * length + i] | mine[s * length + i + 1];
    for (int lane = 0; lane < LANES; lane++) total |= seen[lane];
  }
  return total;
}

void copy_bytes(char *to, const char *from, int64_t bytes) {
#pragma omp parallel
  {
    int64_t share = bytes / omp_get_num_threads(), start = share * omp_get_thread_num();
    memcpy(to + start, from + start, (size_t)share);
  }
}
