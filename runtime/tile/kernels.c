#include "tile/kernels.h"

#include <string.h>

const PtoKernels *pto_kernels_choose(const char *name) {
#ifdef __x86_64__
  // Every processor with AVX2 has F16C.
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
  const PtoKernels *best_first[] = {
#ifdef __x86_64__
      avx512 ? &pto_kernels_avx512 : NULL,
      avx2 ? &pto_kernels_avx2 : NULL,
#endif
      &pto_kernels_portable,
      &pto_kernels_reference,
  };
  for (size_t i = 0; i < sizeof best_first / sizeof *best_first; i++) {
    const PtoKernels *kernels = best_first[i];
    if (kernels && (!name || !*name || strcmp(name, kernels->name) == 0)) return kernels;
  }
  return NULL;
}
