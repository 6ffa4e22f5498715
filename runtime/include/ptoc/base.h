// What the compiler and the runtime agree on: errors, element types and memory spaces.
#ifndef PTOC_BASE_H
#define PTOC_BASE_H

#define PTO_API __attribute__((visibility("default")))

// A function that can fail returns false or NULL and leaves its reason here.
typedef struct {
  char message[4096];
} PtoError;

enum { PTO_MAX_RANK = 5, PTO_MAX_TASK_TENSORS = 32, PTO_MAX_TASK_SCALARS = 16 };

// X(enumerator, code, name, bytes, C++ type, DataType member). Codes are the orchestration ABI's.
#define PTO_DTYPES(X)                                                                              \
  X(PTO_F32, 0, "f32", 4, "float", "FLOAT32")                                                      \
  X(PTO_F16, 1, "f16", 2, "half", "FLOAT16")                                                       \
  X(PTO_I32, 2, "i32", 4, "int32_t", "INT32")                                                      \
  X(PTO_BF16, 6, "bf16", 2, "bfloat16_t", "BFLOAT16")                                              \
  X(PTO_I64, 7, "i64", 8, "int64_t", "INT64")

typedef enum {
#define PTO_DTYPE_ENUMERATOR(id, code, ...) id = (code),
  PTO_DTYPES(PTO_DTYPE_ENUMERATOR)
#undef PTO_DTYPE_ENUMERATOR
      PTO_DTYPE_LIMIT
} PtoDType;

// X(enumerator, name, TileType member): the on-chip memories of one core.
#define PTO_SPACES(X)                                                                              \
  X(PTO_VEC, "vec", "Vec")                                                                         \
  X(PTO_MAT, "mat", "Mat")                                                                         \
  X(PTO_LEFT, "left", "Left")                                                                      \
  X(PTO_RIGHT, "right", "Right")                                                                   \
  X(PTO_ACC, "acc", "Acc")                                                                         \
  X(PTO_BIAS, "bias", "Bias")                                                                      \
  X(PTO_SCALING, "scaling", "Scaling")

typedef enum {
#define PTO_SPACE_ENUMERATOR(id, ...) id,
  PTO_SPACES(PTO_SPACE_ENUMERATOR)
#undef PTO_SPACE_ENUMERATOR
      PTO_SPACE_COUNT
} PtoSpace;

#endif
