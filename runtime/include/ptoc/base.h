// What the compiler and the runtime agree on: errors, element types and memory spaces.
#ifndef PTOC_BASE_H
#define PTOC_BASE_H

#define PTO_API __attribute__((visibility("default")))

// A function that can fail returns false or NULL and leaves its reason here.
typedef struct {
  char message[4096];
} PtoError;

enum { PTO_MAX_RANK = 5, PTO_MAX_TASK_TENSORS = 32, PTO_MAX_TASK_SCALARS = 16 };

typedef enum { PTO_DTYPE_REAL, PTO_DTYPE_SIGNED, PTO_DTYPE_UNSIGNED } PtoDTypeKind;

enum {
  PTO_DTYPE_COUNT = 0
#define PTO_DTYPE(...) +1 // NOLINT(bugprone-macro-parentheses)
#include "ptoc/elements.def"
};

typedef enum {
#define PTO_DTYPE(id, code, ...) PTO_##id = (code),
#include "ptoc/elements.def"
} PtoDType;

// X(enumerator, name, TileType member): the on-chip memories of one core.
#define PTO_SPACES(X)                                                                              \
  X(PTO_VEC, "vec", "Vec")                                                                         \
  X(PTO_MAT, "mat", "Mat")                                                                         \
  X(PTO_LEFT, "left", "Left")                                                                      \
  X(PTO_RIGHT, "right", "Right")                                                                   \
  X(PTO_ACC, "acc", "Acc")                                                                         \
  X(PTO_BIAS, "bias", "Bias")                                                                      \
  X(PTO_SCALING, "scaling", "Scaling")                                                             \
  X(PTO_LEFT_SCALES, "left_scales", "ScaleLeft")                                                   \
  X(PTO_RIGHT_SCALES, "right_scales", "ScaleRight")

typedef enum {
#define PTO_SPACE_ENUMERATOR(id, ...) id,
  PTO_SPACES(PTO_SPACE_ENUMERATOR)
#undef PTO_SPACE_ENUMERATOR
      PTO_SPACE_COUNT
} PtoSpace;

#endif
