// What the compiler and the runtime agree on: errors, element types and memory spaces.
#ifndef PTOC_BASE_H
#define PTOC_BASE_H

#define PTO_API __attribute__((visibility("default")))

// A function that can fail returns false or NULL and leaves its reason here.
typedef struct {
  char message[4096];
} PtoError;

enum { PTO_MAX_RANK = 5, PTO_MAX_TASK_TENSORS = 32, PTO_MAX_TASK_SCALARS = 16 };

// X(enumerator, code, name, bytes, C++ type, DataType member, kind). Codes are the orchestration
// ABI's, and from 15 on our own. The compiler's tensors have the first five; the rest are for
// kernels of the ISA. A four-bit type's element is a pair.
#define PTO_DTYPES(X)                                                                              \
  X(PTO_F32, 0, "f32", 4, "float", "FLOAT32", REAL)                                                \
  X(PTO_F16, 1, "f16", 2, "half", "FLOAT16", REAL)                                                 \
  X(PTO_I32, 2, "i32", 4, "int32_t", "INT32", SIGNED)                                              \
  X(PTO_BF16, 6, "bf16", 2, "bfloat16_t", "BFLOAT16", REAL)                                        \
  X(PTO_I64, 7, "i64", 8, "int64_t", "INT64", SIGNED)                                              \
  X(PTO_I16, 3, "i16", 2, "int16_t", "INT16", SIGNED)                                              \
  X(PTO_I8, 4, "i8", 1, "int8_t", "INT8", SIGNED)                                                  \
  X(PTO_U8, 5, "u8", 1, "uint8_t", "UINT8", UNSIGNED)                                              \
  X(PTO_U64, 8, "u64", 8, "uint64_t", "UINT64", UNSIGNED)                                          \
  X(PTO_U16, 9, "u16", 2, "uint16_t", "UINT16", UNSIGNED)                                          \
  X(PTO_U32, 10, "u32", 4, "uint32_t", "UINT32", UNSIGNED)                                         \
  X(PTO_BOOL, 11, "bool", 1, "bool", "BOOL", UNSIGNED)                                             \
  X(PTO_F8E4M3, 12, "f8e4m3", 1, "float8_e4m3_t", "FP8E4M3FN", REAL)                               \
  X(PTO_F8E8M0, 13, "f8e8m0", 1, "float8_e8m0_t", "FP8E8M0", REAL)                                 \
  X(PTO_F4E2M1, 14, "f4e2m1", 1, "float4_e2m1x2_t", "FP4E2M1", REAL)                               \
  X(PTO_F64, 15, "f64", 8, "double", "FLOAT64", REAL)                                              \
  X(PTO_F8E5M2, 16, "f8e5m2", 1, "float8_e5m2_t", "FP8E5M2", REAL)                                 \
  X(PTO_HIF8, 17, "hif8", 1, "hifloat8_t", "HIF8", REAL)                                           \
  X(PTO_F4E1M2, 18, "f4e1m2", 1, "float4_e1m2x2_t", "FP4E1M2", REAL)

typedef enum { PTO_DTYPE_REAL, PTO_DTYPE_SIGNED, PTO_DTYPE_UNSIGNED } PtoDTypeKind;

typedef enum {
#define PTO_DTYPE_ENUMERATOR(id, code, ...) id = (code),
  PTO_DTYPES(PTO_DTYPE_ENUMERATOR)
#undef PTO_DTYPE_ENUMERATOR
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
