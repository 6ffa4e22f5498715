// What the compiler, pto/pto-inst.hpp and the runtime agree on about fused work, which only the
// cpu target has: TFUSED, and kernels that call others.
#ifndef PTOC_FUSED_H
#define PTOC_FUSED_H

#include "ptoc/base.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The most that one instruction may have.
enum {
  PTO_FUSED_MAX_MEMORIES = 16, // tiles and global tensors
  PTO_FUSED_MAX_OPERANDS = 24,
  PTO_FUSED_MAX_STEPS = 512,
  PTO_FUSED_MAX_LOOPS = 32,
  PTO_FUSED_MAX_FOLDS = 8, // in one loop
  PTO_FUSED_MAX_REGISTERS = 32,
  PTO_FUSED_MAX_TEMPORARIES = 64,
};

// The functions of the C library that TFUSED calls, of one f32 and of two.
// clang-format off
#define PTO_LIBRARY_UNARIES(X)                                                                     \
  X(exp2) X(expm1) X(log2) X(log10) X(log1p) X(cbrt) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)  \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
#define PTO_LIBRARY_BINARIES(X) X(pow) X(atan2) X(hypot)
// clang-format on

typedef enum { PTO_IS_TILE, PTO_IS_GLOBAL, PTO_IS_INTEGER, PTO_IS_REAL } PtoFusedOperandKind;

typedef struct {
  PtoFusedOperandKind kind;
  union {
    const void *memory; // a PtoTile or a PtoGlobal
    int64_t integer;
    float real;
  };
} PtoFusedOperand;

// Where a program's first malformed step starts, or NULL if it has none.
PTO_API const char *pto_fused_bad_step(const char *program);

enum { PTO_CORE_WORKSPACE_BYTES = 32 << 20 };

// Part of the memory in which the calling core's block keeps its temporaries. It counts as global
// memory, and has no contents until it is written.
PTO_API void *pto_core_workspace(int64_t offset, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
